"""`rankdrift import clickstream`, and the dump reader."""

import gzip
import io
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rankdrift.db.clickstream import dump
from rankdrift.db.reading import reading

NAME = "clickstream-enwiki-2024-10.tsv.gz"
TEXT = (
    'other-search\t"\\"Fast\\"_Eddie"\texternal\t50\n'
    'A\t"Heroes"\tlink\t10\n'
    "other-search\tNaN\texternal\t30\n"
    'B\t"Heroes"\tlink\t12\n'
    'B\t"Heroes"\tother\t13\n'
)
ROWS = [
    ('"Fast" Eddie', "2024-10", 50, None, None),
    ('"Heroes"', "2024-10", None, 22, 13),
    ("NaN", "2024-10", 30, None, None),
]


def select_rows(sql="select * from monthly_referrals order by 1, 2", path="rankdrift.db"):
    with reading(path) as data:
        return data.connection.execute(sql).fetchall()


@pytest.mark.parametrize(
    "content",
    [
        gzip.compress(TEXT.encode()),
        TEXT.rstrip().encode(),
        f"prev\tcurr\ttype\tn\n{TEXT}".replace("\n", "\r\n").encode("utf-8-sig"),
    ],
    ids=["gzip", "plain", "spreadsheet"],
)
def test_import_without_study_keeps_every_article(cli, content, monkeypatch):
    monkeypatch.setattr(dump, "_BLOCK_BYTES", 60)
    Path(NAME).write_bytes(content)
    assert cli("import", "clickstream", NAME).status == 0
    assert "already imported" in cli("import", "clickstream", NAME).out
    assert select_rows() == ROWS


def test_second_file_of_a_month_replaces_counts_until_undone(cli):
    Path(NAME).write_text(TEXT)
    Path("other.tsv").write_text("other-search\tNaN\texternal\t31\n")
    cli("import", "clickstream", NAME)
    assert "not added" in cli("import", "clickstream", "other.tsv", "--month=2024-10").err
    assert select_rows() == [*ROWS[:2], ("NaN", "2024-10", 31, None, None)]
    cli("import", "undo")
    assert select_rows() == ROWS
    assert cli("merge", "rankdrift.db", "--db=merged.db").status == 0
    assert select_rows(path="merged.db") == ROWS


@pytest.mark.parametrize(
    ("name", "content", "options", "expected"),
    [
        (NAME, gzip.compress(TEXT.encode())[:-3], [], "truncated"),
        (NAME, TEXT[:-8].encode(), [], "truncated"),
        (NAME, b"", [], "no lines"),
        (NAME, b"a\tb\tc\t1\n", [], "not a clickstream dump"),
        (NAME, b"a\tb\tlink\t-1\n", [], "not a clickstream dump"),
        ("dump.tsv", TEXT.encode(), [], "--month"),
        ("dump.tsv", TEXT.encode(), ["--month=2024-13"], "Invalid --month"),
        (NAME, TEXT.encode(), ["--month=2024-11"], "contradicts"),
        ("clickstream-jawiki-2024-10.tsv", TEXT.encode(), [], "ja.wikipedia.org"),
    ],
    ids=range(9),
)
def test_invalid_input_stores_nothing(cli, name, content, options, expected):
    Path("enwiki-2024-09.tsv").write_text(TEXT)
    cli("import", "clickstream", "enwiki-2024-09.tsv")
    Path(name).write_bytes(content)
    result = cli("import", "clickstream", name, *options)
    assert result.status == 2 and expected in result.err
    assert select_rows("select count(*) from imports") == [(1,)]


def test_import_with_study_keeps_its_articles_and_adds_later_ones(project, sites, cli):
    first, second = sites.dataset.works[:2]
    name = "clickstream-jawiki-2024-10.tsv"
    titles = (first.article, first.redirect, second.article, "Other")
    Path(name).write_text("".join(f"A\t{title}\tlink\t10\n" for title in titles), "utf-8")
    expected = {}
    for work, count in ((first, 20), (second, 10)):
        expected[work.article] = count
        project.write_study([{"title": title, "start": "2024-10-01"} for title in expected])
        project.run_command("crawl", "--only=wikipedia")
        cli("import", "clickstream", name)
        assert (
            dict(select_rows("select article, link_referrals from monthly_referrals")) == expected
        )


@given(st.text('ab "\\あ', min_size=1, max_size=8))
def test_filter_matches_escaped_titles(title):
    field = title.replace(" ", "_")
    if '"' in field:
        field = '"{}"'.format(field.replace("\\", "\\\\").replace('"', '\\"'))
    stream = io.BytesIO(f"{field}\tZ\tlink\t10\nZ\t{field}\tlink\t11\n".encode())
    lines, line_count = dump.filter_dump(stream, [title])
    assert (dump.sum_referrals(lines), line_count) == ([(title, None, 11, None)], 2)


@pytest.mark.parametrize("name", ["enwiki-excerpt.tsv", "enwiki-2024-10-sample.tsv.gz"])
def test_real_files_give_their_totals(cli, shared_data, name):
    path = shared_data / "clickstream" / name
    assert cli("import", "clickstream", path, "--month=2024-10").status == 0
    content = gzip.decompress(path.read_bytes()) if name.endswith("gz") else path.read_bytes()
    lines = [line.split(b"\t") for line in content.splitlines()]
    rows = select_rows()
    assert len(rows) == len({line[1] for line in lines})
    assert sum(count or 0 for row in rows for count in row[2:]) == sum(int(n) for *_, n in lines)
    assert not any("\\" in row[0] for row in rows)
