from pathlib import Path

import pytest


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("weeks = " + "[" * 5000 + "]" * 5000, "nested"),
        ("weeks = " + "{a = " * 5000 + "1" + "}" * 5000, "nested"),
        ("weeks" + ".a" * 900 + " = 1", "nested"),
        ("[weeks" + ".a" * 5000 + "]", "nested"),
        ("weeks = " + "9" * 5000, "too long"),
    ],
    ids=["arrays", "inline tables", "dotted key", "header", "integer"],
)
def test_oversized_toml_value_is_rejected(cli, text, message):
    Path("study.toml").write_text(text)
    result = cli("crawl", "--dry-run")
    assert (result.status, message in result.err) == (2, True)
