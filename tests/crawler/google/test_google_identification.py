"""Results without a URL, AI overviews and corrected queries, on synthetic cards and pages."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rankdrift.crawler.parsers.google import parse_page, without_account
from rankdrift.crawler.parsers.google.identification import identify_card

SNIPPET = "A lamp that stands on a desk and lights the work."
LOADING = '<div data-async-type="folsrch" data-lhcontainer="1"><div role="progressbar"></div></div>'
SPELLING_LINK = '<a href="/search?q=desk+lamp&amp;spell=1">desk lamp</a>'
ORIGINAL_LINK = '<a href="/search?q=dsk+lamp&amp;nfpr=1">dsk lamp</a>'


def build_card(title="Lamp", site_name="Example", citation="https://example.org", snippet=SNIPPET):
    return (
        '<div data-snc="a"><div data-snf="x5WNvb"><a href="/goto?url=CAESabc_123" '
        f'data-ved="0CAAQFg"><h3>{title}</h3><div><div><span>{site_name}</span></div>'
        f'<div><cite>{citation}</cite></div></div></a></div><div data-snf="nke7rc">{snippet}</div>'
        "</div>"
    )


def parse_markup(cards="", header="", footer='<a id="pnnext" href="/search?start=10">2</a>'):
    """Parse a page, and assert that the copy that is stored parses identically."""
    html = (
        f'<html><body><textarea name="q">lamp</textarea><div id="rcnt">{header}'
        f'<div id="center_col"><div id="rso">{cards}</div><div id="botstuff">{footer}</div></div>'
        '</div><div id="footcnt"></div></body></html>'
    ).encode()
    page = parse_page(html)
    assert parse_page(without_account(html)) == page
    return page


@pytest.mark.parametrize(
    ("title", "path", "expected"),
    [
        ("Desk lamp", " › wiki › Desk_lamp", "Desk lamp"),
        ("Desk lamp - Wikipedia, the free ...", "/wiki/Desk_lamp", "Desk lamp"),
        ("Lighthouse of Genoa", " › wiki › Lighthouse_of_G...", "Lighthouse of Genoa"),
        ("Lighthouse of ...", " › wiki › Lighthouse_of_Genoa", "Lighthouse of Genoa"),
        ("Lamp", " › wiki › Lamp_(film)", "Lamp (film)"),
        ("Lamp - History", " › wiki › Lamp", "Lamp"),
        ("Lámpara", " › wiki › Desk_lamp", "Desk lamp"),
        ("iPod Touch", " › wiki › IPo...", "IPod Touch"),
        ("Lamps Inc.", " › wiki › Lamps_Inc", "Lamps Inc."),
        ("Node.js", " › wiki › Node", "Node.js"),
        ("Fate/Zero", " › wiki › Zero", "Fate/Zero"),
        ("Fate/Zero", " › wiki › Fate", "Fate/Zero"),
        ("Fate/Zero", " › wiki › Fate › Zero", "Fate/Zero"),
        ("灯台守の恋 - Wikipedia", " › wiki › 灯台...", "灯台守の恋"),
        ("灯台守の恋", " › wiki › %E7%81%AF%E5%8...", "灯台守の恋"),
        ("燈塔 - 維基百科，自由的百科全書", " › zh-tw › 燈塔", "燈塔"),
        ("등대 - 위키백과, 우리 모두의 백과사전", " › wiki", "등대"),
        ("Маяк — Википедия", "", "Маяк"),
        ("\u202bמגדלור – ויקיפדיה\u202c", " › wiki › מגד...", "מגדלור"),
        ("Lighthouse of ...", " › wiki › Lighthouse_o...", None),
        ("Lamp", " › wiki › Lamp_(fi...", None),
        ("Lamp", " › wiki › Lamp...", None),
        ("Lamp (film)", " › wiki › Lamp", None),
        ("Faro de Génova", " › wiki › Lighthouse_of_G...", None),
        ("Fate/Zero and ...", " › wiki › Zero", None),
        ("C# (language)", " › wiki", None),
        ("History of lamps", "", None),
        ("Wikipedia, the free encyclopedia", " › wiki", None),
    ],
)
def test_article_is_identified_only_without_doubt(title, path, expected):
    display_url = f"https://xx.wikipedia.org{path}"
    assert identify_card(title, display_url, "Wikipedia") == ("xx.wikipedia.org", expected)


@pytest.mark.parametrize(
    ("site_name", "citation", "expected_host", "expected_site_name"),
    [
        ("Reddit\xa0·\xa0r/lamps", "20+ comments", "www.reddit.com", "Reddit · r/lamps"),
        ("Quora", "回答 1 件 · 4 年前", "www.quora.com", "Quora"),
        ("lamps.example", "3 posts", "lamps.example", "lamps.example"),
        ("Lamp Forum", "3 posts", None, "Lamp Forum"),
        ("Node.js", "3 posts", None, "Node.js"),
        ("Reddit", "https://mirror.example › r", "mirror.example", "Reddit"),
        ("Wikipedia", "Wikipedia › wiki › Lamp", None, None),
    ],
)
def test_host_comes_from_display_url_or_site_name(
    site_name, citation, expected_host, expected_site_name
):
    (result,) = parse_markup(build_card(site_name=site_name, citation=citation)).results
    assert (result.url, result.host, result.site_name) == (None, expected_host, expected_site_name)


@given(
    st.lists(st.text("abcéж灯台", min_size=1, max_size=8), min_size=1, max_size=6),
    st.integers(1, 60),
    st.integers(1, 60),
    st.sampled_from(["", " - Wikipedia", " — Wikipédia"]),
)
def test_truncation_never_gives_another_article(words, title_length, path_length, suffix):
    def truncate(text, length, ellipsis):
        return text if len(text) <= length else text[:length].rstrip() + ellipsis

    article = "A" + " ".join(words)
    title = truncate(article + suffix, title_length, " ...")
    path = truncate(article.replace(" ", "_"), path_length, "...")
    _, identified = identify_card(title, f"https://en.wikipedia.org › wiki › {path}", None)
    assert identified in (article, None)
    if title == article + suffix:
        assert identified == article


@given(st.text(), st.text(), st.text())
def test_identification_never_raises(title, path, site_name):
    host, _ = identify_card(title, f"https://en.wikipedia.org › {path}", site_name)
    assert host == "en.wikipedia.org"


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        (f'<div><a href="/goto?url=CAESdef_456"><span>{SNIPPET}</span></a></div>', SNIPPET),
        (f'<a href="/goto?url=CAESdef_456"><div>{SNIPPET}</div></a>', SNIPPET),
        (f'<div><a href="#">{SNIPPET}</a><a href="#">Read more</a></div>', SNIPPET),
        (
            f'<div><span>Sep 7, 2018 — </span><a href="#">{SNIPPET}</a></div>',
            f"Sep 7, 2018 — {SNIPPET}",
        ),
        ('<div><a href="#">About</a> · <a href="#">Contact</a></div>', None),
    ],
)
def test_linked_snippet_is_read(markup, expected):
    (result,) = parse_markup(build_card(snippet=markup)).results
    assert (result.snippet, result.snippet_chars) == (expected, expected and 49)


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("", False),
        (LOADING, None),
        ('<div data-lhcontainer="1"><div data-subtree="mfc">Lamps shine.</div></div>', True),
        (f'<div data-loaded="1">{LOADING}</div>', False),
        (f'<div style="display: none">{LOADING}</div>', False),
        ('<div data-initq="a"><div data-lhcontainer><div data-subtree></div></div></div>', False),
    ],
)
def test_ai_overview_is_null_while_loading(markup, expected):
    page = parse_markup(build_card(), header=markup)
    assert (page.has_ai_overview, page.is_ai_overview_loading) == (expected, expected is None)


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        (f"<p>Results for {SPELLING_LINK}<span>Instead {ORIGINAL_LINK}</span></p>", "desk lamp"),
        (f"<p>Did you mean {SPELLING_LINK}</p>", None),
        (f"<p>Did you mean {SPELLING_LINK}</p><p>{ORIGINAL_LINK}</p>", None),
    ],
)
def test_corrected_query_is_not_a_suggestion(markup, expected):
    assert parse_markup(build_card(), header=markup).corrected_query == expected


def test_no_results_page_with_only_an_image_is_empty():
    assert parse_markup(footer='<div class="mnr-c"><div role="img"></div></div>').outcome == "empty"
    assert parse_markup(footer="").outcome == "failed"


def test_translation_wrapper_is_removed():
    wrapper = "https://translate.google.com/translate?u=https://example.org/lamp&amp;hl=es"
    (result,) = parse_markup(build_card().replace("/goto?url=CAESabc_123", wrapper)).results
    assert (result.url, result.host) == ("https://example.org/lamp", "example.org")
