"""Execution of the manual's code blocks. docs/writing-docs.md describes the rules."""

import configparser
import json
import os
import re
import shlex
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from datasette.cli import serve
from typer.main import get_command

from rankdrift.cli import build_app, main
from support.example_files import write_study
from support.paths import ROOT

# Programs whose arguments are only tokenized, since their parsers cannot be imported.
EXTERNAL_PROGRAMS = ("bash", "curl", "pytest", "uv")


def split_commands(text):
    """Return the argument list of each command in the shell block `text`."""
    lines = text.replace("\\\n", " ").splitlines()
    return [words for line in lines if (words := shlex.split(line, comments=True))]


def parse_command(words):
    """Check the argument list `words` without running it."""
    while re.match(r"[A-Z_]+=", words[0]):
        words = words[1:]
    match words:
        case ["rankdrift", *arguments]:
            command = get_command(build_app(arguments))
            while hasattr(command, "commands"):
                command = command.commands[arguments.pop(0)]
            command.make_context("rankdrift", arguments)
        case ["datasette", *arguments]:
            serve.make_context("datasette", arguments)
        case ["python3", "start.py", task]:
            assert f"python3 start.py {task} " in (ROOT / "start.py").read_text(encoding="utf-8")
        case ["python", script, *_]:
            assert (ROOT / script).is_file(), script
        case [program, *_]:
            assert program in EXTERNAL_PROGRAMS, words


def run_program(words):
    """Run a `rankdrift` or `scrapy` command in the current directory, and require status 0."""
    assert words[0] in ("rankdrift", "scrapy"), f"{words} needs the directive parse-only"
    # A process can start Twisted's reactor only once, so each crawl needs a subprocess.
    is_crawl = words[1] in ("run", "crawl") or "--resolve-links" in words
    if is_crawl and "--dry-run" not in words:
        process = subprocess.run(
            [sys.executable, "-m", *words],
            env={**os.environ, "SCRAPY_SETTINGS_MODULE": "rankdrift.crawler.settings"},
            capture_output=True,
            encoding="utf-8",
            timeout=300,
        )
        assert process.returncode == 0 and "Traceback" not in process.stderr, process.stderr
    else:
        with pytest.raises(SystemExit) as exit_info:
            main(words[1:])
        assert exit_info.value.code == 0, words


class ExampleRunner:
    """Runs one page's blocks in the current directory, against the mock sites at `origin`."""

    def __init__(self, origin, monkeypatch):
        self.origin = origin
        self.monkeypatch = monkeypatch
        self.namespace = {}

    def run_block(self, block):
        match block.directive, block.language:
            case "parse-only", "sh":
                assert block.argument, "parse-only requires a reason"
                for words in split_commands(block.text):
                    parse_command(words)
            case "new-study", "sh":
                for path in (Path("study.toml"), *Path().glob("rankdrift.db*")):
                    path.unlink()
                self.run_commands(block.text)
            case "", "sh":
                self.run_commands(block.text)
            case "" | "file", "toml":
                study_path = Path(block.argument or "fragment.toml")
                write_study(study_path, block.text, self.origin)
                run_program(["rankdrift", "crawl", str(study_path), "--dry-run", "--db", "new.db"])
            case "file", _:
                Path(block.argument).write_text(block.text, encoding="utf-8")
            case "excerpt", "csv":
                files = (path.read_text(encoding="utf-8") for path in Path().glob("*.csv"))
                assert block.text.splitlines()[0] in [text.splitlines()[0] for text in files]
            case "", "python":
                exec(block.text, self.namespace)
            case "", "sql":
                with closing(sqlite3.connect("rankdrift.db")) as connection:
                    connection.execute(block.text).fetchall()
            case "", "json":
                json.loads(block.text)
            case "", "ini":
                configparser.ConfigParser().read_string(block.text)
            case _:
                assert (block.directive, block.language) == ("", "text"), f"Untested: {block}"

    def run_commands(self, text):
        for words in split_commands(text):
            if words[0] == "export":
                self.monkeypatch.setenv(*words[1].split("=", 1))
                continue
            run_program(words)
            if words[1] == "init":
                # The template has no endpoints, so a crawl of it would reach the real sites.
                write_study(Path("study.toml"), "", self.origin)
