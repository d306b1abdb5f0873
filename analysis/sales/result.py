"""The result of `regress`, as frames, text and JSON."""

from dataclasses import asdict, dataclass
from typing import Any

import pandas as pd

from rankdrift.analysis.sales.ctr import CtrCurve
from rankdrift.analysis.sales.diagnostics import (
    compute_error_shares,
    count_rows_past_curve,
    summarize_search_gaps,
)
from rankdrift.analysis.sales.effects import EffectRowCounts
from rankdrift.analysis.sales.estimates import SalesEstimates
from rankdrift.analysis.sales.evidence import Evidence
from rankdrift.analysis.sales.panel import FEATURES, count_changing_works
from rankdrift.analysis.sales.sample import EXCLUSION_REASONS, Sample
from rankdrift.analysis.sales.views_fit import ViewsFit
from rankdrift.presentation.notebook import NotebookDisplay
from rankdrift.presentation.sales.effects_table import (
    escape_latex,
    format_effects_latex,
    format_effects_markdown,
)
from rankdrift.presentation.sales.estimates import format_estimate_findings
from rankdrift.presentation.sales.findings import format_findings, format_verdict
from rankdrift.presentation.sales.paper_tables import PaperTable, build_paper_tables
from rankdrift.presentation.sales.summary import format_regression_summary
from rankdrift.presentation.tables import to_records


@dataclass(frozen=True, eq=False, repr=False)
class Regression(NotebookDisplay):
    """The result of `regress`.

    In every frame, c is NaN for a model without that parameter, and ranks count from 0.
    """

    # model, equation, c, a, b, rmse, nested_rmse, mean_work_rmse, weekly_mean, nested_weekly_mean
    models: pd.DataFrame
    weekly: pd.DataFrame  # model, week, works, c, a, b, rmse, nested_rmse
    c_curves: pd.DataFrame  # model, c, rmse
    predictions: pd.DataFrame  # work, week, sales, views, and each model's held-out prediction
    evidence: dict[str, Evidence]  # for "rank" and "snippet"
    views_fit: ViewsFit
    effect_rows: EffectRowCounts
    sample: Sample
    curve: CtrCurve
    notes: tuple[str, ...]
    over_time: Regression | None = None  # refitted with each week's search, if they vary
    snapshot: str | None = None
    sales_estimates: SalesEstimates | None = None  # if sales are estimated from chart ranks

    def __repr__(self) -> str:
        return f"<Regression of {len(self.predictions):,} rows; see summary()>"

    @property
    def left_out(self) -> pd.DataFrame:
        """The columns work, week and reason, for each row excluded from the paper's tables."""
        return self.sample.left_out

    @property
    def rows_dropped(self) -> int:
        return len(self.left_out)

    @property
    def left_out_counts(self) -> pd.DataFrame:
        """The columns reason, description, rows and works, for each exclusion reason."""
        counts = self.left_out.groupby("reason")["work"].agg(rows="size", works="nunique")
        reasons = pd.DataFrame(EXCLUSION_REASONS.items(), columns=["reason", "description"])
        return reasons.merge(counts.reset_index(), on="reason")

    @property
    def works(self) -> pd.DataFrame:
        """The columns work, weeks (used) and error_share (of the baseline's squared error)."""
        weeks = self.predictions.groupby("work").size()
        shares = compute_error_shares(self.predictions)
        return pd.DataFrame({"weeks": weeks, "error_share": shares}).reset_index()

    @property
    def ctr_curve(self) -> pd.DataFrame:
        """The columns position (from 1) and ctr."""
        return self.curve.to_frame()

    @property
    def effects(self) -> pd.DataFrame:
        """Each feature's verdict, direct and reverse interval, permutation p-values and reason."""
        return pd.DataFrame(
            [{"feature": name, **evidence.to_dict()} for name, evidence in self.evidence.items()]
        )

    @property
    def drivers(self) -> pd.DataFrame:
        """The columns feature and work, and effect, low, high and verdict without that work."""
        rows = [
            {"feature": name, **driver}
            for name, evidence in self.evidence.items()
            for driver in evidence.get_driver_records()
        ]
        return pd.DataFrame(rows, columns=["feature", "work", "effect", "low", "high", "verdict"])

    @property
    def changing_works(self) -> dict[str, int]:
        """The number of works with more than one value of each feature."""
        rows = self.sample.rows
        return {name: count_changing_works(rows, FEATURES[name]) for name in self.sample.features}

    def tables(self) -> list[PaperTable]:
        """Return the paper's tables, each with a `number`, a `title` and a `frame`."""
        return build_paper_tables(self.models, self.weekly)

    def findings(self) -> list[str]:
        """Return the findings on each feature and on views, and a caveat if there is an effect."""
        return [*format_findings(self), *format_estimate_findings(self.sales_estimates)]

    def summary(self) -> str:
        """Return the text that `rankdrift regress` prints."""
        return format_regression_summary(self)

    def to_frame(self) -> pd.DataFrame:
        """Return one row per model: its pooled metrics, then its RMSE in each week."""
        weeks = self.weekly.pivot(index="model", columns="week", values="rmse")
        return self.models.join(weeks.add_prefix("rmse_week_"), on="model")

    def to_markdown(self) -> str:
        """Return the paper's tables and the effects as Markdown."""
        tables = [table.to_markdown() for table in self.tables()]
        labels = format_estimate_findings(self.sales_estimates)
        return "\n\n".join([*tables, format_effects_markdown(self), *labels]) + "\n"

    def to_latex(self) -> str:
        """Return the paper's tables and the effects as LaTeX."""
        tables = [table.to_latex() for table in self.tables()]
        labels = map(escape_latex, format_estimate_findings(self.sales_estimates))
        return "\n\n".join([*tables, format_effects_latex(self), *labels]) + "\n"

    def to_dict(self) -> dict[str, Any]:
        """Return the output of `rankdrift regress --json`, without the provenance."""
        models = to_records(self.models)
        for model in models:
            weeks = to_records(self.weekly[self.weekly["model"] == model["model"]])
            for metric in ("rmse", "nested_rmse", "c", "a", "b"):
                model[f"weekly_{metric}"] = {str(week["week"]): week[metric] for week in weeks}
        return {
            "models": models,
            "evidence": {
                name: {
                    **evidence.to_dict(),
                    "sentence": format_verdict(evidence, self.sample.controls),
                    "drivers": evidence.get_driver_records(),
                }
                for name, evidence in self.evidence.items()
            },
            "views": self.views_fit.to_dict(),
            "sales_estimates": self.sales_estimates and self.sales_estimates.to_dict(),
            "controls": list(self.sample.controls),
            "findings": self.findings(),
            "rows": len(self.predictions),
            "rows_dropped": self.rows_dropped,
            "works": to_records(self.works),
            "left_out": to_records(self.left_out),
            "effect_fit": asdict(self.effect_rows),
            "ctr": {
                "curve": self.curve.name,
                "rates": list(self.curve.rates),
                "rows_past_curve": count_rows_past_curve(self.sample, self.curve),
            },
            "search_gap_days": summarize_search_gaps(self.sample),
            "changing_works": self.changing_works,
            "notes": list(self.notes),
            "over_time": self.over_time.to_dict() if self.over_time else None,
        }
