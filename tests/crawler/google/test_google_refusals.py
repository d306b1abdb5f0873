"""Blocks are told apart from each other, and from failures."""

import pytest
from test_google_layouts import DESKTOP

from rankdrift.crawler.parsers.google import parse_page

CHALLENGE = '<html><body><form id="captcha-form"><input name="q" value="x"></form></body></html>'
CONSENT = '<html><body><form action="https://consent.google.com/save"></form></body></html>'
SHELL = '<html><body><noscript><a href="/httpservice/retry/enablejs">ici</a></noscript></body>'


@pytest.mark.parametrize(
    ("html", "context", "outcome", "word"),
    [
        (CHALLENGE, {}, "blocked", "challenge"),
        (CHALLENGE, {"status": 503}, "blocked", "challenge"),
        (CONSENT, {}, "blocked", "consent"),
        (SHELL, {}, "blocked", "JavaScript"),
        ("", {"url": "https://www.google.com/sorry/index?q=1"}, "blocked", "challenge"),
        ("", {"url": "https://consent.google.de/ml?continue=1"}, "blocked", "consent"),
        ("", {"status": 429}, "blocked", "429"),
        ("", {"status": 403}, "blocked", "403"),
        (DESKTOP, {"status": 500}, "failed", "500"),
        ("", {}, "failed", "cut short"),
        ("<html><body><p>Another site</p></body></html>", {}, "failed", "no web results"),
        ("<frameset></frameset>", {}, "failed", "no body"),
    ],
    ids=range(12),
)
def test_block_and_error_pages_report_outcome_and_reason(html, context, outcome, word):
    page = parse_page(html, **context)
    assert (page.outcome, page.results, page.has_next) == (outcome, (), None)
    assert word in page.detail


def test_results_under_a_consent_panel_are_read():
    covered = DESKTOP.replace("<body>", '<body><div role="dialog"><button id="L2AGLb"></div>')
    assert parse_page(covered) == parse_page(DESKTOP)


def test_sorry_path_in_query_is_not_a_block():
    page = parse_page(DESKTOP, url="https://www.google.com/search?q=/sorry/index")
    assert page.outcome == "ok"
