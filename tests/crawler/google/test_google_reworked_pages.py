"""Whole pages that an archive or a tool has reworked, or that hold something new. All synthetic."""

import re

import pytest
from test_google_layouts import ARTICLE, BASIC, DESKTOP, MOBILE, parse_rows

from rankdrift.crawler.parsers.google import parse_page, without_account

LAYOUTS = pytest.mark.parametrize("html", [DESKTOP, MOBILE, BASIC], ids=range(3))
ARCHIVED = "https://web.archive.org/web/20200101000000/"


@LAYOUTS
@pytest.mark.parametrize(
    "prefix", [ARCHIVED, "/web/20200101000000/", "http://localhost:8080/my/20200101000000mp_/"]
)
def test_archive_prefix_is_stripped(html, prefix):
    absolute = html.replace('href="/', 'href="https://www.google.com/')
    archived = absolute.replace('href="http', f'href="{prefix}http')
    assert parse_page(archived) == parse_page(html)
    assert parse_page(without_account(archived.encode())) == parse_page(html)


def test_archived_result_keeps_its_url():
    url = f"{ARCHIVED}https://www.google.com/search?q=x"
    assert parse_page(DESKTOP.replace(ARTICLE, url)).results[1].url == url


@pytest.mark.parametrize(
    "box",
    [
        '<div><a href="/travel/flights?q=1"><h3>Flights</h3></a><cite>google.com</cite></div>',
        '<div><a href="https://shop.example/"><h3>Buy</h3></a><span>$3</span></div>',
        '<div class="g"><div data-snhf="0"><h3>Weather</h3></div><div>Rain</div></div>',
    ],
    ids=range(3),
)
def test_unknown_box_is_ignored(box):
    assert parse_rows(
        DESKTOP.replace("</block-component>", f"</block-component>{box}")
    ) == parse_rows(DESKTOP)


def test_unknown_link_type_counts_with_display_url():
    last = 'href="https://sea.example/" ping="/url?ved='
    assert parse_rows(MOBILE.replace(f"{last}0CAAQFg", f"{last}0CAEQkX8")) == parse_rows(MOBILE)


def test_tags_in_scripts_and_attributes_are_not_counted():
    html = BASIC.replace('value="phare"', 'value="<div> <a "')
    html = html.replace("</body>", '<script>add("<div><h3>x</h3>")</script><!-- <span> --></body>')
    assert parse_rows(html) == parse_rows(BASIC)


def test_indented_line_break_is_preserved():
    assert parse_rows(BASIC.replace("<br>", "<br>\n    ")) == parse_rows(BASIC)


def test_snippet_excludes_video_duration():
    assert parse_rows(BASIC.replace("court.<br>", "court.")) == parse_rows(BASIC)


@pytest.mark.parametrize("href", ["/search?q=x&filter=0", "/url?q=/search%3Fq%3Dx%26filter%3D0"])
def test_omitted_results_notice_marks_last_page(href):
    card = re.search(r'<div><div class="xpd"><div><a href="/url\?q=https://fr.*', BASIC)[0]
    no_pager = re.sub('<a href="/search.*?</a>', "", BASIC).replace(card, card * 6)
    assert parse_page(no_pager).has_next is None
    last = no_pager.replace("<footer>", f'<a href="{href}">relancer</a><footer>').encode()
    assert parse_page(last).has_next is False
    assert parse_page(without_account(last)) == parse_page(last)


def test_display_host_can_be_an_ip_address():
    html = DESKTOP.replace(ARTICLE, "/goto?url=CAESabc_123")
    html = html.replace("<cite>https://ja.wikipedia.org", "<cite>https://192.0.2.7")
    assert parse_page(html).results[1].host == "192.0.2.7"
