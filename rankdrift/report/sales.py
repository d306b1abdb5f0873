"""The report's section on one panel: the paper's figures and tables, then the evidence."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from rankdrift.analysis import charts
from rankdrift.analysis.sales import Regression
from rankdrift.analysis.sales.models import get_model
from rankdrift.analysis.sales.panel import FEATURE_LABELS
from rankdrift.presentation.sales.effects_table import build_effects_table
from rankdrift.presentation.sales.findings import format_verdict
from rankdrift.presentation.sales.paper_tables import format_amount
from rankdrift.presentation.tables import COUNT_FORMAT, Column
from rankdrift.report.blocks import (
    Block,
    Bullets,
    Chart,
    Charts,
    Heading,
    Section,
    TableBlock,
    Text,
    build_table_blocks,
)

_OVER_TIME_TITLE = "With each week's own search"
_PURPOSE = (
    "Do views of the Wikipedia article on a work, such as a book or film, predict its weekly "
    "sales? The paper argues that this depends on the article's search result: if it ranks low, or "
    "its snippet (the text under the link) already answers the question, fewer interested people "
    "open it, and its views understate sales."
)
_MODELS_TEXT = (
    "Each model of Sakurai and Tajima is sales = a · views · w + b. The baseline has w = 1; the "
    "others weight views by the article's search rank r (from 0) or snippet length l, with a "
    "strength c. RMSE is the typical error in a week's sales, on works that the fit left out. "
    "Lower is better."
)
_ESTIMATES_TEXT = "All sales here are estimates from chart ranks, not reported figures."
_NESTED_TEXT = (
    "The paper chooses c on the same works that it tests, which flatters every model that has "
    "one. The nested RMSE chooses c without them, and is the fairer comparison."
)
_EVIDENCE_TEXT = (
    "A weighted model often beats the baseline by luck, so the verdict rests on two regressions. "
    "The effect is the coefficient of log(rank + 1), or of log(snippet length), on log sales at "
    "equal views; the paper expects it to be positive. The reverse is its coefficient on log views "
    "at equal sales. A real effect gives them opposite signs, and popularity alone gives them the "
    "same sign, so evidence requires both intervals to exclude zero on opposite sides. The effect "
    "of views is the elasticity."
)
_LEFT_OUT_COLUMNS = {"description": Column("reason"), "rows": Column("weeks", COUNT_FORMAT)}


def build_sales_section(anchor: str, title: str, result: Regression) -> Section:
    """Build the report section for one panel.

    Args:
        anchor: The section's HTML id.
        title: The section title.
        result: The result of `regress`.

    Returns:
        The section. Its charts are drawn when the report is rendered.
    """
    names = result.models["model"][1:]  # Excludes the baseline, which the text describes.
    weights = names.to_frame().assign(w=[get_model(name).formula for name in names])
    columns = {"model": Column("model", "s"), "w": Column("w")}
    blocks: list[Block] = [
        *([Text(_ESTIMATES_TEXT)] if result.sales_estimates else []),
        Text(_MODELS_TEXT),
        *build_table_blocks("The weight of each model", weights, columns, is_collapsed=True),
        Heading("The paper's figures and tables, on this data"),
        Charts(list(_build_paper_charts(result))),
        *_build_table_blocks(result),
        *([Text(_NESTED_TEXT, is_note=True)] if result.sample.features else []),
        Heading("Predicted against actual sales"),
        Charts(list(_build_prediction_charts(result))),
    ]
    if result.sample.features:
        blocks += [
            Heading("Is it more than chance?"),
            Text(_EVIDENCE_TEXT),
            *_build_evidence_blocks(result),
        ]
    if result.notes:
        blocks += [Heading("Notes"), Bullets(result.notes)]
    findings = result.findings()
    if weekly := result.over_time:
        sentences = [
            format_verdict(weekly.evidence[feature], weekly.sample.controls)
            for feature in weekly.sample.features
        ]
        findings += [f"{_OVER_TIME_TITLE}. {sentence}" for sentence in sentences]
        blocks += [
            Heading(_OVER_TIME_TITLE),
            Text(
                "Above, a work has one rank and one snippet. Here each week takes the latest "
                "search up to its end."
            ),
            Bullets([*sentences, *(note for note in weekly.notes if note not in result.notes)]),
            *_build_evidence_blocks(weekly, "weekly-searches-"),
            *(replace(table, is_collapsed=True) for table in _build_table_blocks(weekly)),
            *build_table_blocks(
                "Weeks left out", weekly.left_out_counts, _LEFT_OUT_COLUMNS, is_collapsed=True
            ),
        ]
    credit = "After the paper of Sakurai and Tajima"
    purpose = f"{_PURPOSE} {_ESTIMATES_TEXT}" if result.sales_estimates else _PURPOSE
    return Section(anchor, title, findings, blocks, credit, purpose)


def _build_paper_charts(result: Regression) -> Iterator[Chart]:
    features = result.sample.features
    yield Chart(
        "weeks-per-work",
        "Weeks per work",
        "Weeks off the chart, or with something unknown, are left out.",
        partial(charts.weeks_per_work, result),
    )
    for feature in features:
        yield Chart(
            f"rmse-against-c-{feature}",
            f"RMSE against c: {FEATURE_LABELS[feature]}",
            "A marker shows the c that was chosen. Far higher errors are off the top.",
            partial(charts.rmse_against_c, result, feature),
        )
    if "rank" in features:
        yield Chart(
            "click-through-curve",
            "Click-through curve",
            f"The published rates that rank_ctr uses ({result.curve.name}).",
            partial(charts.click_through_curve, result),
        )
    if not result.weekly.empty:
        for family in features or (None,):
            yield Chart(
                f"weekly-rmse-{family or 'baseline'}",
                f"Weekly RMSE: {FEATURE_LABELS[family] if family else 'views alone'}",
                "Each week is fitted on its own.",
                partial(charts.weekly_rmse, result, family),
            )


def _build_table_blocks(result: Regression) -> Iterator[TableBlock]:
    for table in result.tables():
        yield TableBlock(table.to_table())


def _build_prediction_charts(result: Regression) -> Iterator[Chart]:
    models = result.models.set_index("model")
    weighted = models["nested_rmse"].drop("baseline")
    best = "baseline" if weighted.empty else weighted.idxmin()
    for model in dict.fromkeys(("baseline", best)):
        description = (
            "Views alone" if model == "baseline" else "The best weighting in the nested test"
        )
        yield Chart(
            f"predicted-{model.replace('_', '-')}",
            f"Predicted by {model}",
            f"{description}: RMSE {format_amount(models['rmse'][model])}. "
            "Each week is predicted without its work. "
            "On the dashed line the prediction is exact.",
            partial(
                charts.predicted_against_actual,
                result,
                model,
                beside=best if model == "baseline" else "baseline",
            ),
        )


def _build_evidence_blocks(result: Regression, prefix: str = "") -> Iterator[Block]:
    effects = result.effects
    yield TableBlock(build_effects_table(result))
    evidence_charts = []
    if effects["effect"].notna().any():
        evidence_charts.append(
            Chart(
                f"{prefix}effects",
                "Effects, with 95% intervals",
                "An interval that crosses 0 is no evidence, and one that does not still needs "
                "the reverse regression to agree. In grey, the same fit without each of the works "
                "that move it most.",
                partial(charts.effect_intervals, result),
            )
        )
    evidence_charts += [
        Chart(
            f"{prefix}permutation-{feature}",
            f"Shuffling {FEATURE_LABELS[feature]} among works",
            f"The best RMSE after each of {len(evidence.pooled.shuffled):,} shuffles. p is how "
            "often chance does as well as the real data.",
            partial(charts.permutation_distribution, result, feature),
        )
        for feature, evidence in result.evidence.items()
        if evidence.pooled
    ]
    yield Charts(evidence_charts)
