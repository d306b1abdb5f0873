"""The canonical form of URLs and hosts, and its use by `import ranks` and `drift`."""

import re
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rankdrift.analysis.drift import drift
from rankdrift.core import urls as url_module
from rankdrift.core.urls import canonicalize_url, parse_url
from rankdrift.db.imports import ranks_file
from rankdrift.db.storage.connection import open_transaction
from support.search_history import select_rows, store_search, write_ranks

DB = Path("rankdrift.db")


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("HTTPS://Bücher.Example.:443", "https://xn--bcher-kva.example/"),
        ("https://faß.example:8443/A/", "https://xn--fa-hia.example:8443/A/"),
        ("https://日本語。jp/", "https://xn--wgv71a119e.jp/"),
        (
            "https://a.example/%7eb/%e6%9c%ac/本 %2f",
            "https://a.example/~b/%E6%9C%AC/%E6%9C%AC%20%2F",
        ),
        ("https://a.example/100%?q=a%26b", "https://a.example/100%25?q=a%26b"),
        ("https://a.example/?z=1&srsltid=x&UTM_source=y&a", "https://a.example/?z=1&a"),
        ("https://a.example/p?gclid=1#:~:text=lamp", "https://a.example/p"),
        ("https://a.example/p?not_gclid=1#top:~:text=x", "https://a.example/p?not_gclid=1#top"),
        (
            "https://translate.google.co.jp/translate?hl=ja&u=https%3A%2F%2Fa.example%2Fp%3Fid%3D1",
            "https://a.example/p?id=1",
        ),
        ("https://translate.google.com/?sl=en", "https://translate.google.com/?sl=en"),
        (
            "https://my--shop-example-org.translate.goog/p?id=1&_x_tr_sl=en&_x_tr_sch=http",
            "http://my-shop.example.org/p?id=1",
        ),
        (
            "https://0-bcher--kva-example.translate.goog/?_x_tr_enc=0",
            "https://xn--bcher-kva.example/",
        ),
        (
            "https://fr.wikipedia.org/wiki/e\u0301 %28a%29",
            "https://fr.wikipedia.org/wiki/%C3%A9_(a)",
        ),
        ("A.example/p?utm_medium=x", "a.example/p"),
        ("mailto:a@b.example", "mailto:a@b.example"),
        ("not a URL", "not a URL"),
    ],
)
def test_url_is_converted_to_canonical_form(url, expected):
    assert canonicalize_url(url) == expected
    assert canonicalize_url(expected) == expected


HOSTS = ["a.example", "A.example.", "ü.example", "ja.wikipedia.org", "a-b.translate.goog"]
TOKENS = [*"/?&=#%:~_ a1é(+", "%41", "%2f", "%E3%81%8B", "%FF", "gclid", "utm_a", ":~:", "wiki/"]


@settings(derandomize=True, max_examples=500)
@given(st.sampled_from(HOSTS), st.lists(st.sampled_from(TOKENS), max_size=8))
def test_canonicalization_is_idempotent_and_the_fast_path_agrees(host, tokens):
    url = f"https://{host}/{''.join(tokens)}"
    canonical_url = canonicalize_url(url)
    assert canonical_url == url_module._rebuild_url(url) == canonicalize_url(canonical_url)
    is_special = bool(re.search(url_module.SPECIAL_URL_PATTERN, url))
    assert pd.Index([url]).str.contains(url_module.SPECIAL_URL_PATTERN)[0] == is_special


def test_article_titles_are_nfc():
    url = "https://ja-m-wikipedia-org.translate.goog/wiki/か\u3099_A"
    assert parse_url(url) == ("ja.wikipedia.org", "\u304c A")


@pytest.mark.parametrize(
    ("target", "url", "is_match"),
    [
        ("bücher.example", "https://xn--bcher-kva.example/", True),
        ("xn--bcher-kva.example", "https://bücher.example/", True),
        ("example.org", "https://shop.example.org/", True),
        ("www.example.org", "https://shop.example.org/", False),
        ("www.example.org", "https://www.example.org/", True),
        ("www.example.org", "https://example.org/", True),
        ("example.org", "https://translate.google.com/translate?u=https://example.org/a", True),
    ],
)
def test_targets_match_urls_stored_in_raw_form(cli, target, url, is_match):
    with open_transaction(DB) as connection:
        store_search(connection, "2024-01-01", ["https://other.example/", url])
    (series,) = cli("drift", "--json", "--target", target).json()["series"]
    assert series["last_rank"] == (1 if is_match else None)


def test_tracking_parameters_do_not_change_a_list():
    rows = [
        (f"2024-01-0{day}", "q", position, f"https://s{position}.example/?srsltid={day}")
        for day in (1, 2)
        for position in (1, 2, 3)
    ]
    result = drift(pd.DataFrame(rows, columns=["date", "query", "position", "url"]))
    assert result.list_changes["overlap"].tolist() == [1]


def test_import_stores_the_canonical_form(cli):
    cli("import", "ranks", write_ranks("a.csv", "2024-01-01", ["https://Bücher.example/?gclid=1"]))
    expected = [("xn--bcher-kva.example", "https://xn--bcher-kva.example/")]
    assert select_rows(DB, "select host, url from search_results") == expected


def test_import_stored_in_raw_form_does_not_conflict(cli, monkeypatch):
    urls = ["https://a.example/?srsltid=1"]
    with monkeypatch.context() as patch:
        patch.setitem(ranks_file._NORMALIZERS, "url", str)
        cli("import", "ranks", write_ranks("a.csv", "2024-01-01", urls))
    cli("import", "ranks", write_ranks("b.csv", "2024-01-01", [f"{urls[0]}2"]))
    assert select_rows(DB, "select url from search_results") == [("https://a.example/",)]
