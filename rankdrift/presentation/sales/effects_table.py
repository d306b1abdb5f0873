"""The table of effects, for the report and for the Markdown and LaTeX files."""

import re
from dataclasses import replace

from rankdrift.analysis.sales.effects import Interval
from rankdrift.analysis.sales.panel import FEATURE_LABELS
from rankdrift.analysis.sales.permutation import PermutationTest
from rankdrift.presentation.sales.paper_tables import format_latex_environment
from rankdrift.presentation.tables import Column, Table, format_interval
lazy from rankdrift.analysis.sales.result import Regression

EFFECT_FORMAT = ".3f"
_NUMERIC_HEADERS = ("effect", "95% interval", "reverse", "95% interval", "p pooled", "p weekly")
_COLUMNS = (
    Column("term", "s"),
    *(Column(header, align="r") for header in _NUMERIC_HEADERS),
    Column("verdict", "s"),
)
_LATEX_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "\n": " "}
)


def escape_latex(text: str) -> str:
    """Escape text for LaTeX.

    Args:
        text: Plain text.

    Returns:
        The text, with each special character replaced by its command.
    """
    return text.translate(_LATEX_ESCAPES)


def format_interval_cells(interval: Interval | None) -> list[str]:
    """Format an estimate for a table.

    Args:
        interval: The estimate, or None if there is none.

    Returns:
        The coefficient and its interval.
    """
    if interval is None:
        return ["-", "-"]
    bounds = format_interval(interval.low, interval.high, EFFECT_FORMAT)
    return [format(interval.effect, EFFECT_FORMAT), bounds]


def build_effects_table(result: Regression) -> Table:
    """Build the table of the tested features and the elasticity of views.

    Args:
        result: The result of `regress`.

    Returns:
        The table, whose title names the controls.
    """
    rows = []
    for feature in result.sample.features:
        evidence = result.evidence[feature]
        rows.append(
            [
                FEATURE_LABELS[feature],
                *format_interval_cells(evidence.estimate.interval),
                *format_interval_cells(evidence.estimate.reverse),
                *map(_format_p_value, (evidence.pooled, evidence.weekly)),
                evidence.verdict,
            ]
        )
    rows.append(["views", *format_interval_cells(result.views_fit.elasticity.interval), *"-" * 5])
    column_count = len(_COLUMNS) if result.sample.features else 3
    controls = ", ".join(["week", *result.sample.controls])
    title = f"Effects on log sales, controlling for {controls}"
    return Table(title, _COLUMNS[:column_count], [row[:column_count] for row in rows])


def format_effects_markdown(result: Regression) -> str:
    """Format the table of effects as Markdown.

    Args:
        result: The result of `regress`.

    Returns:
        The escaped title and a pipe table.
    """
    table = build_effects_table(result)
    title = re.sub(r"[\\`*_\[\]<>&|~$]", r"\\\g<0>", " ".join(table.title.split()))
    return replace(table, title=title).to_markdown()


def format_effects_latex(result: Regression) -> str:
    """Format the table of effects as LaTeX.

    Args:
        result: The result of `regress`.

    Returns:
        A `table*` environment that requires no LaTeX package.
    """
    table = build_effects_table(result)
    tabular = re.sub(r"(?<!\\)%", r"\\%", table.to_latex())
    tabular = re.sub(r"-(?=\d)", "$-$", tabular)
    return format_latex_environment(escape_latex(table.title), [tabular])


def _format_p_value(test: PermutationTest | None) -> str:
    return "-" if test is None else f"{test.p:.3f}" if test.p >= 0.001 else f"{test.p:.6f}"
