"""`rankdrift schedule`."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

SPECIAL_CHARACTER_NAME = "my 100% 'study' \"x\" $HOME `id` a\\%b; 本"


@pytest.fixture
def study_directory(cli, tmp_path, monkeypatch):
    study_directory = tmp_path / SPECIAL_CHARACTER_NAME
    study_directory.mkdir()
    (study_directory / "study.toml").write_text('[search]\nsource = "serper"\n')
    monkeypatch.chdir(study_directory)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("SERPER_API_KEY", "key-in-the-shell")
    return study_directory


def unescape_cron_command(command):
    """Apply cron's parsing: a backslash escapes a character, and an unescaped % ends `command`."""
    before_percent = re.match(r"(?:\\.|[^%])*", command)[0]
    return re.sub(
        r"\\(.)", lambda match: match[1] if match[1] in "%\\" else match[0], before_percent
    )


def test_cron_line_runs_with_special_characters_in_paths(
    cli, study_directory, tmp_path, monkeypatch
):
    echo = tmp_path / "echo"
    echo.write_text('#!/bin/sh\nprintf "%s\\n" "$PWD" "$SERPER_API_KEY" "$@"\n')
    echo.chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(echo))
    keys = tmp_path / ".config" / "rankdrift" / "keys"
    keys.parent.mkdir(parents=True)
    keys.write_text("SERPER_API_KEY=key-in-the-file\n")

    result = cli("schedule", "--at", "04:05", "--shard", "2/3")
    assert "key-in" not in result.out + result.err
    assert [path.name for path in study_directory.iterdir()] == ["study.toml"]
    *time_fields, command = result.out.removesuffix("\n").split(" ", 5)
    assert time_fields == ["5", "4", "*", "*", "*"]
    subprocess.run(
        ["/bin/sh", "-c", unescape_cron_command(command)], cwd=tmp_path, env={}, check=True
    )
    assert (study_directory / "rankdrift.db.log").read_text().splitlines() == [
        *(str(study_directory), "key-in-the-file", "-P", "-m", "rankdrift", "run"),
        *(
            str(study_directory / "study.toml"),
            "--db",
            str(study_directory / "rankdrift.db"),
            "--shard",
            "2/3",
        ),
    ]


def test_systemd_units_escape_specifiers_and_variables(cli, study_directory):
    units = cli("schedule", "--systemd", "--at", "04:05").out
    assert r"""my 100%% 'study' \"x\" $$HOME `id` a\\%%b; 本/study.toml" "--db" """ in units
    assert "OnCalendar=*-*-* 04:05:00\nPersistent=true" in units
    assert "key-in" not in units


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is not installed")
def test_systemd_analyze_accepts_units(cli, study_directory, tmp_path):
    _, *parts = re.split(r"# ~/.config/systemd/user/(.*)\n", cli("schedule", "--systemd").out)
    files = [tmp_path / name for name in parts[::2]]
    for file, text in zip(files, parts[1::2], strict=True):
        file.write_text(text)
    process = subprocess.run(["systemd-analyze", "verify", *files], capture_output=True, text=True)
    assert (len(files), process.returncode, process.stderr) == (2, 0, "")


def test_invalid_study_or_database_path_is_rejected(cli, study_directory):
    assert "no study file" in cli("schedule", "other.toml").err
    assert "no directory" in cli("schedule", "--db", Path("missing", "a.db")).err
    assert "control character" in cli("schedule", "--db", "a\nb.db").err


def test_scheduled_run_keeps_settings_but_not_passwords(cli, study_directory, monkeypatch):
    script = study_directory.parent / "print-browser"
    script.write_text('#!/bin/sh\nprintf %s "$RANKDRIFT_BROWSER"\n')
    script.chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(script))
    monkeypatch.setenv("RANKDRIFT_BROWSER", SPECIAL_CHARACTER_NAME)
    monkeypatch.setenv("SSL_CERT_FILE", '/ca "1" 100%.pem')
    monkeypatch.setenv("https_proxy", "http://user:hunter2@127.0.0.1:1")
    cron, systemd = cli("schedule"), cli("schedule", "--systemd")
    command = unescape_cron_command(cron.out.split(" ", 5)[5])
    subprocess.run(["/bin/sh", "-c", command], env={}, check=True)
    assert Path("rankdrift.db.log").read_text() == SPECIAL_CHARACTER_NAME
    assert r'Environment="SSL_CERT_FILE=/ca \"1\" 100%%.pem"' in systemd.out
    assert "hunter2" not in cron.out + cron.err + systemd.out
    assert "https_proxy=..." in cron.err
