"""The findings of a graph evaluation, as sentences."""

import numpy as np
import pandas as pd

from rankdrift.analysis.clicks.prediction import MIN_LATER_CLICKS, MIN_LATER_USERS, Prediction
from rankdrift.analysis.clicks.rates import MIN_EXPECTED_CLICKS
from rankdrift.presentation.clicks.tables import MEASURE_LABELS
from rankdrift.presentation.tables import format_interval
from rankdrift.presentation.text import format_count
lazy from rankdrift.analysis.clicks.evaluation import GraphEvaluation

_MIN_USEFUL_AUC_GAIN = 0.005
_CHANCE_AUC = 0.5


def build_evaluation_findings(result: GraphEvaluation) -> list[str]:
    """Describe the correlations, shuffle test, position effect, shortfalls and prediction.

    Args:
        result: The result of `evaluate_graph`.

    Returns:
        One string per finding that the log supports.
    """
    noun_forms = result.level, "items" if result.level == "item" else "categories"
    correlations = result.correlations.set_index(["kind", "measure"])["correlation"]
    findings = [
        _describe_item_correlations(correlations, noun_forms[1]),
        _describe_user_correlations(correlations),
    ]
    if "below_expected" not in result.items:
        missing_data = "impressions" if result.totals["impressions"] is None else "clicks"
        findings.append(
            f"With no {missing_data} in the log, what the graph score adds cannot be tested."
        )
    else:
        findings += [
            _describe_shuffle(result.shuffled_correlation, noun_forms[1]),
            _describe_position_effect(result.positions),
            _describe_shortfall(
                result.users, ("user", "users"), "clicked", result.positions is not None
            ),
            _describe_shortfall(
                result.items, noun_forms, "drew clicks", result.positions is not None
            ),
            *_describe_prediction(result.prediction),
        ]
    return [finding for finding in findings if finding]


def _describe_item_correlations(correlations: pd.Series, plural: str) -> str:
    if "item" not in correlations.index:
        return ""
    by_measure = correlations["item"]
    strongest_measure = by_measure.abs().idxmax()
    finding = (
        f"Among {plural}, the graph score is most closely tied to "
        f"{MEASURE_LABELS[strongest_measure]} "
        f"(rank correlation {by_measure[strongest_measure]:.2f})"
    )
    if strongest_measure != "smoothed_ctr" and "smoothed_ctr" in by_measure:
        finding += f"; with smoothed CTR the correlation is {by_measure['smoothed_ctr']:.2f}"
    return f"{finding}."


def _describe_user_correlations(correlations: pd.Series) -> str:
    ignored, ctr = (correlations.get(("user", name)) for name in ("ignored_items", "ctr"))
    if ignored is None or ctr is None:
        return ""
    return (
        "A high user score does not mean a well served user, because ignored items send score to "
        f"the user. Here its rank correlation is {ignored:.2f} with ignored items and {ctr:.2f} "
        "with CTR."
    )


def _describe_shuffle(correlation: float, plural: str) -> str:
    if np.isnan(correlation):
        return ""
    interpretation = (
        "it mostly reflects what was shown and the categories, not what people chose"
        if correlation >= 0.7
        else "it reflects what was shown and the categories, as well as what people chose"
        if correlation >= 0.3
        else "it depends on what people chose"
    )
    return (
        f"With the clicks shuffled among impressions, the order of {plural} by score has a rank "
        f"correlation of {correlation:.2f} with the real one: {interpretation}."
    )


def _describe_position_effect(curve: pd.DataFrame | None) -> str:
    if curve is None:
        return "The log has no positions, so expected clicks assume one rate for every impression."
    fitted = curve.dropna(subset="examination")
    if fitted.empty:
        return (
            "The effect of position cannot be told from the appeal of items: too few items were "
            "shown at several positions and clicked."
        )
    first, *_, last = fitted.head(10).itertuples()
    interval = format_interval(last.examination_low, last.examination_high, ".2f")
    return (
        f"The same item draws {last.examination:.2f} times as many clicks at position "
        f"{last.position} as at position {first.position} (95% interval "
        f"{interval}; positions count from 1)."
    )


def _describe_shortfall(
    rows: pd.DataFrame, noun_forms: tuple[str, str], verb: str, has_positions: bool
) -> str:
    tested_count = int((rows["expected_clicks"] >= MIN_EXPECTED_CLICKS).sum())
    if not tested_count:
        return (
            f"No {noun_forms[0]} has the {MIN_EXPECTED_CLICKS} expected clicks needed to judge it."
        )
    flagged_rows = rows[rows["below_expected"]]
    baseline = "their positions predict" if has_positions else "the log's overall rate predicts"
    finding = (
        f"Of {format_count(tested_count, *noun_forms)} with {MIN_EXPECTED_CLICKS} or more "
        f"expected clicks, {len(flagged_rows):,} {verb} clearly less often than {baseline}"
    )
    if flagged_rows.empty:
        return f"{finding}."
    clicks, expected = flagged_rows["clicks"].sum(), flagged_rows["expected_clicks"].sum()
    return f"{finding}: {format_count(clicks, 'click')} against {expected:,.0f} expected."


def _describe_prediction(prediction: Prediction | None) -> list[str]:
    if prediction is None:
        return [
            "Whether the graph score foretells later clicks could not be tested. That needs times, "
            f"and at least {MIN_LATER_CLICKS} clicks and {MIN_LATER_USERS} users late in the log."
        ]
    table = prediction.table.set_index("measure")
    score_only, combined = table.loc["score"], table.loc["combined"]
    comparison = "neither clearly better nor clearly worse than"
    if score_only["auc"] <= _CHANCE_AUC and score_only["gain_low"] > 0:
        comparison = "no better than chance, and the same goes for"
    elif score_only["gain_low"] > 0 or score_only["gain_high"] < 0:
        comparison = "better than" if score_only["gain"] > 0 else "worse than"
    if combined["gain_high"] < _MIN_USEFUL_AUC_GAIN:
        conclusion = "adds nothing of use to smoothed CTR"
    elif combined["gain_low"] <= 0 or combined["auc"] <= _CHANCE_AUC:
        conclusion = "is not shown to add anything to smoothed CTR"
    else:
        conclusion = (
            "adds a little to smoothed CTR" if combined["gain"] < 0.02 else "adds to smoothed CTR"
        )
    return [
        f"Alone, the graph score foretells later clicks {comparison} smoothed CTR "
        f"(AUC {score_only['auc']:.3f} against {table['auc']['smoothed_ctr']:.3f}).",
        f"On this log the graph score {conclusion}: using both changes the AUC by "
        f"{combined['gain']:+z.3f} (95% interval "
        f"{format_interval(combined['gain_low'], combined['gain_high'], '+z.3f')}).",
    ]
