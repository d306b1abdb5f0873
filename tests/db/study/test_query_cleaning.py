import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rankdrift.db.study.titles import clean_query, is_weak_query, to_title_key


def test_real_titles_produce_labelled_queries(shared_data, cli):
    with (shared_data / "queries" / "cases.csv").open(encoding="utf-8") as file:
        cases = list(csv.DictReader(file))
    output = cli("query", *(case["title"] for case in cases)).out
    assert output.splitlines() == [case["query"] for case in cases]


@pytest.mark.parametrize(
    ("title", "query"),
    [
        ("星の本 (小説) - Wikipedia", "星の本"),
        ("星の本 (小説 (2001年))", "星の本"),
        ("X-men -Second Story-", "X-men"),
        ("星の本〜旅の章～ 外伝", "星の本 外伝"),
        ("星の本 -a-", "星の本 -a-"),
        ("星の本 -旅の章―", "星の本 -旅の章―"),
        ("ＡＢＣ　の本", "ＡＢＣ　の本"),
        ("-全部が副題-", "-全部が副題-"),
    ],
)
def test_clean_query_removes_site_name_disambiguation_and_subtitle(title, query):
    assert clean_query(title) == query


@given(st.text("ab星 -―〜()", min_size=1, max_size=20))
def test_clean_query_returns_subsequence_of_title(title):
    remaining = iter(title)
    assert all(character in remaining for character in clean_query(title))


def test_short_queries_are_weak():
    assert is_weak_query(clean_query("K (アニメ)"))
    assert not is_weak_query("星降る図書館")


def test_title_key_ignores_width_case_and_spacing_but_not_punctuation():
    assert to_title_key("Ｓｔａｒ・ブック ～旅～") == to_title_key("star ブック -旅-")
    assert to_title_key("けいおん!") != to_title_key("けいおん!!")
