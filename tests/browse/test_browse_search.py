"""Text search over titles and snippets."""

from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rankdrift.browse.server import build_datasette
from rankdrift.db.queries.browsing_pages import find_text
from rankdrift.db.storage.connection import connect
from support.browse_site import Client, store_results
from support.search_history import select_rows

TEXTS = [
    ("吾輩は猫である", "夏目漱石の長編小説"),
    ("100% a_b", None),
    (None, "Cat! 猫舌"),
    ("1000 axb", "cats"),
]


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    path = tmp_path_factory.mktemp("search") / "rankdrift.db"
    results = [(f"https://site{index}.example/", *text) for index, text in enumerate(TEXTS)]
    for day in ("2024-01-01", "2024-01-02"):
        store_results(path, day, results)
    return path


@pytest.mark.parametrize(
    ("text", "marks"),
    [
        ("猫", ["猫", "猫"]),
        ("漱石", ["漱石"]),
        ("猫　長編", ["猫", "長編"]),
        ("CAT", ["Cat", "cat"]),
        ("0%", ["0%"]),
        ("a_b", ["a_b"]),
        ("!", ["!"]),
        ("犬", []),
    ],
)
def test_search_highlights_each_match_once(db, text, marks):
    assert Client(build_datasette(db)).get_texts("mark", "-/search", text=text) == marks


@given(st.lists(st.text("猫は漱石01%_!abC'\\", min_size=1, max_size=3), min_size=1, max_size=2))
def test_search_agrees_with_python_substring_matching(db, words):
    expected = {
        texts
        for texts in TEXTS
        if all(any(word.lower() in (text or "").lower() for text in texts) for word in words)
    }
    with closing(connect(db, read_only=True)) as connection:
        matches = find_text(connection, words, "", 10)
    assert {(row["title"], row["snippet"]) for _, rows in matches for row in rows} == expected


def test_search_rejects_too_many_words(db):
    assert (
        "at most"
        in Client(build_datasette(db)).get_texts(".warning", "-/search", text="a " * 99)[0]
    )


def test_pagination_covers_every_query(tmp_path):
    queries = [f"q{number:02}" for number in range(20)]
    for query in queries:
        store_results(tmp_path / "rankdrift.db", "2024-01-01", [(None, "猫", None)], query=query)
    site = Client(build_datasette(tmp_path / "rankdrift.db"))
    next_page_url = site.get_page("-/search", text="猫").css_first(".pager a").attributes["href"]
    assert (
        site.get_texts("h2", "-/search", text="猫") + site.get_texts("h2", next_page_url) == queries
    )


def test_index_is_preserved_by_merge_export_and_vacuum(cli, db):
    assert cli("merge", db).status == 0
    assert cli("snapshot", "create", "s").status == 0
    assert cli("snapshot", "export", "s", "out.db").status == 0
    select_rows("out.db", "vacuum")
    for name in ("rankdrift", "out"):
        site = Client(build_datasette(Path(f"{name}.db")), name)
        assert site.get_texts("mark", "-/search", text="漱") == ["漱"]


def test_search_excludes_undone_import(cli):
    Path("r.csv").write_text("date,query,position,url,title\n2024-01-01,q,1,https://a.example/,猫")
    assert cli("import", "ranks", "r.csv").status == 0
    site = Client(build_datasette(Path("rankdrift.db")))
    assert site.get_texts("mark", "-/search", text="猫") == ["猫"]
    assert cli("import", "undo", "r.csv").status == 0
    assert site.get_texts("mark", "-/search", text="猫") == []
    assert site.get_texts("td", "-/queries") == []
