"""`import search-console` and the view `search_performance`."""

import csv
import gzip
import json
import sqlite3
import zipfile
from contextlib import closing
from datetime import date
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rankdrift.db.search_console.periods import parse_period

IMPORT = ("import", "search-console")
SITE = ("--site", "sc-domain:example.org")
METRICS = "Clicks,Impressions,CTR,Position\n"
EXPORT = {
    "Queries": f"Top queries,{METRICS}desk lamp,5,40,12.5%,3.25\n2026,0,10,0%,11\n",
    "Pages": f"Top pages,{METRICS}https://example.org/lamp,6,60,10%,4.5\n",
    "Devices": f"Device,{METRICS}Mobile,6,60,10%,4.5\n",
    "Search appearance": f"Search Appearance,{METRICS}",
    "Chart": f"Date,{METRICS}2026-10-01,6,60,10%,4.5\n2026-10-02,0,0,,\n2026-10-03,,,,\n",
    "Filters": "Filter,Value\nSearch type,Web\nDate,Last 7 days\n",
}
BULK_HEADER = "data_date,site_url,query,search_type,impressions,clicks,sum_top_position\n"


def select_rows(columns, condition="true"):
    with closing(sqlite3.connect("rankdrift.db")) as connection:
        query = f"select {columns} from search_performance where {condition}"
        return sorted(connection.execute(query), key=repr)


def import_text(cli, text, *options, name="rows.csv", status=0):
    Path(name).write_text(text, encoding="utf-8")
    result = cli(*IMPORT, name, *options)
    assert result.status == status, result.err
    return result


def write_export(form):
    Path("export").mkdir()
    workbook = openpyxl.Workbook()
    with zipfile.ZipFile("export.zip", "w") as archive:
        archive.writestr("__MACOSX/._Queries.csv", b"\0\5")
        for name, text in EXPORT.items():
            Path("export", f"{name}.csv").write_text(text)
            archive.writestr(f"{name}.csv", text)
            sheet = workbook.create_sheet(name)
            for row in csv.reader(text.splitlines()):
                sheet.append(
                    [
                        float(cell)
                        if cell[:1].isdigit() and cell.replace(".", "").isdigit()
                        else cell
                        for cell in row
                    ]
                )
    workbook.save("export.xlsx")
    return sorted(Path("export").iterdir()) if form == "files" else [form]


@pytest.mark.parametrize("form", ["export.zip", "export", "export.xlsx", "files"])
def test_export_keeps_totals_apart_from_days(cli, form):
    paths = write_export(form)
    result = cli(*IMPORT, *paths, "--date", "2026-10-04")
    assert result.status == 0, result.err
    assert select_rows("site, query, date, first_date, clicks, position", "query is not null") == [
        ("example.org", "2026", None, "2026-10-01", 0, 11),
        ("example.org", "desk lamp", None, "2026-10-01", 5, 3.25),
    ]
    assert select_rows("date, impressions, position", "date is not null") == [
        ("2026-10-01", 60, 4.5),
        ("2026-10-02", 0, None),
    ]
    assert select_rows("device, clicks", "dimensions = 'device'") == [("mobile", 6)]
    assert "already imported" in cli(*IMPORT, *paths, "--date", "2026-10-04").out
    assert cli(*IMPORT, "export.zip", *SITE).status == 0
    assert len(select_rows("*")) == 6


def test_site_and_date_options(cli):
    text = "上位のクエリ,クリック数,表示回数,CTR,掲載順位\nランプ,8,29,27.59%,4.31"
    assert "--site" in import_text(cli, text, status=2).err
    assert "--site" in import_text(cli, text, "--site", "my site", status=2).err
    assert "--date" in import_text(cli, text, *SITE, "--date", "October", status=2).err
    import_text(cli, text, *SITE, "--date", "2026-10-01")
    import_text(cli, text, *SITE, "--date", "2026-10-01..2026-10-31")
    import_text(cli, text, name="https___example.org_-Performance-on-Search-2026-11-01.csv")
    assert select_rows("site, date, last_date, clicks") == [
        ("https://example.org/", None, None, 8),
        ("sc-domain:example.org", "2026-10-01", "2026-10-01", 8),
        ("sc-domain:example.org", None, "2026-10-31", 8),
    ]


def test_filtered_chart_does_not_replace_the_sites_totals(cli):
    import_text(cli, f"Date,{METRICS}2026-10-01,6,60,10%,4.5", *SITE)
    Path("export").mkdir()
    Path("export/Chart.csv").write_text(f"Date,{METRICS}2026-10-01,1,5,20%,2")
    Path("export/Filters.csv").write_text("Filter,Value\nSearch type,Image\nQuery,+lamp")
    assert cli(*IMPORT, "export", *SITE).status == 0
    assert select_rows("search_type, filters, clicks") == [
        ("image", "Query: +lamp", 1),
        ("web", "", 6),
    ]


def test_bulk_export_sums_repeated_keys_across_files(cli):
    row = "2026-10-01,sc-domain:example.org"
    Path("0.csv").write_text(f"{BULK_HEADER}{row},lamp,WEB,10,3,8\n{row},,WEB,4,0,40\n")
    Path("1.csv").write_text(f"{BULK_HEADER}{row},lamp,WEB,10,1,12\n{row},lamp,IMAGE,1,0,6\n")
    assert cli(*IMPORT, "0.csv", "1.csv").status == 0
    assert select_rows("query, search_type, clicks, impressions, position") == [
        ("", "web", 0, 4, 11),
        ("lamp", "image", 0, 1, 7),
        ("lamp", "web", 4, 20, 2),
    ]


def test_later_rows_replace_earlier_ones_until_undone(cli):
    header = "date,query,clicks,impressions,position\n"
    import_text(cli, f"{header}2026-10-01,a,1,9,2\n2026-10-02,a,1,9,2\n2026-10-02,b,7,9,2", *SITE)
    import_text(cli, f"{header}2026-10-02,a,3,9,2\n2026-10-02,a,4,9,2", *SITE)
    assert select_rows("clicks") == [(1,), (4,), (7,)]
    assert cli("import", "undo").status == 0
    assert select_rows("clicks") == [(1,), (1,), (7,)]


def test_saved_response_infers_dimensions(cli):
    keys = ["seo", "MOBILE", "2026-10-01", "nld", "https://example.org/"]
    rows = [{"keys": keys, "clicks": 1.0, "impressions": 8.0, "ctr": 0.125, "position": 1.125}]
    assert "ambiguous" in import_text(cli, json.dumps({"rows": rows}), name="a.json", status=2).err
    keys[0] = "desk lamp"
    document = {"rows": rows, "metadata": {"firstIncompleteDate": "2026-10-01"}}
    import_text(cli, json.dumps(document, indent=2), name="a.json")
    assert select_rows("date, query, country, device, position, is_final") == [
        ("2026-10-01", "desk lamp", "nld", "mobile", 1.125, 0)
    ]


def test_key_lists_in_csv_are_dimensions(cli):
    import_text(cli, ",keys,impressions,position\n0,\"['2026-10-01', 'lamp']\",9,2.125", *SITE)
    assert select_rows("date, query, position") == [("2026-10-01", "lamp", 2.125)]


@pytest.mark.parametrize(
    ("headers", "cells"), [("start_date,end_date", "2026-10-01,2026-10-28"), ("period", "28d")]
)
def test_download_date_is_not_the_day_of_a_total(cli, headers, cells):
    import_text(cli, f"date,query,impressions,{headers}\n2026-10-30,lamp,9,{cells}", *SITE)
    assert select_rows("date, impressions") == [(None, 9)]


def test_comparison_gives_both_periods(cli):
    sides = ("9/1/26 - 9/30/26", "8/1/26 - 8/31/26")
    headers = [f"{side} {name}" for name in ("Clicks", "Impressions", "Position") for side in sides]
    import_text(cli, f"Top queries,{','.join(headers)}\nlamp,5,0,50,0,2.5,0", *SITE)
    assert select_rows("period, date, clicks, position") == [
        ("2026-08-01..2026-08-31", None, 0, None),
        ("2026-09-01..2026-09-30", None, 5, 2.5),
    ]


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("Date", ["2026-10-05", "2026-10-12", "2026-10-19"]),
        ("Date", ["2026-08-01", "2026-09-01", "2026-10-01"]),
        ("Date", ["2026-10-05 - 2026-10-11", "2026-10-12 - 2026-10-18"]),
        ("Date", ["2026-10-05T01:00:00-07:00", "2026-10-05T02:00:00-07:00"]),
        ("Time (UTC+09:00)", ["2026-10-05T01:00:00", "2026-10-05T02:00:00"]),
    ],
)
def test_weeks_months_and_hours_are_not_days(cli, header, cells):
    import_text(cli, f"{header},{METRICS}" + "".join(f"{c},1,9,11%,2\n" for c in cells), *SITE)
    assert select_rows("date, clicks") == [(None, 1)] * len(cells)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("query,rank\na,1", "no column 'impressions'"),
        (EXPORT["Filters"], "no rows"),
        ("date,impressions,position\n2026-10-01,4,0.5", "row 2, column position"),
        ("date,impressions,position\n,4,2", "row 2, column date"),
        ("date,brand,impressions\n2026-10-01,yes,4\n2026-10-01,no,5", "brand"),
        ('{"responseAggregationType": "byProperty"}', "no Search Console rows"),
        ("date,Anfrage,impressions\n2026-10-01,lamp,4\n2026-10-02,desk,5", "'Anfrage'"),
        ("PK truncated", "zip"),
        ("", "empty"),
    ],
)
def test_invalid_file_is_refused(cli, text, expected):
    assert expected in import_text(cli, text, *SITE, status=2).err
    assert not Path("rankdrift.db").exists()


@given(st.lists(st.dates(date(2015, 1, 1), date(2040, 1, 1)), min_size=2, max_size=2).map(sorted))
def test_period_is_correct_or_unknown(days):
    for date_format in ("%Y/%m/%d", "%b %d, %Y", "%Y年%m月%d日"):
        assert list(parse_period("-".join(day.strftime(date_format) for day in days))[1:]) == days
    period = parse_period(" - ".join(f"{day:%d/%m/%y}" for day in days))
    assert list(period[1:]) in (days, [None, None])


def test_real_exports_keep_every_value(cli, shared_data):
    directory = shared_data / "search-console"
    paths = [path for path in directory.rglob("*.csv*") if path.name != "フィルタ.csv"]
    assert len(paths) == 9
    for number, path in enumerate(paths, 1):
        assert cli(*IMPORT, path, "--site", f"site{number}.example").status == 0
        with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as file:
            rows = list(csv.reader(file))[1:]
        expected = [(int(row[-4]), int(row[-3]), float(row[-1])) for row in rows]
        actual = select_rows("clicks, impressions, position", f"import_id = {number}")
        assert actual == sorted(expected, key=repr)
