"""Every example in the manual and in the docstrings runs, against mock sites on loopback."""

import ast
import doctest
import shutil
import sqlite3
from contextlib import chdir, closing
from importlib import import_module
from pathlib import Path

import pytest

from rankdrift.demo.server import run_server
from support import example_files
from support.example_runner import ExampleRunner, run_program, split_commands
from support.manual import PAGES, CodeBlock, load_generator, parse_code_blocks
from support.paths import ROOT

# These pages modify the source code, so each has its own test.
EXTENSION_GUIDES = ("docs/add-a-source.md", "docs/add-a-model.md")
API_PAGE = "docs/python-api.md"
API_GENERATOR = load_generator("write_python_api")
SETUP_COMMANDS = """
rankdrift import works works.csv
rankdrift import sales october.xlsx --coverage complete
rankdrift import ranks history.csv
rankdrift import clicks events.csv.gz
rankdrift import items items.csv
rankdrift crawl
rankdrift snapshot create paper
"""


def set_environment(monkeypatch, directory):
    monkeypatch.chdir(directory)
    monkeypatch.delenv("RANKDRIFT_DB", raising=False)
    monkeypatch.setenv("SERPAPI_API_KEY", "5ecret0123456789abcdef0123456789")


@pytest.fixture(scope="module")
def origin():
    with run_server(example_files.handle_request) as origin:
        yield origin


@pytest.fixture(scope="module")
def template_directory(origin, tmp_path_factory):
    """The input files and a crawled database, which each test copies."""
    directory = tmp_path_factory.mktemp("examples")
    example_files.write_input_files(directory)
    example_files.write_study(directory / "study.toml", example_files.STUDY, origin)
    with pytest.MonkeyPatch.context() as monkeypatch:
        set_environment(monkeypatch, directory)
        for words in split_commands(SETUP_COMMANDS):
            run_program(words)
    return directory


@pytest.fixture
def runner(template_directory, origin, tmp_path, monkeypatch):
    shutil.copytree(template_directory, tmp_path, dirs_exist_ok=True)
    set_environment(monkeypatch, tmp_path)
    return ExampleRunner(origin, monkeypatch)


@pytest.fixture(scope="module")
def example_namespace(template_directory):
    """The public names, and the variables that the API reference defines for its examples."""
    namespace = API_GENERATOR["load_public_objects"]()
    with chdir(template_directory):
        exec(parse_code_blocks(API_PAGE)[0].text, namespace)
    return namespace


def collect_docstring_examples():
    """Yield a (module name, source) parameter for each function's and class's `Example:`."""
    for package in ("analysis", "crawler", "db", "rankdrift"):
        for path in sorted((ROOT / package).rglob("*.py")):
            source = path.read_text(encoding="utf-8")
            if "Example" not in source:
                continue
            module = ".".join(path.relative_to(ROOT).with_suffix("").parts)
            module = "rankdrift." + module.removeprefix("rankdrift.").removesuffix(".__init__")
            for node in ast.walk(ast.parse(source)):
                if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
                    _, sections = API_GENERATOR["split_docstring"](ast.get_docstring(node) or "")
                    if example := sections.get("Example") or sections.get("Examples"):
                        yield pytest.param(module, example, id=f"{module}.{node.name}")


@pytest.mark.parametrize("page", [page for page in PAGES if page not in EXTENSION_GUIDES])
def test_page_examples_run(page, runner, capsys):
    blocks = parse_code_blocks(page)
    assert blocks, "every page has an example"
    # The API reference's other blocks are copies of the docstrings.
    for block in blocks[:1] if page == API_PAGE else blocks:
        runner.run_block(block)

    if page in ("README.md", "docs/tutorial.md"):
        with closing(sqlite3.connect("rankdrift.db")) as connection:
            counts = connection.execute("select count(sales), count(views) from panel").fetchall()
        assert counts == [(72, 72)]
    if page == "docs/database.md":
        assert "baseline" in capsys.readouterr().out


@pytest.mark.parametrize(("module", "source"), list(collect_docstring_examples()))
def test_docstring_example_runs(module, source, example_namespace, runner):
    namespace = vars(import_module(module)) | example_namespace
    if ">>>" not in source:
        exec(source, namespace)
        return
    test = doctest.DocTestParser().get_doctest(source, namespace, module, None, None)
    for example in test.examples:
        example.want = example.want or "..."  # output is compared only if the example shows it
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    assert doctest.DocTestRunner(optionflags=flags).run(test).failed == 0


def test_tutorial_excerpts_are_importable(cli):
    (sales,) = parse_code_blocks("docs/tutorial.md", "csv")
    works = "title,start\n放課後の図書館,2025-10-06\n灰色の魔術師,2025-10-09\n"
    Path("works.csv").write_text(works, encoding="utf-8")
    Path("sales.csv").write_text(sales.text, encoding="utf-8")
    assert cli("import", "works", "works.csv").status == 0
    assert cli("import", "sales", "sales.csv", "--period", "week").status == 0
    assert [work["weeks_with_sales"] for work in cli("status", "--json").json()["works"]] == [1, 1]


@pytest.mark.parametrize(
    ("block", "message"),
    [
        (CodeBlock("sh", "rankdrift drift --snapshot missing", "", ""), "missing"),
        (CodeBlock("sh", "rankdrift browse --unknown", "parse-only", "(a server)"), "--unknown"),
        (CodeBlock("toml", "unknown_key = 1", "", ""), "fragment.toml"),
        (CodeBlock("", "rankdrift status", "", ""), "Untested"),
    ],
)
def test_runner_rejects_invalid_example(block, message, runner):
    with pytest.raises(Exception, match=message):
        runner.run_block(block)
