from rankdrift.presentation.text import format_table


def test_japanese_prints_under_ascii_locale(project):
    (project.directory / "works.csv").write_text(
        "title,start\n星の本,2020-01-08\n", encoding="utf-8"
    )
    env = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    project.run_command("import", "works", "works.csv", env=env)
    assert "星の本" in project.run_command("status", env=env).stdout


def test_control_characters_are_replaced(cli):
    assert cli("query", "a\x1b[2Jb\x9b").out == "a\ufffd[2Jb\ufffd\n"


def test_table_aligns_wide_characters():
    table = format_table(["work", "n"], [("星の本", 5), ("a\nb", None), ("c", 100)], "lr")
    assert table.split("\n") == ["work      n", "------  ---", "星の本    5", "a b", "c       100"]
