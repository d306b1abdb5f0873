"""The search engine of imported ranks, and its effect on a study's panel."""

import pytest

from support.table_samples import assert_input_error, select_rows, write_lines

HEADER = "date,query,position,url"
ROW = "2024-01-01,q,1,a.org"
ENGINES_QUERY = "select engine from live_searches order by engine"


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ([], "google"),
        (["--source", "tracker"], "google"),
        (["--source", "Bing-API"], "bing"),
        (["--source", "tracker", "--engine", "Mojeek"], "mojeek"),
        (["--source", "bing", "--engine", "google"], "google"),
    ],
)
def test_engine_option_defaults_to_the_engine_of_the_source(cli, options, expected):
    result = cli("import", "ranks", write_lines("r.csv", HEADER, ROW), *options)
    assert select_rows(ENGINES_QUERY) == [(expected,)]
    assert (f"Search engine: {expected}." in result.err) == (expected != "google")


def test_engine_column_overrides_the_option_and_separates_searches(cli):
    rows = [f"{ROW},Google.co.jp", "2024-01-01,q,1,b.org,BING", "2024-01-01,q,1,c.org,"]
    write_lines("r.csv", f"{HEADER},Search Engine", *rows)
    assert cli("import", "ranks", "r.csv", "--engine", "yahoo").status == 0
    assert select_rows(ENGINES_QUERY) == [("bing",), ("google",), ("yahoo",)]


def test_imports_conflict_only_within_one_engine(cli):
    cli("import", "ranks", write_lines("a.csv", HEADER, ROW))
    write_lines("b.csv", HEADER, "2024-01-01,q,1,b.org")
    assert_input_error(cli("import", "ranks", "b.csv"), "(a.csv)")
    assert cli("import", "ranks", "b.csv", "--engine", "bing").status == 0
    assert_input_error(cli("import", "ranks", "a.csv", "--engine", "bing"), "(b.csv)")
    assert select_rows(ENGINES_QUERY) == [("bing",), ("google",)]


def test_stating_the_inferred_engine_does_not_repeat_an_import(cli):
    cli("import", "ranks", write_lines("r.csv", HEADER, ROW))
    assert "Nothing changed" in cli("import", "ranks", "r.csv", "--engine", "Google").out


def test_panel_uses_only_ranks_of_the_study_engine(project, sites):
    work = sites.dataset.works[0]
    works = [{"title": work.title, "start": str(work.start)}]
    project.write_study(works)
    project.run_command("crawl", "--only", "wikipedia")
    ranks_query = "select distinct search_rank from panel"

    def import_position(position, *options):
        row = f"{work.start},{work.query},{position},https://ja.wikipedia.org/wiki/{work.article}"
        project.run_command(
            "import", "ranks", write_lines(project.directory / "r.csv", HEADER, row), *options
        )

    import_position(2, "--source", "bing")
    import_position(3, "--source", "tracker", "--engine", "yahoo")
    assert select_rows(ranks_query, project.db) == [(None,)]
    import_position(5, "--source", "tracker")
    assert select_rows(ranks_query, project.db) == [(4,)]
    project.write_study(works, search={"source": "none", "engine": "bing"})
    project.run_command("crawl", "--only", "wikipedia")
    assert select_rows(ranks_query, project.db) == [(1,)]
