"""The paper's four tables as text, Markdown and LaTeX."""

from dataclasses import dataclass

import pandas as pd

from rankdrift.analysis.sales.models import get_model
from rankdrift.analysis.sales.panel import FEATURE_LABELS
from rankdrift.presentation.tables import Column, Table, build_table

_WEEKS_PER_BLOCK = 13
_POOLED_HEADERS = {
    "equation": "eq.",
    "c": "c",
    "a": "a",
    "b": "b",
    "rmse": "RMSE",
    "mean_work_rmse": "mean work RMSE",
    "nested_rmse": "nested RMSE",
}
_COEFFICIENT_FORMATS = {"c": ".1f", "a": ".4g"}


@dataclass(frozen=True)
class PaperTable:
    """One of the paper's tables.

    Attributes:
        number: The table's number in the paper.
        title: The title, without the number.
        frame: The values, indexed by model. c is NaN for a model without that parameter.
    """

    number: int
    title: str
    frame: pd.DataFrame

    @property
    def caption(self) -> str:
        return f"Table {self.number}. {self.title}"

    def to_table(self) -> Table:
        """Return the formatted cells of all columns."""
        return _build_model_table(self.caption, self.frame)

    def to_text(self) -> str:
        """Return the caption and the plain-text table, in blocks of 13 weeks."""
        blocks = (block.to_text() for block in self._split_into_blocks())
        return f"{self.caption}\n" + "\n\n".join(blocks)

    def to_markdown(self) -> str:
        """Return the caption and one pipe table."""
        return self.to_table().to_markdown()

    def to_latex(self) -> str:
        """Return a `table*` environment that requires no LaTeX package."""
        tabulars = [block.to_latex() for block in self._split_into_blocks()]
        return format_latex_environment(self.title, tabulars)

    def _split_into_blocks(self) -> list[Table]:
        """Split the week columns into blocks; the last block also has the two mean columns."""
        starts = list(range(0, max(self.frame.shape[1] - 2, 1), _WEEKS_PER_BLOCK))
        return [
            _build_model_table("", self.frame.iloc[:, start:end])
            for start, end in zip(starts, [*starts[1:], None], strict=True)
        ]


def format_latex_environment(caption: str, tabulars: list[str]) -> str:
    """Wrap tables in a `table*` environment.

    Args:
        caption: The caption, already escaped.
        tabulars: One or more `tabular` environments.

    Returns:
        LaTeX that requires no package.
    """
    lines = [
        r"\begin{table*}",
        rf"\caption{{{caption}}}",
        r"\centering\footnotesize\setlength{\tabcolsep}{2pt}",
        *(tabular + r"\par" for tabular in tabulars),
        r"\end{table*}",
    ]
    return "\n".join(lines)


def build_paper_tables(models: pd.DataFrame, weekly: pd.DataFrame) -> list[PaperTable]:
    """Build those of the paper's tables for which there is data.

    Args:
        models: `Regression.models`.
        weekly: `Regression.weekly`.

    Returns:
        The tables by number. Without ranks and snippets, tables 1 and 3 hold only the baseline.
    """
    models = models.set_index("model")
    by_week = weekly.pivot(index="model", columns="week", values="rmse").reindex(models.index)
    by_week = by_week.assign(
        **{"mean": models["weekly_mean"], "nested mean": models["nested_weekly_mean"]}
    )
    pooled = models[list(_POOLED_HEADERS)].rename(columns=_POOLED_HEADERS)
    tables: list[PaperTable] = []
    for number, (feature, label) in enumerate(FEATURE_LABELS.items(), start=1):
        names = [name for name in models.index if get_model(name).feature == feature]
        if not names and (len(models) > 1 or tables):
            continue
        subject, names = f"RMSE with {label if names else 'views alone'}", ["baseline", *names]
        tables.append(PaperTable(number, f"{subject}, all weeks pooled", pooled.loc[names]))
        if len(weekly):
            tables.append(PaperTable(number + 2, f"{subject}, week by week", by_week.loc[names]))
    return sorted(tables, key=lambda table: table.number)


def format_amount(value: float) -> str:
    """Format a sales amount.

    Args:
        value: The amount.

    Returns:
        An integer for magnitudes from 100 to 1e13, and otherwise 3 significant digits.
    """
    return f"{value:,.0f}" if 100 <= abs(value) < 1e13 else f"{value:.3g}"


def _build_model_table(title: str, frame: pd.DataFrame) -> Table:
    columns = {"model": Column("model", "s")} | {
        name: Column(str(name), _COEFFICIENT_FORMATS.get(name, format_amount)) for name in frame
    }
    return build_table(title, frame.reset_index(), columns, drop_empty_columns=False)
