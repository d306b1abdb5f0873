"""Other trackers' exports, from `import ranks` to `drift`. The rows are invented."""

import json
from pathlib import Path

import pytest

from support.table_samples import select_rows, write_lines

URL = "https://example.org/lamp"
SERPBEAR = "ID,Keyword,Position,URL,Country,State,City,Device,Updated,Added,Tags"
SERPOSCOPE = "date,rank,url,target,keyword,device,tld,datacenter,local,custom"
ADDED = "2026-01-01T10:00:00.000Z"


def import_file(cli, path, *options):
    result = cli("import", "ranks", path, *options)
    assert result.status == 0, result.err
    return result


def read_drift(cli, target="example.org"):
    return json.loads(cli("drift", "--target", target, "--json").out)


def read_positions(cli, target="example.org"):
    """Return each point's position or state, by query and location."""
    return {
        (series["query"], series["location"]): [
            point["state"] if point["rank"] is None else point["rank"] + 1
            for point in series["points"]
        ]
        for series in read_drift(cli, target)["series"]
    }


CITIES = {("plumber", "Northtown"): [2], ("plumber", "Southtown"): [31]}


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("serpbear-cities", CITIES),
        ("serposcope-cities", CITIES),
        ("serpbear-tags", {("desk lamp", ""): [4]}),
        ("serposcope-unranked", {("desk lamp", ""): [4, "absent"]}),
        ("own-site", {("desk lamp", ""): [4, "absent"]}),
        ("semrush", {("desk lamp", ""): [14]}),
    ],
)
def test_shared_cases(cli, shared_data, name, expected):
    import_file(cli, shared_data.parent / "cases" / "trackers" / f"{name}.csv")
    assert read_positions(cli) == expected


@pytest.mark.parametrize(("cell", "depth"), [(">100", 100), ("Not in top 20", 20), ("圏外", 10)])
def test_unranked_row_is_an_exit_of_only_the_own_site(cli, cell, depth):
    lines = [f"2026-10-01,q,4,{URL}", f"2026-10-02,q,{cell},", "2026-10-03,q,,"]
    import_file(cli, write_lines("r.csv", "date,query,position,url", *lines))
    assert read_positions(cli) == {("q", ""): [4, "absent", "unknown"]}
    assert read_positions(cli, "example.org/other") == {("q", ""): ["unknown", "absent", "unknown"]}
    assert read_positions(cli, "example.com") == {("q", ""): ["unknown"] * 3}
    assert [(row["event"], row["depth"]) for row in read_drift(cli)["crossings"]] == [
        ("exit", depth)
    ]
    assert select_rows("select site, depth from site_absences") == [("example.org", depth)]


@pytest.mark.parametrize(
    ("hosts", "expected"),
    [
        (("a.example.co.uk", "b.example.co.uk"), [("example.co.uk",)]),
        (("a.co.uk", "b.co.uk"), []),
        (("a.github.io", "b.github.io"), []),
    ],
)
def test_own_site_is_never_a_public_suffix(cli, hosts, expected):
    lines = [f"2026-10-01,{host},4,https://{host}/" for host in hosts]
    import_file(cli, write_lines("r.csv", "date,query,position,url", *lines, "2026-10-01,q,>10,"))
    assert select_rows("select site from site_absences") == expected


def test_options_supply_date_location_and_site(cli):
    path = write_lines("r.csv", "query,position,url", "q,>100,")
    result = cli("import", "ranks", path)
    assert result.status == 2 and "--date" in result.err
    for day in ("2026-10-01", "2026-10-02"):
        import_file(cli, path, "--date", day, "--location", "Kyoto", "--target", "wikipedia.org")
    assert read_positions(cli, "wikipedia.org") == {("q", "Kyoto"): ["absent"] * 2}
    assert select_rows("select state from wikipedia_ranks") == [("absent",)] * 2


def test_serpbear_cells_may_contain_commas_and_quotes(cli):
    settings = f"mobile, 2026-10-01T00:00:10.000Z, {ADDED}"
    lines = [
        f'1, "lamp" paris, tx, 2, {URL},x, United States, Texas, Paris, {settings}, a,b,c',
        f"2, lamp, -, -, Korea, Republic of, -, -, {settings}, ",
        f"3, new, -, -, Japan, -, -, desktop, {ADDED}, {ADDED}, ",
    ]
    import_file(cli, write_lines("r.csv", SERPBEAR, *lines))
    assert read_positions(cli) == {
        ('"lamp" paris, tx', "Paris, Texas"): [2],
        ("lamp", ""): ["absent"],
        ("new", ""): ["unknown"],
    }
    assert select_rows("select country, source from searches order by 1") == [
        (country, "serpbear") for country in ("jp", "kr", "us")
    ]


def test_file_name_identifies_a_site_without_ranks(cli):
    line = f"1,lamp,-,-,Japan,-,-,desktop,2026-10-01T00:00:10.000Z,{ADDED},"
    import_file(cli, write_lines("example.org-keywords_serp.csv", SERPBEAR, line))
    assert read_positions(cli) == {("lamp", ""): ["absent"]}


def test_serposcope_targets_are_separate(cli):
    lines = [
        f"2026-10-01,4,{URL},My shop,q,M,co.uk,,,",
        "2026-10-01,32767,null,rival.com,q,M,co.uk,,,",
        "2026-10-02,32767,null,My shop,q,M,co.uk,,,",
        "2026-10-02,,,rival.com,q,M,co.uk,,,",
    ]
    import_file(cli, write_lines("r.csv", SERPOSCOPE, *lines))
    assert read_positions(cli) == {("q", ""): [4, "absent"]}
    assert read_positions(cli, "rival.com") == {("q", ""): ["absent", "unknown"]}
    assert select_rows("select distinct country, device from searches") == [("gb", "mobile")]


def test_semrush_positions_are_never_a_complete_list(cli):
    path = write_lines(
        "example.org-organic.Positions-uk-20261001-2026-10-02T08_00_00Z.csv",
        "Keyword,Position,Search Volume,URL,Keyword Difficulty,Position Type",
        f"q,1,10,{URL},5,Organic",
        "q,1,10,https://example.org/sitelink,5,Organic",
        "q,2,10,https://blog.example.org/,5,Organic",
        f"other,1,10,{URL},5,AI overview",
    )
    assert "1 position in features (ai overview)" in import_file(cli, path).err
    assert read_positions(cli) == {("q", ""): [1]}
    assert select_rows("select observed_at, country, miss_state from searches") == [
        ("2026-10-01T00:00:00Z", "gb", "unknown")
    ]


def test_semrush_position_tracking_has_a_column_per_date(cli):
    stems = [f"*.example.org/*_2026100{day}" for day in (1, 2, 3)]
    headers = [stem + suffix for stem in stems for suffix in ("", "_type", "_landing")]
    path = write_lines(
        "r.csv",
        *("-----", "ID: 1", "Report type: position_tracking_rankings_overview", "-----"),
        ",".join(["Keyword", *headers, "*.example.org/*_difference", "Tags", "Search Volume"]),
        f"q,7,organic,{URL},1,local pack,{URL},-,,,0,,n/a",
    )
    import_file(cli, path)
    assert read_positions(cli) == {("q", ""): [7, "absent"]}


def test_ahrefs_comparison_in_utf_16(cli):
    days = ["2026-09-01 10:00:00", "2026-10-01 10:00:00"]
    rows = [
        [
            *("Keyword", "Country", "Location", "Previous position", "Current position"),
            *("Previous URL", "Current position kind", "Current URL"),
            *("Previous date", "Current date"),
        ],
        ["moved", "US", "United States", "9", "3", URL, "Organic", URL, *days],
        ["lost", "US", "United States", "5", "", URL, "", "", *days],
        ["feature", "US", "United States", "", "1", "", "Image pack", URL, "", days[1]],
    ]
    text = "".join("\t".join(f'"{cell}"' for cell in row) + "\n" for row in rows)
    Path("r.csv").write_text(text, encoding="utf-16")
    import_file(cli, "r.csv")
    assert read_positions(cli) == {("moved", ""): [9, 3], ("lost", ""): [5, "absent"]}


def test_legacy_ahrefs_export(cli):
    header = "#,Keyword,Position,Position History,Volume,URL,Last Update,Page URL inside"
    lines = [f"1,q,3,8,10,{URL},2019-09-25,", f"2,q,1,1,10,{URL},2019-09-25,Image pack"]
    import_file(cli, write_lines("r.csv", header, *lines))
    assert read_positions(cli) == {("q", ""): [3]}


def test_advertools_page_metadata_is_not_read_as_settings(cli):
    header = "gl,searchTerms,rank,title,link,queryTime,date,url,position,language"
    lines = [
        f"us,q,{rank}.0,T,https://{rank}.example/,2018-12-16 11:26:30.485612+00:00,x,y,z,fr"
        for rank in (1, 2)
    ]
    import_file(cli, write_lines("r.csv", header, *lines))
    assert read_positions(cli, "2.example") == {("q", ""): [2]}
    assert select_rows("select language, country, miss_state from searches") == [
        ("", "us", "absent")
    ]
