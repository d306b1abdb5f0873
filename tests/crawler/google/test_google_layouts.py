"""What counts as a result in each layout, on synthetic pages."""

import re

import pytest

from rankdrift.crawler.parsers.google import parse_page
from support import paths

FIXTURES = paths.FIXTURES / "google"
DESKTOP, MOBILE, BASIC, EMPTY = (
    (FIXTURES / f"{name}.html").read_text("utf-8")
    for name in ("desktop", "mobile", "basic", "empty")
)
ARTICLE = "https://ja.wikipedia.org/wiki/%E7%81%AF%E5%8F%B0"


def parse_rows(html):
    return [(r.kind, r.url, r.title, r.snippet, r.snippet_chars) for r in parse_page(html).results]


def test_parses_desktop_layout():
    assert parse_rows(DESKTOP) == [
        ("featured", "https://answers.example/tower", "灯台とは", "岬に建つ塔のこと。", 9),
        ("organic", ARTICLE, "灯台 - Wikipedia", "2018/09/07 — 灯台は、岬や港に建つ ...", 10),
        ("video", "https://video.example/watch?v=1", "灯台の一日", "光が回る様子。", 7),
        ("organic", "https://answers.example/tower", "灯台とは", None, None),
    ]
    page = parse_page(DESKTOP)
    assert [result.rank for result in page.results] == [0, 1, 2, 3]
    assert page.has_ai_overview and page.has_featured_snippet and page.has_wikipedia_panel


def test_parses_mobile_layout():
    article = "https://de.m.wikipedia.org/wiki/Leuchtturm"
    assert parse_rows(MOBILE) == [
        ("organic", article, "Leuchtturm", "vor 3 Tagen — Ein Turm mit Feuer.", 19),
        ("video", "https://video.example/3", "Allein", "Ein Film.", 9),
        ("organic", "https://sea.example/", "Am Meer", "Türme an der Küste.", 19),
    ]
    page = parse_page(MOBILE)
    assert (page.has_ai_overview, page.has_featured_snippet, page.has_wikipedia_panel) == (
        (False,) * 3
    )


def test_parses_basic_layout():
    article = "https://fr.wikipedia.org/wiki/Phare_%C3%A0_feu?a=1+2"
    snippet = "15 mars 2016 · Un système de signalisation ..."
    assert parse_rows(BASIC) == [
        ("featured", "https://answers.example/", "Définition", "Une tour qui porte un feu.", 26),
        ("organic", article, "Phare — Wikipédia", snippet, 27),
        ("video", "https://video.example/1", "Le gardien", "Un film court.", 14),
    ]
    assert parse_page(BASIC).has_wikipedia_panel


def test_desktop_results_need_no_ved_tokens():
    assert parse_rows(re.sub(r' data-ved="\w+"', "", DESKTOP)) == parse_rows(DESKTOP)


def test_empty_container_is_not_an_ai_overview():
    assert parse_page(DESKTOP.replace('id="m-x-content"', "")).has_ai_overview is False


def test_declared_encoding_applies_to_bytes_only():
    declared = DESKTOP.replace("UTF-8", "Shift_JIS").replace("—", "-").replace("›", "/")
    assert parse_rows(declared.encode("shift_jis")) == parse_rows(declared)
    assert parse_rows(declared)[0][2] == "灯台とは"


def test_no_results_notice_gives_empty_last_page():
    page = parse_page(EMPTY)
    assert (page.outcome, page.results, page.has_next) == ("empty", (), False)


def test_no_results_without_a_notice_is_not_empty():
    assert parse_page(re.sub("<p>.*</ul>", "", EMPTY)).outcome == "failed"


@pytest.mark.parametrize(
    ("href", "data", "url", "goto"),
    [
        ("/url?sa=t&amp;q=&amp;url=https%3A%2F%2Fa.example%2Fb", "", "https://a.example/b", None),
        ("https://www.google.co.jp/url?q=https://a.example/", "", "https://a.example/", None),
        ("/goto?url=CAESabc_123", "", None, "/goto?url=CAESabc_123"),
        ("/url?q=/goto%3Furl%3DCAESabc_123&amp;sa=U", "", None, "/goto?url=CAESabc_123"),
        ("/url?sa=t&amp;url=CAESabc_123", "", None, "/url?sa=t&url=CAESabc_123"),
        (
            "/goto?url=CAESabc_123",
            r'[["/goto?url\u003dCAESabc_123"],["https://a.example/?b\u003d1"]]',
            "https://a.example/?b=1",
            None,
        ),
        (
            "/goto?url=CAESabc_123",
            '[["CAESabc_1234"],["https://another.example/"]]',
            None,
            "/goto?url=CAESabc_123",
        ),
    ],
)
def test_wrapped_links_are_unwrapped(href, data, url, goto):
    html = DESKTOP.replace(f'"{ARTICLE}"', f'"{href}"')
    result = parse_page(html.replace("</body>", f"<script>{data}</script></body>")).results[1]
    assert (result.rank, result.url, result.goto) == (1, url, goto)
    assert result.host == ("a.example" if url else "ja.wikipedia.org")


def test_mobile_host_comes_from_display_url_not_site_name():
    html = MOBILE.replace("https://de.m.wikipedia.org/wiki/Leuchtturm", "/goto?url=CAESabc_123")
    assert parse_page(html).results[0].host == "de.m.wikipedia.org"


NO_PAGER = re.sub("<table><tr><td><a href=./search.*</table>", "", DESKTOP)
SECOND = BASIC.replace("ved=0CAAQFQ", "ved=0CAAQFTgK")


@pytest.mark.parametrize(
    ("html", "has_next"),
    [
        (DESKTOP, True),
        (MOBILE, True),
        (BASIC, True),
        (NO_PAGER, None),
        (NO_PAGER.replace("1,230,000", "4"), False),
        (NO_PAGER.replace('"botstuff">', '"botstuff"><p id="ofr">一部を除外しました</p>'), False),
        (re.sub('<a role="button".*</a>', "", MOBILE), None),
        (SECOND.replace("start=10", "start=0"), False),
        (SECOND.replace("start=10", "start=20"), True),
    ],
    ids=range(9),
)
def test_has_next_is_false_only_with_evidence(html, has_next):
    page = parse_page(html)
    assert (page.outcome, page.has_next) == ("ok", has_next)
