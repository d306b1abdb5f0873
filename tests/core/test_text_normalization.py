"""The stored and comparison forms of text."""

from rankdrift.core.text import casefold_text, normalize_text, to_comparison_key


def test_stored_form_composes_accents_and_collapses_whitespace():
    assert normalize_text(" Cafe\u0301\xa0\r\n Noir\t") == "Café Noir"


def test_stored_form_preserves_case_and_width():
    assert normalize_text("Ａ＃\u3000b") == "Ａ＃\u3000b"


def test_comparison_forms_ignore_case_and_width():
    assert casefold_text(" Ａ\u3000 Straße ｶﾞ") == "a strasse ガ"
    assert to_comparison_key(" Ａ\u3000 Straße ｶﾞ") == "astrasseガ"
