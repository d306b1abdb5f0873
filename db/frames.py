"""The study's tables as DataFrames, in a fixed order."""

lazy import pandas as pd

from rankdrift.db.reading import Reading
from rankdrift.errors import InputError

STUDY_PANEL = "study"
_PANEL_NUMERIC_COLUMNS = (
    *("sales", "views", "cutoff", "search_rank", "snippet_chars", "search_gap_days"),
    *("weekly_search_rank", "weekly_snippet_chars", "weekly_search_gap_days"),
)
PANEL_COLUMNS = (
    *("panel", "work", "week", "week_start", "sales_state", "search_state", "weekly_search_state"),
    *_PANEL_NUMERIC_COLUMNS,
)
"""The columns of the view `panel`. A covariate cannot have one of these names."""


def list_panel_names(reading: Reading) -> list[str]:
    """List the panels.

    Args:
        reading: An open database.

    Returns:
        The sorted panel names. The study's own works are the panel `STUDY_PANEL`.
    """
    return [
        name
        for (name,) in reading.connection.execute("select distinct panel from panel order by 1")
    ]


def read_panel(reading: Reading, name: str | None = None) -> pd.DataFrame:
    """Read one panel.

    Args:
        reading: An open database.
        name: The panel's name. It is required only if there are several.

    Returns:
        One row per work and week, in that order, with NaN for unknown values. The covariates
        of an imported panel follow the columns of the view `panel`. If sales are estimated from
        chart ranks, there are also the columns sales_basis and sales_chart.

    Raises:
        InputError: There is no panel, or `name` does not identify one.

    Example:
        with reading("rankdrift.db") as data:
            panel = read_panel(data, "study")
    """
    names = list_panel_names(reading)
    if not names:
        raise InputError(
            "There are no works to analyse. List them in study.toml and use `rankdrift run`, "
            "or import a table with `rankdrift import panel`."
        )
    if name is None and len(names) == 1:
        name = names[0]
    if name not in names:
        cause = "There are several panels" if name is None else f"There is no panel {name!r}"
        raise InputError(f"{cause}. Choose one with --panel: {', '.join(names)}.")
    frame = reading.read_frame("select * from panel where panel = ? order by work, week", [name])
    frame = frame.drop(columns="panel").astype(dict.fromkeys(_PANEL_NUMERIC_COLUMNS, float))
    frame = join_sales_estimates(reading, name, frame)
    cells = reading.read_frame("select * from panel_covariates where panel = ?", [name])
    if cells.empty:
        return frame
    covariates = cells.pivot(index=["work", "week"], columns="name", values="value")
    return frame.join(covariates.infer_objects(), on=["work", "week"])


def join_sales_estimates(reading: Reading, panel: str | None, weeks: pd.DataFrame) -> pd.DataFrame:
    """Return `weeks` of `panel` with sales_basis and sales_chart, if it has estimated sales."""
    if panel != STUDY_PANEL:
        return weeks
    labels = reading.read_frame("select work, week, sales_basis, sales_chart from sales_estimates")
    if labels.empty or weeks.empty:
        return weeks
    return weeks.join(labels.set_index(["work", "week"]), on=["work", "week"])
