"""The manual is complete and current, and its links resolve."""

import inspect
import re
from typing import get_args

import pytest
from pydantic import BaseModel

from rankdrift.db.study.model import Study
from support.manual import CODE_BLOCK, PAGES, load_generator
from support.paths import ROOT


def parse_links(page):
    """Return the (absolute path, anchor) of each relative link in `page`."""
    path = ROOT / page
    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", CODE_BLOCK.sub("", PAGES[page]))
    return [((path.parent / url).resolve() if url else path, anchor) for url, anchor in links]


def parse_anchors(page):
    """Return the anchors that GitHub generates for the headings of `page`."""
    headings = re.findall(r"^#+ (.*)", CODE_BLOCK.sub("", PAGES[page]), re.M)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def list_keys(model, prefix=""):
    """Yield the dotted name of each field of the pydantic `model` and of its nested models."""
    for name, field in model.model_fields.items():
        for annotation in (field.annotation, *get_args(field.annotation)):
            if inspect.isclass(annotation) and issubclass(annotation, BaseModel):
                yield from list_keys(annotation, f"{prefix}{name}.")
                break
        else:
            yield prefix + name


@pytest.mark.parametrize(
    ("page", "generator"),
    [("docs/commands.md", "write_commands"), ("docs/python-api.md", "write_python_api")],
)
def test_generated_reference_is_current(page, generator):
    expected = load_generator(generator)["render_page"]()
    assert PAGES[page] == expected, f"run python docs/{generator}.py"


def test_every_option_has_help_text():
    assert re.findall(r"^\| (`-.*`) \| *[\[|]", PAGES["docs/commands.md"], re.M) == []


def test_only_command_reference_has_option_tables():
    header_row = re.compile(r"^\| (option|`--[\w-]+`) \|.*\n\|--", re.M | re.I)
    pages = [page for page, text in PAGES.items() if header_row.search(text)]
    assert pages == ["docs/commands.md"]


def test_every_public_function_documents_its_parameters_and_an_example():
    generator = load_generator("write_python_api")
    missing = []
    for name, function in generator["load_public_objects"]().items():
        if inspect.isclass(function):
            continue
        _, sections = generator["split_docstring"](inspect.getdoc(function) or "")
        labels = " ".join(re.findall(r"^(\S[^:\n]*):", sections.get("Args", ""), re.M))
        parameters = set(inspect.signature(function).parameters) - set(re.findall(r"\w+", labels))
        missing += [f"{name}: {parameter}" for parameter in sorted(parameters)]
        if not {"Example", "Examples"} & set(sections):
            missing.append(f"{name}: Example")
    assert missing == []


def test_every_study_key_is_documented():
    keys = list(list_keys(Study))
    assert {"contact", "search.depth", "works.title", "endpoints.google"} <= set(keys)
    assert [key for key in keys if f"`{key}`" not in PAGES["docs/study.md"]] == []


def test_links_resolve():
    for page in PAGES:
        for path, anchor in parse_links(page):
            assert path.exists(), (page, path)
            if anchor:
                assert anchor in parse_anchors(path.relative_to(ROOT).as_posix()), (page, anchor)


def test_every_page_is_linked_from_an_index():
    indexes = [page for page in PAGES if page.endswith("README.md")]
    linked_paths = {path for page in indexes for path, _ in parse_links(page)}
    assert [page for page in PAGES if ROOT / page not in linked_paths | {ROOT / "README.md"}] == []
