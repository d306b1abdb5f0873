import pytest
from hypothesis import given
from hypothesis import strategies as st

from rankdrift.core.snippets import count_snippet_chars

BODY = "Ein Turm — 灯台 🗼 - mit Feuer."
PREFIXES = """
Sep 7, 2014|7 Sept 2014|2018/09/07|2018-09-07|28.09.2014|2018年9月7日|2012. 12. 12.|15 mars 2016
8. Aug. 2015|22 de jul. de 2022|12 мар. 2020 г.|3 січ. 2021 р.|22 thg 7, 2022|2018. szept. 7.
7 ก.ย. 2561|7 सित॰ 2018|١٥\u200f/٠٦\u200f/٢٠٠٩|٢٠ ربيع الأول ١٤٣٨ هـ|07-Sept-2018|3 days ago
Il y a 8 heures|vor 6 Tagen|hace 2 días|há 3 dias|3 giorni fa|5 часов назад|2 dagen geleden
för 3 dagar sedan|1 日前|3 天前|6일 전|قبل يومين|4 hari yang lalu|2 gün önce|by JM Smith
by J Smith · 2019 · Cited by 12|D Tong 著 · 被引用数: 5|山田太郎 著|von A Meier · 2004
"""


@pytest.mark.parametrize("prefix", PREFIXES.strip().replace("\n", "|").split("|"))
def test_a_leading_date_or_byline_is_not_counted(prefix):
    assert count_snippet_chars(f"{prefix} — {BODY}") == len(BODY)


@pytest.mark.parametrize("separator", ["-", "·", "..."])
def test_older_date_separators_are_recognized(separator):
    assert count_snippet_chars(f"May 3, 2018 {separator} {BODY}") == len(BODY)


@pytest.mark.parametrize("ending", [" ...", "\xa0...", "...", "…", " … "])
def test_a_trailing_ellipsis_is_not_counted(ending):
    assert count_snippet_chars(f"岬に建つ{ending}") == 4


@pytest.mark.parametrize(
    "text",
    [
        "Results 1 - 48 of 67 — Shop for deals.",
        "Blade Runner 2049 — a film.",
        "Apollo 11 — the landing.",
        "Sep 7, 2014 was a Sunday.",
        "Politique - Découvrez les articles.",
        "... and so it began.",
        "by the sea — a poem.",
    ],
)
def test_text_resembling_a_prefix_is_counted(text):
    assert count_snippet_chars(text) == len(text)


@given(st.text())
def test_count_is_bounded_and_ignores_extra_whitespace(text):
    assert 0 <= count_snippet_chars(text) <= len(text)
    assert count_snippet_chars(f"\n {text.replace(' ', '  ')} ") == count_snippet_chars(text)
