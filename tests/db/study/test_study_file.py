from datetime import date

import pytest

from rankdrift.db.study.file import SourceNames, load_study
from rankdrift.errors import InputError

VALID_STUDY = """contact = "me@example.org"
language = "ja"
[search]
source = "none"
[[works]]
title = "星降る図書館の物語"
start = 2017-10-06
[[works]]
title = "真夜中の探偵団"
start = 2018-01-05
"""


@pytest.fixture
def load_text(tmp_path):
    def load_text(text, encoding="utf-8"):
        (tmp_path / "study.toml").write_bytes(text.encode(encoding))
        return load_study(tmp_path / "study.toml")

    return load_text


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp932"])
def test_load_accepts_common_encodings_and_crlf(load_text, encoding):
    assert load_text(VALID_STUDY.replace("\n", "\r\n"), encoding) == load_text(VALID_STUDY)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("2017-10-06", '"2017/10/6"'),
        ("2017-10-06", '"2017年10月6日"'),
        ("2017-10-06", '"２０１７－１０－０６"'),
        ("2017-10-06", "2017-10-06T23:30:00+09:00"),
        ("2017-10-06", "20171006"),
        ('language = "ja"', 'Language = "JA"'),
        ("[search]", "[Search]"),
    ],
)
def test_load_accepts_date_and_case_variants(load_text, old, new):
    study = load_text(VALID_STUDY.replace(old, new))
    assert study == load_text(VALID_STUDY) and study.works[0].start == date(2017, 10, 6)


@pytest.mark.parametrize(
    ("old", "new", "expected_message"),
    [
        ("2018-01-05", '"01/05/2018"', "line 10: works.start: '01/05/2018' is not a date"),
        ("2018-01-05", '"2018-02-31"', "line 10: works.start: day"),
        ("2018-01-05", "2018/01/05", "line 10: start = 2018/01/05"),
        ("start = 2018-01-05", "", "line 8: works.start: this key is required"),
        ("language", "langauge", "line 2: langauge: unknown key; did you mean language"),
        ('"ja"', '"Japanese"', "line 2: language:"),
        ('"none"', '"bing"', "line 4: search.source:"),
        ("[search]", '[chart]\nsource = "orikon"\n[search]', 'line 4: chart.source: expected "or'),
        (
            "[search]",
            '[endpoints]\ngogle = "http://127.0.0.1"\n[search]',
            "line 4: endpoints.gogle: unknown key; did you mean google",
        ),
        ('source = "none"', "", "line 3: search.source: choose how to search"),
        ('"none"', '"none"\nweeks = 4', "line 5: search.weeks: this key belongs at the top"),
        ('"none"', '"none"\ndepth = 0', "line 5: search.depth:"),
        ('"none"', '"none"\ndepth = true', "line 5: search.depth:"),
        (
            "真夜中の探偵団",
            "星降る図書館の物語",
            "works: the title '星降る図書館の物語' is listed 2 times",
        ),
        ("2018-01-05", '2018-01-05\nisbn = "9.78E+12"', "line 11: works.isbn: '9.78E+12'"),
        ("me@example.org", r"me@example.org\nX: 1", "line 1: contact:"),
        ("[search]", '[chart]\nsource = "table"\n[search]', "line 3: chart: source"),
        ("[search]", '[endpoints]\noricon = "file:///x"\n[search]', "line 4: endpoints.oricon"),
    ],
)
def test_error_message_includes_key_and_line(load_text, old, new, expected_message):
    with pytest.raises(InputError) as error:
        load_text(VALID_STUDY.replace(old, new))
    assert expected_message in str(error.value)


def test_source_names_extend_the_valid_sources_and_endpoints(tmp_path):
    path, source_names = tmp_path / "study.toml", SourceNames(search=["new"], endpoints=["new"])
    template = '[search]\nsource = "new"\n[endpoints]\nnew = "{}"'
    path.write_text(template.format("http://127.0.0.1:1/"))
    study = load_study(path, source_names)
    assert study.search.source == "new"
    assert study.endpoints.get_origin("new", "https://new.example") == "http://127.0.0.1:1"
    assert study.endpoints.get_origin("other", "https://other.example") == "https://other.example"

    path.write_text(template.format("file:///x"))
    with pytest.raises(InputError, match=r"line 4: endpoints\.new"):
        load_study(path, source_names)


def test_init_template_is_valid_after_selecting_a_source(cli, tmp_path, load_text):
    assert "disallow automated queries" in cli("init").out
    assert "choose how to search" in cli("crawl").err
    assert cli("init").status == 2

    lines = (tmp_path / "study.toml").read_text(encoding="utf-8").split("\n")
    first_work_index = lines.index("# [[works]]")
    edited_lines = [
        line.removeprefix("# ")
        if '"none"' in line or (index >= first_work_index and ("=" in line or "[[" in line))
        else line
        for index, line in enumerate(lines)
    ]
    study = load_text("\n".join(edited_lines))
    assert len(study.works) == len(study.queries) == 1
