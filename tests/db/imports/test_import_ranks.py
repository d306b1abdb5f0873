import pandas as pd
import pytest

from support.table_samples import assert_input_error, select_rows, write_lines

HEADER = "date,query,position,url"
WIKIPEDIA_URL = "https://ja.m.wikipedia.org/wiki/%E6%97%85"
STATES_QUERY = "select state, rank from wikipedia_ranks order by observed_at"


def format_search_rows(day, *hits):
    return [f"2024-01-{day:02},q,{position},{url}" for position, url in hits]


def test_real_flight_ranks_round_trip(cli, shared_data):
    path = shared_data / "drift" / "flights.csv"
    assert cli("import", "ranks", path).status == 0
    rows = select_rows(
        "select substr(observed_at, 1, 10), query, country, rank + 1, url from search_results"
    )
    assert sorted(rows) == sorted(pd.read_csv(path).to_records(index=False).tolist())
    assert select_rows("select distinct miss_state, source from searches") == [("absent", "import")]


def test_all_result_fields_are_stored(cli):
    write_lines(
        "r.csv", f"{HEADER},title,snippet,country", f"2024/1/2,q,3,{WIKIPEDIA_URL},旅,Five.,JP"
    )
    cli("import", "ranks", "r.csv", "--source", "tool", "--device", "Mobile", "--country", "us")
    columns = "observed_at, rank, host, article, snippet_chars, language, country, device, source"
    assert select_rows(f"select {columns} from search_results") == [
        ("2024-01-02T00:00:00Z", 2, "ja.wikipedia.org", "旅", 5, "", "jp", "mobile", "tool")
    ]


@pytest.mark.parametrize(
    ("input_time", "expected_time"),
    [
        ("12:00:00+09:00", "03:00:00"),
        ("01:00:00+09:00", "00:00:00"),
        ("23:00:00-08:00", "23:59:59"),
    ],
)
def test_utc_conversion_preserves_the_stated_date(cli, input_time, expected_time):
    cli("import", "ranks", write_lines("r.csv", HEADER, f"2024-01-02T{input_time},q,1,a.org"))
    assert select_rows("select observed_at from searches") == [(f"2024-01-02T{expected_time}Z",)]


def test_absent_state_requires_a_complete_list(cli):
    lines = [
        *format_search_rows(1, (2, WIKIPEDIA_URL), (1, "a.org")),
        *format_search_rows(2, (1, "a.org"), (2, "b.org")),
        *format_search_rows(3, (1, "a.org"), (3, "b.org")),
    ]
    assert (
        "1 of the 3 searches"
        in cli("import", "ranks", write_lines("r.csv", HEADER, *lines[::-1])).err
    )
    assert select_rows(STATES_QUERY) == [("ranked", 1), ("absent", None), ("unknown", None)]


def test_single_site_export_leaves_other_targets_unknown(cli):
    lines = [
        *format_search_rows(1, (1, "a.org/x"), (2, "www.a.org/y")),
        *format_search_rows(2, (1, "a.org")),
        *format_search_rows(3, (">100", "")),
    ]
    cli("import", "ranks", write_lines("r.csv", HEADER, *lines))
    assert select_rows(STATES_QUERY) == [("unknown", None)] * 3


def test_file_without_positions_yields_unknown_state(cli):
    assert (
        cli(
            "import", "ranks", write_lines("r.csv", HEADER, *format_search_rows(1, ("圏外", "")))
        ).status
        == 0
    )
    assert select_rows(STATES_QUERY) == [("unknown", None)]


def test_duplicates_are_ignored_and_conflicts_require_replace(cli):
    first, swapped = (
        format_search_rows(1, (1, WIKIPEDIA_URL), (2, "a.org")),
        format_search_rows(1, (2, WIKIPEDIA_URL), (1, "a.org")),
    )
    cli("import", "ranks", write_lines("a.csv", HEADER, *first, *first))
    assert cli("import", "ranks", write_lines("b.csv", HEADER, *first)).status == 0
    assert "Nothing changed" in cli("import", "ranks", "a.csv").out
    assert len(select_rows("select * from imports")) == 2
    assert_input_error(
        cli("import", "ranks", write_lines("c.csv", HEADER, *swapped)), "(b.csv)", "--replace"
    )
    cli("import", "ranks", "c.csv", "--replace")
    assert select_rows(STATES_QUERY) == [("ranked", 1)]
    assert_input_error(cli("import", "ranks", "a.csv"), "(c.csv)")
    cli("import", "undo")
    assert select_rows(STATES_QUERY) == [("ranked", 0)]


@pytest.mark.parametrize(
    ("hits", "phrase"),
    [
        ([(0, "a.org")], "row 2, column position"),
        ([(1, "")], "row 2, column url: it is empty"),
        ([(1, "Some title")], "not a URL"),
        ([(1, "a.org"), (1, "b.org")], "row 3, column url: row 2 has another URL"),
    ],
)
def test_invalid_row_error_states_the_cause(cli, hits, phrase):
    assert_input_error(
        cli("import", "ranks", write_lines("r.csv", HEADER, *format_search_rows(1, *hits))), phrase
    )


def test_search_rows_are_grouped_across_chunks(cli):
    lines = [
        f"2024-01-01,q{query},{position},https://site{position}.org/{'x' * 200}{query}"
        for position in range(1, 11)
        for query in range(3000)
    ]
    cli("import", "ranks", write_lines("r.csv", HEADER, *lines))
    assert select_rows("select depth, miss_state, count(*) from searches group by 1, 2") == [
        (10, "absent", 3000)
    ]
    matching = "url = 'https://site' || (rank + 1) || '.org/' || '{}' || substr(query, 2)"
    assert select_rows(f"select sum({matching.format('x' * 200)}) from search_results") == [
        (30_000,)
    ]
