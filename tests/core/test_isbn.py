"""ISBN validation and conversion."""

import pytest

from rankdrift.core.isbn import normalize_isbn


@pytest.mark.parametrize(
    "text",
    [
        "9780306406157",
        "978-0-306-40615-7",
        "ISBN 0-306-40615-2",
        "ISBN-13: 978 0 306 40615 7",
        "９７８０３０６４０６１５７",
        '="0306406152"',
        "9780306406157.0",
    ],
)
def test_isbn_is_normalized_to_13_digits(text):
    assert normalize_isbn(text) == "9780306406157"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("306406152", "expected 10 digits"),
        ("4901234567894", "start with 978 or 979"),
        ("", "expected 10 digits"),
        ("0306406153", "check digit"),
        ("9780306406158", "check digit"),
    ],
)
def test_invalid_isbn_is_rejected(text, message):
    with pytest.raises(ValueError, match=message):
        normalize_isbn(text)
