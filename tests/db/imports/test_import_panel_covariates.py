from rankdrift.db.frames import PANEL_COLUMNS, read_panel
from rankdrift.db.reading import reading
from support.table_samples import select_rows, write_lines

HEADER = "work,week,sales,views"
COVARIATES_QUERY = "select week, name, value from panel_covariates order by 1, 2"


def test_further_columns_are_kept_as_numbers_or_text(cli):
    lines = [
        'A,1,10,100,"$1,200",Drama,x',
        "A,2,5,80,N/A,,y",
        "B,1,3,50,7.5,3D,z",
        ",,,,,footnote,",
    ]
    write_lines("p.csv", f"{HEADER},Budget (USD),ジャンル,sales_state", *lines)
    result = cli("import", "panel", "p.csv")
    assert "Budget (USD) (numeric), ジャンル (text)" in result.err
    assert "not used: sales_state." in result.err
    with reading("rankdrift.db") as data:
        panel = read_panel(data)
        assert set(data.read_frame("select * from panel")) == set(PANEL_COLUMNS)
    assert panel["Budget (USD)"].dtype == float
    assert panel["Budget (USD)"].fillna(-1).tolist() == [1200, -1, 7.5]
    assert panel["ジャンル"].fillna("").tolist() == ["Drama", "", "3D"]
    assert "Nothing changed" in cli("import", "panel", "p.csv").out


def test_later_import_adds_and_replaces_covariates(cli):
    cli("import", "panel", write_lines("a.csv", f"{HEADER},screens,genre", "A,1,1,1,10,x"))
    write_lines("b.csv", f"{HEADER},screens,budget", "A,1,1,1,20,5")
    assert "screens replaced 1 value" in cli("import", "panel", "b.csv").err
    assert select_rows(COVARIATES_QUERY) == [
        (1, "budget", 5),
        (1, "genre", "x"),
        (1, "screens", 20),
    ]
    cli("import", "undo")
    assert select_rows(COVARIATES_QUERY) == [(1, "genre", "x"), (1, "screens", 10)]


def test_covariates_follow_renumbered_weeks(cli):
    cli("import", "panel", write_lines("a.csv", f"{HEADER},screens", "A,2017-10-16,1,1,30"))
    cli("import", "panel", write_lines("b.csv", f"{HEADER},screens", "A,2017-10-02,1,1,10"))
    assert select_rows(COVARIATES_QUERY) == [(1, "screens", 10), (3, "screens", 30)]
    assert "Nothing changed" in cli("import", "panel", "a.csv").out
    cli("import", "undo")
    assert select_rows(COVARIATES_QUERY) == [(1, "screens", 30)]


def test_covariate_is_unknown_where_duplicate_rows_disagree(cli):
    write_lines("p.csv", f"{HEADER},screens", "A,1,1,1,10", "A,1,1,1,20", "A,2,1,1,30")
    assert cli("import", "panel", "p.csv").status == 0
    assert select_rows(COVARIATES_QUERY) == [(2, "screens", 30)]
