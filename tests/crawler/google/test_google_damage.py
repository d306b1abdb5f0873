"""A damaged page never crashes the parser, and never passes for a short or last page."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from test_google_layouts import ARTICLE, BASIC, DESKTOP, EMPTY, MOBILE

from rankdrift.crawler.parsers.google import describe_page, parse_page, without_account

PAGES = st.sampled_from([page.encode() for page in (DESKTOP, MOBILE, BASIC, EMPTY)])
MARKUP_FRAGMENTS = st.binary(max_size=20) | st.sampled_from(
    [b"<div>", b"</div>", b"<a href>", b"<h3>", b"<script>", b"<!--", b'"', b"<table>", b"<a id>"]
)


@pytest.mark.parametrize("html", [DESKTOP, MOBILE, BASIC, EMPTY], ids=range(4))
def test_truncated_page_fails_or_is_unchanged(html):
    page = html.encode()
    intact = parse_page(page)
    for length in range(len(page)):
        cut = parse_page(page[:length])
        assert cut.outcome == "failed" or cut == intact, length


@settings(max_examples=400)
@given(PAGES, st.data())
def test_corrupted_page_never_raises(page, data):
    for _ in range(data.draw(st.integers(1, 4))):
        start = data.draw(st.integers(0, len(page)))
        page = (
            page[:start]
            + data.draw(MARKUP_FRAGMENTS)
            + page[start + data.draw(st.integers(0, 300)) :]
        )
    parsed = parse_page(page)
    assert bool(parsed.results) == (parsed.outcome == "ok")
    assert parsed.outcome in ("ok", "empty") or parsed.has_next is None
    describe_page(page)
    without_account(page)


@settings(max_examples=300)
@given(st.integers(0, 10**6), st.integers(1, 3000), MARKUP_FRAGMENTS)
def test_corrupted_page_is_never_empty_or_last(offset, length, fragment):
    page = DESKTOP.encode()
    first = page.index(b'<div id="rcnt"')
    start = first + offset % (len(page) - first)
    parsed = parse_page(page[:start] + fragment + page[start + length :])
    assert parsed.outcome != "empty" and parsed.has_next is not False


@given(st.binary() | st.text())
def test_noise_fails(noise):
    assert parse_page(noise).outcome == "failed"


@pytest.mark.parametrize(
    "html",
    [
        DESKTOP.replace(f'href="{ARTICLE}"', ""),
        DESKTOP.replace(f'href="{ARTICLE}"', 'href="ia.org/wiki"'),
        DESKTOP.replace("<h3>灯台の一日</h3><cite>3.7M+ views</cite></a>", "</div>"),
        DESKTOP.replace("</g-section-with-header>", "</g-section-with-header><div>"),
        DESKTOP.replace("灯台の一日", "\0" * 50),
        re.sub('<g-section.*<div id="footcnt">', "", DESKTOP, flags=re.DOTALL).replace(
            "<span>Secret Town - 自宅</span>", ""
        ),
        BASIC.replace("</a></div></div></div>", "</a>", 1),
        re.sub("<span>15 mars.*?Le gardien</div>", "<span>", BASIC, flags=re.DOTALL),
        re.sub('<a href="/url[^>]*Phare_[^>]*>(.*?)</a>', r"\1", BASIC),
        DESKTOP.replace('<div data-hveid="CAIQAA">', '<style><div data-hveid="CAIQAA">').replace(
            '<div data-hveid="CAMQAA">', '</style><div data-hveid="CAMQAA">'
        ),
    ],
    ids=range(10),
)
def test_visible_damage_fails(html):
    assert parse_page(html).outcome == "failed"


@pytest.mark.parametrize(
    "html", [b"<div>" * 1_000_000, b"<div>" * 50_000, b" " * (33 * 2**20)], ids=range(3)
)
def test_oversized_page_is_rejected_before_parsing(html):
    assert re.search("larger than 32 MiB|far more tags", parse_page(html).detail)


def test_deeply_nested_page_is_parsed():
    deep = DESKTOP.replace("光が回る様子。", "<span>" * 3000 + "光が回る様子。" + "</span>" * 3000)
    assert parse_page(deep) == parse_page(DESKTOP)


def test_trailing_markup_is_ignored():
    assert parse_page(f"{MOBILE}<!-- {'archived ' * 1000} -->") == parse_page(MOBILE)
