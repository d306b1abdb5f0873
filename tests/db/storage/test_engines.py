"""A search's engine, on synthetic searches."""

from datetime import date
from pathlib import Path

import pytest

from rankdrift.core.engines import INFERRED_ENGINES, infer_engine
from rankdrift.db.storage.connection import open_transaction
from rankdrift.db.storage.decisions import read_decisions
from rankdrift.db.storage.records import EngineRow, Observation, Parse, SearchRow
from rankdrift.db.storage.writer import save_import, save_observation, save_parse
from rankdrift.db.study.derived_state import update_derived_state
from rankdrift.db.study.model import Search, Study, Work
from rankdrift.db.study.settings import save_study
from support.search_history import build_hit_row, select_rows

DB = Path("rankdrift.db")
OBSERVED_AT = "2024-01-01T00:00:00Z"
pytestmark = pytest.mark.usefixtures("cli")


def import_search(source, engine=None, rank=0, article="Work", database=DB):
    search = SearchRow(0, "Work", "", "", "", source, OBSERVED_AT, 10, 1, "unknown")
    rows = {
        "search_rows": [search],
        "hit_rows": [build_hit_row(rank, f"https://ja.wikipedia.org/wiki/{article}")],
        "engine_rows": [EngineRow(0, engine)] if engine else [],
    }
    with open_transaction(database) as connection:
        import_id = save_import(connection, "ranks", "ranks.csv", f"{engine} {rank}", {})
        observation = Observation("ranks", source, "ranks.csv", {}, OBSERVED_AT)
        observation_id = save_observation(connection, observation, import_id=import_id)
        save_parse(connection, observation_id, Parse("ok", rows), 1)


def apply_study(**search_options):
    """Store a study of one work and the articles it can match, and derive the decisions."""
    work = Work(title="Work", start=date(2024, 1, 1))
    with open_transaction(DB) as connection:
        for title in ("Work", "Work (film)"):
            observation = Observation("article", "wikipedia", title, {}, OBSERVED_AT)
            parse = Parse("ok", {"article_rows": [("article", title, "2010-01-01", "[]")]})
            save_parse(connection, save_observation(connection, observation), parse, 1)
        search = Search(source="none", **search_options)
        save_study(connection, Study(search=search, works=[work], weeks=1))
        update_derived_state(connection)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        *((source, "google") for source in ("browser", "import", "serper", "tracker", "plumbing")),
        *((source, "bing") for source in ("bing", "bing-api", "serpapi_bing", "bing2", "my bing")),
        *((engine, engine) for engine in INFERRED_ENGINES),
    ],
)
def test_view_and_function_infer_the_same_engine(source, expected):
    import_search(source)
    assert infer_engine(source) == expected
    assert select_rows(DB, "select engine from search_settings") == [(expected,)]


def test_import_replaces_only_a_search_of_the_same_engine():
    import_search("bing", rank=1)
    import_search("bing", "google", rank=2)
    import_search("bing", "bing", rank=3)
    query = """select engine, rank from search_settings
        join search_results using (parse_id, search_seq) order by engine"""
    assert select_rows(DB, query) == [("bing", 3), ("google", 2)]


@pytest.mark.parametrize(
    ("search_options", "expected"),
    [({}, ("Work", 2, 2)), ({"engine": "Bing"}, ("Work (film)", 7, 7))],
)
def test_article_and_panel_use_only_the_study_engine(search_options, expected):
    import_search("tracker", "google", rank=2)
    import_search("bing", rank=7, article="Work_(film)")
    apply_study(**search_options)
    query = "select article, search_rank, weekly_search_rank from works join panel using (work)"
    assert select_rows(DB, query) == [expected]


def test_default_engine_is_not_stored_in_settings():
    apply_study(engine="google")
    with open_transaction(DB) as connection:
        assert "engine" not in read_decisions(connection, "study")["settings"]["search"]


def test_merge_and_diff_distinguish_engines(cli):
    import_search("tracker")
    cli("snapshot", "create", "before")
    import_search("tracker", "bing", database=Path("bing.db"))
    assert cli("merge", "bing.db").status == 0
    changes = cli("snapshot", "diff", "before", "--json").json()["changes"]
    assert (changes[-1]["topic"], changes[-1]["added"]) == ("searches", ["Work, 2024-01-01"])

    import_search("tracker", "bing", rank=4, database=Path("conflict.db"))
    assert "both cover the same search" in cli("merge", "conflict.db").err
