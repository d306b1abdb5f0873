"""Running every analysis that has data."""

import pytest

from rankdrift.db.reading import reading
from rankdrift.results import Results, analyse_all
from support.report_data import add_clicks, add_panel, add_searches
from support.search_history import select_rows


@pytest.fixture
def database(cli, tmp_path):
    path = tmp_path / "rankdrift.db"
    add_panel(path)
    return path


def test_analyse_all_records_same_provenance_as_commands(cli, database):
    add_searches(database)
    add_clicks(database)
    with reading(database) as data:
        analyse_all(data)
    query = "select analysis, summary from analyses order by id"
    recorded = select_rows(database, query)
    assert [analysis for analysis, _ in recorded] == ["regress", "drift", "graph"]
    for analysis, summary in recorded:
        assert cli(analysis).out == summary + "\n"
    assert select_rows(database, query) == recorded


def test_failed_panel_does_not_abort_other_analyses(database):
    add_panel(database, "a few", works=2)
    percentages = []
    with reading(database) as data:
        results = analyse_all(data, progress=lambda completed, total: percentages.append(completed))
    assert list(results.sales) == ["imported"]
    assert results.drift is None
    ((title, reason),) = results.not_run
    assert "a few" in title
    assert reason.startswith("Too little data")
    assert results.sales["imported"].summary() in results.summary()
    assert f"{title} (not run)\n* Too little data" in results.summary()
    assert percentages == sorted(percentages)
    assert percentages[-1] == 100


def test_empty_results_summary_reports_no_data():
    assert Results().summary().startswith("There is no data")
