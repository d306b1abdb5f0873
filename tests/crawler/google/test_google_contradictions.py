"""Synthetic pages whose markup is sound, but whose list disagrees with the rest of the page."""

import json
from base64 import urlsafe_b64encode
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rankdrift.crawler.parsers.google import parse_page, without_account

ARTICLE = "https://en.wikipedia.org/wiki/Lighthouse"
URLS = ["https://a.example/", ARTICLE, *(f"https://{name}.example/" for name in "cdefghij")]
PAGER = '<a id="pnnext" href="/search?q=x&amp;start=10">Next</a>'


def build_token(*, block=None, position=None):
    fields = b"\x10\x16" + (b"" if position is None else b"\x30%c" % position)
    if block is not None:
        fields = b"\x6a\x02\x08\x01" + fields + b"\x7a\x04\x08%c\x10\x01" % block
    return "2" + urlsafe_b64encode(fields).decode().rstrip("=")


def build_card(number, url, *, displayed=None, logged=None, **token_fields):
    ping = f' ping="/url?sa=t&amp;url={quote(logged, safe=":/")}&amp;opi=1"' if logged else ""
    token = build_token(**token_fields or {"block": number})
    return (
        f'<div class="g"><a href="{url}" data-ved="{token}"{ping}>'
        f"<h3>Title {number}</h3></a><cite>{displayed or url}</cite>"
        f'<div jsdata="menu;_;Key{number}0"></div><div data-snf="nke7rc">Words.</div></div>'
    )


def build_desktop_page(cards, after=""):
    return (
        '<html><body><div id="rcnt"><div id="center_col"><div id="rso">'
        f'{"".join(cards)}</div><div id="botstuff">{PAGER}</div></div></div>'
        f'<div id="footcnt"></div>{after}</body></html>'
    )


def build_record_script(records):
    text = json.dumps(records, separators=(",", ":"))
    return f"<script>(function(){{var m={text};var a=m;window.W_jd=a;}})();</script>"


def build_records(urls):
    return {f"Key{n}0": [None, url, "/search/about-this-result?"] for n, url in enumerate(urls)}


def build_basic_page(blocks):
    cards = (
        f'<div><div class="xpd"><a href="/url?q={url}&amp;ved={build_token(block=block)}">'
        f"<h3>Title</h3><div>{url}</div></a><div>Words.</div></div></div>"
        for url, block in zip(URLS, blocks, strict=False)
    )
    return f'<html><body><div id="main">{"".join(cards)}<footer></footer></div></body></html>'


def get_outcome(html):
    """The same for the page, and for the copy that `import serp` stores."""
    (actual,) = {parse_page(page).outcome for page in (html, without_account(html.encode()))}
    return actual


@given(st.integers(2, 10), st.data())
def test_inline_records_reveal_missing_results(count, data):
    missing = data.draw(st.sets(st.integers(0, count - 1)))
    cards = [build_card(number, URLS[number]) for number in range(count) if number not in missing]
    assert get_outcome(
        build_desktop_page(cards, build_record_script(build_records(URLS[:count])))
    ) == ("failed" if missing else "ok")


@pytest.mark.parametrize(
    ("record", "elsewhere"),
    [
        ([None, "https://advert.example/"], ""),
        ([None, "https://www.google.com/search/about-this-result?"], ""),
        (build_records([ARTICLE])["Key00"], r"<script>fold('\x3cp jsdata=\x22a;_;Key90')</script>"),
    ],
    ids=["blocked advert", "removed box", "folded answer"],
)
def test_non_result_records_need_no_card(record, elsewhere):
    records = build_records(URLS[:2]) | {"Key90": record}
    assert (
        get_outcome(
            build_desktop_page(
                [build_card(0, URLS[0]), build_card(1, URLS[1])],
                build_record_script(records) + elsewhere,
            )
        )
        == "ok"
    )


@given(st.permutations(range(9)), st.integers(1, 7))
def test_basic_page_with_block_gap_fails(blocks, missing):
    assert get_outcome(build_basic_page(blocks)) == "ok"
    assert (
        get_outcome(build_basic_page([block for block in blocks if block != missing])) == "failed"
    )


def test_position_gap_fails_unless_a_sitelink_fills_it():
    def build_page(between):
        first = build_card(0, URLS[0], position=0).replace("</cite>", f"</cite>{between}")
        return build_desktop_page([first, build_card(1, URLS[1], position=2)])

    sitelink = urlsafe_b64encode(b"\x10\x8c\x10\x30\x01").decode().rstrip("=")
    assert (
        get_outcome(build_page(f'<a href="https://a.example/b" data-ved="0{sitelink}">B</a>'))
        == "ok"
    )
    assert get_outcome(build_page("")) == "failed"


@pytest.mark.parametrize(
    ("url", "copies", "expected"),
    [
        (ARTICLE, {"logged": ARTICLE, "displayed": "https://other.example"}, "ok"),
        (ARTICLE, {"displayed": "https://en.m.wikipedia.org › wiki › Lighth..."}, "ok"),
        (
            "https://en.wikipedia.org/wiki/AC/DC",
            {"displayed": "en.wikipedia.org › wiki › DC"},
            "ok",
        ),
        ("https://m.site.example/", {"displayed": "https://www.site.example"}, "ok"),
        ("https://xn--bcher-kva.example/", {"displayed": "https://bücher.example"}, "ok"),
        ("https://translate.google.com/?u=x", {"displayed": "https://site.example"}, "ok"),
        ("https://nodejs.example/", {"displayed": "Node.js"}, "ok"),
        (ARTICLE.replace("house", "mouse"), {"logged": ARTICLE}, "failed"),
        (ARTICLE.replace("house", "mouse"), {"displayed": ARTICLE}, "failed"),
        (ARTICLE.replace("pedia", "pebia"), {"displayed": ARTICLE}, "failed"),
        (ARTICLE.replace("en.", "eo."), {"displayed": "en.wikipedia.org › wiki"}, "failed"),
        ("https://en.wiki{edia.org/", {"displayed": "20 comments"}, "failed"),
    ],
)
def test_link_must_match_ping_or_display_url(url, copies, expected):
    assert get_outcome(build_desktop_page([build_card(0, url, **copies)])) == expected


def test_duplicated_result_fails():
    assert get_outcome(build_desktop_page([build_card(0, ARTICLE), build_card(1, ARTICLE)])) == "ok"
    assert (
        get_outcome(build_desktop_page([build_card(0, ARTICLE), build_card(0, ARTICLE)]))
        == "failed"
    )


def test_card_without_title_fails():
    intact = build_card(1, ARTICLE)
    bare = intact[: intact.index("<a ")] + intact[intact.index("<cite>") :]
    assert get_outcome(build_desktop_page([build_card(0, URLS[0]), bare])) == "failed"


@pytest.mark.parametrize(("noise", "expected"), [("\x01", "ok"), ("\x01\x02", "failed")])
def test_two_control_characters_fail_but_one_does_not(noise, expected):
    assert (
        get_outcome(build_desktop_page([build_card(0, ARTICLE).replace("Words", noise)]))
        == expected
    )


def test_zero_total_count_is_ignored():
    def build_page(cards):
        return build_desktop_page(cards, '<div id="result-stats">About 0 results</div>').replace(
            PAGER, ""
        )

    assert parse_page(build_page([build_card(0, ARTICLE)])).has_next is None
    assert get_outcome(build_page([])) == "failed"
