"""What a saved page says of its search, and what is left of it without the account."""

from datetime import UTC, datetime

import pytest
from test_google_layouts import ARTICLE, BASIC, DESKTOP, EMPTY, MOBILE, SECOND
from test_google_refusals import CHALLENGE, CONSENT, SHELL

from rankdrift.crawler.parsers.google import (
    PageMetadata,
    describe_page,
    parse_page,
    without_account,
)

NEW_YEAR = datetime(2025, 1, 1, tzinfo=UTC)
VIDEOS = DESKTOP.replace("</form>", '<input type="hidden" name="udm" value="7"></form>')
OPAQUE = DESKTOP.replace(f'"{ARTICLE}"', '"/goto?url=CAESabc_123"')
INLINE = OPAQUE.replace("WIZ=", 'd=[["CAESabc_123"],["https://a.example/"]];WIZ=')


@pytest.mark.parametrize(
    ("html", "metadata"),
    [
        (DESKTOP, PageMetadata("灯台", "ja", "jp", "desktop", 0, NEW_YEAR, False)),
        (VIDEOS, PageMetadata("灯台", "ja", "jp", "desktop", 0, NEW_YEAR, True)),
        (MOBILE, PageMetadata("leuchtturm", "de", "at", "mobile", 0, None, False)),
        (SECOND, PageMetadata("phare", "fr", "be", None, 10, None, False)),
        (CHALLENGE, PageMetadata()),
        ("", PageMetadata()),
    ],
    ids=range(6),
)
def test_describe_page_reads_metadata(html, metadata):
    assert describe_page(html) == metadata


def test_interface_locale_does_not_set_country():
    metadata = describe_page(MOBILE.replace("de-AT", "pt-BR"))
    assert (metadata.language, metadata.country) == ("pt", None)


@pytest.mark.parametrize(
    "html",
    [
        *(DESKTOP, MOBILE, BASIC, EMPTY, SECOND, VIDEOS, OPAQUE, INLINE, CHALLENGE, CONSENT, SHELL),
        DESKTOP[: DESKTOP.index("<g-section")],
        DESKTOP.replace("灯台の一日", "\0"),
        DESKTOP.replace(f'href="{ARTICLE}"', 'href="lost"'),
    ],
    ids=range(14),
)
def test_without_account_redacts_details_and_preserves_results(html):
    cleaned = without_account(html.encode())
    assert b"secret" not in cleaned.lower() and b"109876543210" not in cleaned
    assert parse_page(cleaned) == parse_page(html)
    assert describe_page(cleaned) == describe_page(html)
    assert without_account(cleaned) == cleaned
