"""The text summary and notes of a `Prediction`."""

from collections.abc import Iterable

import pandas as pd

from rankdrift.analysis.sales.effects import MIN_EVIDENCE_WORKS
from rankdrift.analysis.sales.panel import FEATURE_LABELS
from rankdrift.presentation.sales.paper_tables import format_amount
from rankdrift.presentation.tables import COUNT_FORMAT, Column, Table, build_table
from rankdrift.presentation.text import format_count, format_paragraphs
lazy from rankdrift.analysis.sales.prediction_result import Prediction

MAX_ROWS = 60
_COLUMNS = {
    "work": Column("work"),
    "week": Column("week", "d"),
    "views": Column("views", format_amount),
    "search_rank": Column("rank (from 0)", format_amount),
    "snippet_chars": Column("snippet", format_amount),
    "previous_week": Column("from week", "d"),
    "previous_sales": Column("its sales", format_amount),
    "cutoff": Column("below", format_amount),
    **{name: Column(name, format_amount) for name in ("predicted", "low", "high")},
    "model": Column("model"),
}
_ERROR_COLUMNS = {
    "model": Column("model"),
    "inputs": Column("inputs used"),
    "works": Column("works", COUNT_FORMAT),
    "nested_rmse": Column("RMSE", format_amount),
    "naive_rmse": Column("naive RMSE", format_amount),
    "naive": Column("naive forecast"),
}
ERROR_LEGEND = "Both errors are measured on works that were left out of the fit."
_MAX_LISTED_WORKS = 3


def format_prediction_summary(result: Prediction) -> str:
    """Format a prediction for the terminal.

    Args:
        result: The result of `predict`.

    Returns:
        The title, the first 60 rows, the chosen models and the notes.
    """
    parts = [
        format_title(result),
        _format_rows(result.rows),
        build_errors_table(result.candidates).to_text(),
        format_paragraphs([ERROR_LEGEND]),
        format_paragraphs(build_prediction_notes(result), "- "),
    ]
    return "\n\n".join(filter(None, parts))


def format_title(result: Prediction) -> str:
    """Return the title, with the intervals' level and any snapshot name."""
    snapshot = f", snapshot {result.snapshot}" if result.snapshot else ""
    return f"Predicted weekly sales, with {100 * result.level:g}% intervals{snapshot}"


def build_prediction_notes(result: Prediction) -> list[str]:
    """Build every note on a prediction.

    Args:
        result: The result of `predict`.

    Returns:
        The notes on extrapolated and censored rows, followed by `result.notes`.
    """
    notes = []
    if extrapolated_count := int(result.rows["extrapolated"].sum()):
        notes.append(
            f"In {format_count(extrapolated_count, 'row')} (marked *), an input is outside the "
            "range that the model learnt from. The interval does not allow for that."
        )
    if result.rows["cutoff"].notna().any():
        notes.append("A week off the chart is known to be below its cut-off; so is its interval.")
    chosen = result.candidates[result.candidates["chosen"]]
    for model in chosen.itertuples():
        used_inputs = model.inputs.split(", ")
        if unused := [name for name in model.given.split(", ") if name not in used_inputs]:
            notes.append(
                f"{model.model} predicted held-out works best, and does not use "
                f"{' or '.join(unused)}."
            )
        if model.nested_rmse >= model.naive_rmse:
            notes.append(f"{model.model} is no more accurate than {model.naive}.")
    return list(dict.fromkeys([*notes, *result.notes]))


def describe_scaled_sales(ratio: float, horizon: int) -> str:
    """Describe the naive forecast for a work with earlier sales.

    Args:
        ratio: The panel's ratio of sales to the sales `horizon` weeks earlier.
        horizon: The number of weeks since the last known sales.

    Returns:
        A noun phrase.
    """
    sales = "last week's sales" if horizon == 1 else f"the sales {horizon} weeks before"
    return f"{ratio:.2f} * {sales}"


def build_history_notes(targets: pd.DataFrame, history: pd.DataFrame) -> list[str]:
    """Build the notes on rows that name a work but were predicted without its earlier weeks.

    Args:
        targets: Those rows, and the rows that name no work.
        history: The panel's weeks with sales, with the columns work and previous_week.

    Returns:
        One note for each cause.
    """
    named = targets.dropna(subset="work").astype({"work": str})
    first_week = named["work"].map(history.groupby("work")["previous_week"].min()).astype(float)
    causes = {
        "the panel has no sales under that name": first_week.isna() & named["cutoff"].isna(),
        "no week was given": first_week.notna() & named["week"].isna(),
        "the last known sales are too old or not positive, the weeks since were below the cut-off, "
        "or too few works have such a pair of weeks": first_week < named["week"],
    }
    notes = []
    for cause, is_affected in causes.items():
        if works := list(named["work"][is_affected].unique()):
            names = ", ".join(works[:_MAX_LISTED_WORKS])
            if len(works) > _MAX_LISTED_WORKS:
                names += f" and {len(works) - _MAX_LISTED_WORKS:,} more"
            row_count = format_count(int(is_affected.sum()), "row")
            notes.append(f"Earlier weeks were not used for {row_count} ({names}): {cause}.")
    return notes


def build_unused_feature_notes(features: Iterable[str]) -> list[str]:
    """Build the notes on inputs that the models could not use.

    Args:
        features: The features that the rows to predict have and the training panel lacks.

    Returns:
        One note per feature.
    """
    return [
        f"Too few works in the panel have a {FEATURE_LABELS[feature]}, so it was not used."
        for feature in features
    ]


def build_training_notes(
    is_imputed: bool, censored_count: int, work_count: int | None
) -> list[str]:
    """Build the notes on the training rows.

    Args:
        is_imputed: Whether the sales of censored rows were imputed.
        censored_count: The number of rows below the chart's cut-off.
        work_count: The number of works in the training rows, or None to omit that note.

    Returns:
        The notes that apply.
    """
    notes = []
    if is_imputed:
        notes.append(
            "The models also learnt from the weeks below the chart's cut-off, filled in by a "
            "censored fit, so their errors differ from those of `regress`."
        )
    elif censored_count:
        notes.append(
            "The weeks below the chart's cut-off could not be fitted. The models learnt from weeks "
            "on the chart alone, so low predictions run high."
        )
    if work_count is not None and work_count < MIN_EVIDENCE_WORKS:
        notes.append(
            f"With only {format_count(work_count, 'work')} to learn from, the intervals are rough."
        )
    return notes


def build_rows_table(rows: pd.DataFrame) -> Table:
    """Return the table of the first `MAX_ROWS` rows of `Prediction.rows`."""
    head = rows.head(MAX_ROWS)
    for name in ("search_rank", "snippet_chars"):
        head = head.assign(**{name: head[name].where(head["inputs"].str.contains(name))})
    head = head.assign(model=head["model"] + head["extrapolated"].map({True: " *", False: ""}))
    return build_table("", head, _COLUMNS, missing="")


def _format_rows(rows: pd.DataFrame) -> str:
    text = build_rows_table(rows).to_text()
    if (omitted_count := len(rows) - MAX_ROWS) > 0:
        omitted = format_count(omitted_count, "more row")
        text += f"\n... and {omitted}; --csv and --json give them all."
    return text


def build_errors_table(candidates: pd.DataFrame) -> Table:
    """Return the table of the chosen models in `Prediction.candidates`."""
    chosen = candidates[candidates["chosen"]]
    parameters = chosen["c"].map(lambda c: f" with c = {c}" if pd.notna(c) else "")
    labelled = chosen.assign(model=chosen["model"] + parameters)
    return build_table("", labelled, _ERROR_COLUMNS)
