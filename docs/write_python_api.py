"""Generate python-api.md from signatures and docstrings: python docs/write_python_api.py"""

import ast
import inspect
import re
import textwrap
from importlib import import_module
from pathlib import Path
from typing import Any

PAGE_PATH = Path(__file__).with_name("python-api.md")
# Section title -> import path -> the public names that are imported from it.
PUBLIC_NAMES = {
    "Reading a database": {
        "rankdrift.db.reading": ["reading"],
        "rankdrift.db.frames": ["read_panel"],
        "rankdrift.db.searches": ["read_search_history"],
        "rankdrift.db.clicks": ["read_log"],
        "rankdrift.db.clickstream.frames": ["read_referral_history"],
    },
    "Sales": {
        "rankdrift.analysis.sales": ["regress", "predict"],
        "rankdrift.analysis.sales.simulate": ["generated_panel"],
    },
    "Visits from search": {"rankdrift.analysis.referrals": ["regress_referrals"]},
    "Rank drift": {"rankdrift.analysis.drift": ["drift"]},
    "Click graph": {
        "rankdrift.analysis.clicks": [
            "score_graph",
            "evaluate_graph",
            "compare_logs",
            "generate_log",
        ],
    },
    "Reports": {"rankdrift.results": ["analyse_all"], "rankdrift.report": ["write_report"]},
    "Charts": {
        "rankdrift.analysis.charts": [
            "to_bytes",
            "to_svg",
            "weeks_per_work",
            "rmse_against_c",
            "click_through_curve",
            "weekly_rmse",
            "predicted_against_actual",
            "permutation_distribution",
            "effect_intervals",
            "rank_over_time",
            "biggest_movers",
            "last_ranks",
            "plot_visibility",
            "score_against",
            "clicks_by_position",
            "small_graph",
            "work_timeline",
        ],
    },
    "Google pages": {
        "rankdrift.crawler.parsers.google": ["parse_page", "describe_page", "without_account"],
    },
    "Errors": {"rankdrift.errors": ["InputError"]},
}
INTRODUCTION = """# Python API reference

Use these functions to run rankdrift's analyses from a script or a notebook. The analyses take
DataFrames, so they need no database:

```python
from pathlib import Path

import pandas as pd

from rankdrift.analysis.clicks import generate_log
from rankdrift.analysis.drift import drift
from rankdrift.analysis.sales.simulate import generated_panel

panel = generated_panel(seed=1, works=20, weeks=4)  # weekly sales and views
log = generate_log(2_000, seed=1)  # impressions and clicks
events, items = log.events, log.items
results = pd.read_csv("history.csv")  # search results: date, query, position, url
result = drift(results)
print(result.summary())
```

The examples below use these variables, and omit the imports of the names that this page documents.
The page is generated from the docstrings. Names that are not on it are internal, and may change.
"""
LINE_LENGTH = 88
LIST_SECTIONS = ("Args", "Attributes", "Raises")
SECTION_HEADER = re.compile(r"^(Args|Attributes|Raises|Returns|Yields|Examples?):\n", re.MULTILINE)


def load_public_objects() -> dict[str, Any]:
    """Import every name in `PUBLIC_NAMES`, and return the objects by name."""
    return {
        name: getattr(import_module(module), name)
        for modules in PUBLIC_NAMES.values()
        for module, names in modules.items()
        for name in names
    }


def parse_definition(definition: Any) -> Any:
    """Return the AST node of a function or class, whose annotations are as in the source."""
    return ast.parse(textwrap.dedent(inspect.getsource(definition))).body[0]


def split_docstring(docstring: str) -> tuple[str, dict[str, str]]:
    """Return the description of a Google-style docstring, and its dedented sections by title."""
    description, *parts = SECTION_HEADER.split(docstring)
    # An example may start with reStructuredText's literal block marker.
    bodies = (textwrap.dedent(re.sub(r"^ *::\n", "", body)).strip() for body in parts[1::2])
    return description.strip(), dict(zip(parts[::2], bodies, strict=True))


def render_docstring(docstring: str) -> list[str]:
    """Convert a Google-style docstring to Markdown blocks."""
    description, sections = split_docstring(docstring)
    blocks = [description] if description else []
    for title, body in sections.items():
        if title in LIST_SECTIONS:
            entries = (" ".join(entry.split()) for entry in re.split(r"\n(?=\S)", body))
            items = (re.sub(r"^([^:]+):", r"`\1`:", entry) for entry in entries)
            blocks += [f"**{title}**", "\n".join(f"- {item}" for item in items)]
        elif title.startswith("Example"):
            blocks.append(f"```{'pycon' if '>>>' in body else 'python'}\n{body}\n```")
        else:
            blocks.append(f"**{title}:** {' '.join(body.split())}")
    return blocks


def format_annotation(node: ast.expr) -> str:
    """Return the source of the annotation `node`, without quotes if it is a string."""
    is_string = isinstance(node, ast.Constant) and isinstance(node.value, str)
    return node.value if is_string else ast.unparse(node)


def format_signature(function: Any) -> str:
    """Return the signature of `function`, with one parameter a line if it exceeds `LINE_LENGTH`.

    Annotations are shown as in the source, and defaults as their values instead of constant names.
    """
    node = parse_definition(function)
    annotations = {arg.arg: arg.annotation for arg in ast.walk(node.args) if type(arg) is ast.arg}
    parameters = []
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.kind is parameter.KEYWORD_ONLY and not any("*" in p for p in parameters):
            parameters.append("*")
        prefix = {parameter.VAR_POSITIONAL: "*", parameter.VAR_KEYWORD: "**"}.get(
            parameter.kind, ""
        )
        default = "" if parameter.default is parameter.empty else f" = {parameter.default!r}"
        parameters.append(f"{prefix}{name}: {format_annotation(annotations[name])}{default}")
    returns = f" -> {format_annotation(node.returns)}"
    signature = f"{node.name}({', '.join(parameters)}){returns}"
    if len(signature) <= LINE_LENGTH:
        return signature
    return f"{node.name}(\n" + "".join(f"    {line},\n" for line in parameters) + f"){returns}"


def get_result_class(function: Any) -> type | None:
    """Return the class that `function` is annotated to return, if rankdrift defines it."""
    annotation = parse_definition(function).returns
    if not isinstance(annotation, ast.Name):
        return None
    result_class = getattr(inspect.getmodule(function), annotation.id, None)
    is_own_class = inspect.isclass(result_class) and result_class.__module__.startswith("rankdrift")
    return result_class if is_own_class else None


def render_class(definition: type) -> list[str]:
    """Return Markdown blocks for a class: its docstring, public fields and public methods."""
    node = parse_definition(definition)
    docstring = ast.get_docstring(node) or ""
    documented_fields = re.findall(r"\w+", split_docstring(docstring)[1].get("Attributes", ""))
    members = []
    for statement, following in zip(node.body, [*node.body[1:], None], strict=True):
        if isinstance(statement, ast.AnnAssign):
            name = statement.target.id
            description = following.value.value if isinstance(following, ast.Expr) else ""
            if name in documented_fields and not description:
                continue
            label = f"{name}: {format_annotation(statement.annotation)}"
        elif isinstance(statement, ast.FunctionDef):
            name = label = statement.name
            description = (ast.get_docstring(statement) or "").partition("\n\n")[0]
            if not any("property" in ast.unparse(item) for item in statement.decorator_list):
                parameters = re.sub(r"^self(, )?", "", ast.unparse(statement.args))
                label = f"{name}({parameters})"
        else:
            continue
        if not name.startswith("_"):
            members.append(f"- `{label}`: {' '.join(description.split())}".removesuffix(": "))
    return render_docstring(docstring) + (["**Members**", "\n".join(members)] if members else [])


def render_entry(module: str, name: str) -> list[str]:
    """Return Markdown blocks for the public `name` of `module`, and for the class it returns."""
    definition = inspect.unwrap(getattr(import_module(module), name))
    blocks = [f"### {name}", f"`from {module} import {name}`"]
    if inspect.isclass(definition):
        return blocks + render_class(definition)
    blocks.append(f"```text\n{format_signature(definition)}\n```")
    blocks += render_docstring(inspect.getdoc(definition) or "")
    if result_class := get_result_class(definition):
        blocks += [f"#### The `{result_class.__name__}` object", *render_class(result_class)]
    return blocks


def render_page() -> str:
    """Return the text of python-api.md."""
    blocks = [INTRODUCTION.rstrip()]
    for title, modules in PUBLIC_NAMES.items():
        blocks.append(f"## {title}")
        for module, names in modules.items():
            for name in names:
                blocks += render_entry(module, name)
    return "\n\n".join(blocks) + "\n"


if __name__ == "__main__":
    PAGE_PATH.write_text(render_page(), encoding="utf-8")
