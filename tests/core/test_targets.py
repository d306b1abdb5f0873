"""The spelling of targets, and the URLs that they include."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rankdrift.core.targets import normalize_target, parse_target


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (" https://Example.org/ ", "example.org"),
        ("Example.org/Blog/", "example.org/Blog/"),
        ("http://example.org:8080/a?utm_source=x&id=3#top", "example.org/a?id=3"),
        ("example.org?p=12", "example.org/?p=12"),
        ("bücher.example/é", "xn--bcher-kva.example/%C3%A9"),
        ("https://ja.m.wikipedia.org/wiki/A b", "ja.wikipedia.org/wiki/A_b"),
    ],
)
def test_targets_have_one_spelling(text, expected):
    assert normalize_target(text) == expected


@pytest.mark.parametrize("text", ["", "example", "/blog/", "*.example.org", "example.org/blog/*"])
def test_invalid_targets_are_rejected(text):
    with pytest.raises(ValueError, match=r"not a domain|wildcard"):
        parse_target(text)


@given(st.text("ab/?&=#%2é .", max_size=12))
def test_normalization_is_idempotent(path):
    target = normalize_target(f"example.org/{path}")
    assert normalize_target(target) == target
