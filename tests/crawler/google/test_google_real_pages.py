"""The parser against real pages that other projects saved, and their labels."""

import json
import random
import re
from urllib.parse import unquote

import pytest

from rankdrift.crawler.parsers.google import describe_page, parse_page, without_account
from rankdrift.crawler.parsers.google.files import read_saved_page
from support.page_corruption import (
    ALWAYS_DETECTED,
    CORRUPTIONS,
    PageCorruptor,
    classify_parse_error,
    get_wikipedia_state,
)

# Its label leaves out the top video answer, which counts, and which other labels include.
TOP_VIDEO_UNLABELLED = "2020-aql-en-susan-boyle-make-me-a-channel.html.gz"
READABLE_CLASS = re.compile(rb"[a-z]{1,4}|[a-z_]+[-_][a-z_-]+|xpdopen")


@pytest.fixture(scope="module")
def pages(shared_data):
    directory = shared_data / "google"
    labels = map(json.loads, (directory / "pages.jsonl").read_bytes().splitlines())
    saved = [(label, read_saved_page(directory / label["file"])) for label in labels]
    return [(label, html, parse_page(html)) for label, html in saved]


def test_outcomes_and_ordered_lists_match_labels(pages):
    for label, _, page in pages:
        actual = [unquote(result.url) for result in page.results]
        if label["file"] == TOP_VIDEO_UNLABELLED:
            assert page.results[0].kind == "featured"
            del actual[0]
        expected = [unquote(result["url"]) for result in label["results"]]
        assert (page.outcome, actual) == (label["outcome"], expected), label["file"]


def test_titles_and_snippets_match_labels(pages):
    compared = 0
    for label, _, page in pages:
        if label["file"] == TOP_VIDEO_UNLABELLED:
            continue
        for result, expected in zip(page.results, label["results"], strict=True):
            for actual_text, key in ((result.title, "title"), (result.snippet, "snippet_text")):
                if expected.get(key):
                    assert actual_text == " ".join(expected[key].split()), label["file"]
                    compared += 1
    assert compared > 500


def test_generated_class_names_do_not_matter(pages):
    def scramble_classes(actual):
        names = actual[1].split()
        kept = (name if READABLE_CLASS.fullmatch(name) else b"X" + name[::-1] for name in names)
        return b'class="%s"' % b" ".join(kept)

    for label, html, page in pages:
        assert parse_page(re.sub(rb'class="([^"]*)"', scramble_classes, html)) == page, label[
            "file"
        ]


def test_metadata_matches_labels(pages):
    for label, html, page in pages:
        if page.outcome == "ok":
            metadata = describe_page(html)
            assert metadata.query.startswith((label["query"], f'"{label["query"]}"')), label["file"]
            assert metadata.language == label["language"].partition("-")[0]
            assert metadata.device == (None if label["device"] == "unknown" else label["device"])
            assert 2015 <= metadata.served_at.year <= label["year"]


def test_without_account_preserves_results(pages):
    for label, html, page in pages:
        cleaned = without_account(html)
        assert b"<script" not in cleaned
        assert parse_page(cleaned) == page, label["file"]
        assert describe_page(cleaned) == describe_page(html), label["file"]


def test_truncated_page_fails_or_is_unchanged(pages):
    rng = random.Random(0)
    for label, html, page in pages:
        if page.outcome != "blocked":
            for _ in range(8):
                cut = parse_page(html[: rng.randrange(len(html))])
                assert cut.outcome == "failed" or cut == page, label["file"]


@pytest.mark.parametrize("kind", CORRUPTIONS, ids=lambda kind: kind.__name__)
def test_corruption_gives_no_false_absent(pages, kind):
    """The exceptions are those of docs/google-pages.md, where a page says nothing twice."""
    wrong = []
    for label, html, page in pages:
        corruptor = PageCorruptor(html, random.Random(label["file"]))
        has_records = b"/about-this-result?" in html
        for _ in range(8 if page.results else 0):
            corrupted = parse_page(kind(corruptor))
            wrong.append(classify_parse_error(page, corrupted) is not None)
            if has_records and get_wikipedia_state(page, page) == "ranked":
                assert get_wikipedia_state(page, corrupted) != "absent", label["file"]
    if kind is not PageCorruptor.remove_element:
        assert sum(wrong) <= (0 if kind in ALWAYS_DETECTED else len(wrong) / 100)


def test_opaque_links_keep_their_rank_and_never_get_a_wrong_host_or_article(pages):
    """Generated from the real pages: each link that leaves Google becomes a /goto link."""
    outbound = re.compile(rb' href="(?:/url\?q=)?https?://(?!www\.google\.)[^"]*?(&amp;sa=[^"]*)?"')
    hosts, recent_articles = 0, []
    for label, html, page in pages:
        opaque = parse_page(outbound.sub(rb' href="/goto?url=CAESabc_123\1"', html))
        assert [r.title for r in opaque.results] == [r.title for r in page.results], label["file"]
        for hidden, plain in zip(opaque.results, page.results, strict=True):
            assert hidden.host in (plain.host, None), label["file"]
            hosts += hidden.url is None and hidden.host is not None
            assert hidden.article in (plain.article, None), label["file"]
            if plain.article and label["year"] >= 2020:
                recent_articles.append(hidden.article)
    assert hosts > 450
    assert len(recent_articles) > 20 and all(recent_articles)


def test_pages_with_opaque_links_match_their_labels(shared_data):
    directory = shared_data / "google-goto"
    for label in map(json.loads, (directory / "pages.jsonl").read_bytes().splitlines()):
        html = read_saved_page(directory / label["file"])
        page = parse_page(html)
        assert (page.outcome, page.has_ai_overview) == (label["outcome"], label["has_ai_overview"])
        assert [(r.title, r.host.removeprefix("www."), r.article) for r in page.results] == [
            (r["title"], r["site"], r.get("article")) for r in label["results"]
        ]
        assert all(result.snippet_chars > 100 for result in page.results)
        assert parse_page(without_account(html)) == page
