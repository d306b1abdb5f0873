"""Sales that are estimated from chart ranks, and the verdicts' sensitivity to the power law."""

from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from rankdrift.analysis.sales.effects import estimate_effects, get_log_model_rows
from rankdrift.analysis.sales.evidence import Evidence, to_interval_record
from rankdrift.analysis.sales.sample import Sample
from rankdrift.core.demand import POWER_LAW_EXPONENT, TOP_RANK_DEMAND

SENSITIVITY_EXPONENTS = (0.5, POWER_LAW_EXPONENT, 1.2)


@dataclass(frozen=True)
class SalesEstimates:
    """How the sales of a sample were estimated."""

    bases: list[str]
    sensitivity: dict[float, list[Evidence]]
    """The refitted effects by exponent. It is empty unless `bases` has `power_law`."""

    def to_dict(self) -> dict[str, Any]:
        """Return the bases, the exponent in use, and one record for each exponent and feature."""
        return {
            "bases": self.bases,
            "exponent": POWER_LAW_EXPONENT if "power_law" in self.bases else None,
            "sensitivity": [
                {
                    "exponent": exponent,
                    "feature": evidence.feature,
                    "verdict": evidence.verdict,
                    **to_interval_record(evidence.estimate.interval),
                }
                for exponent, refits in self.sensitivity.items()
                for evidence in refits
            ],
        }


def list_sales_bases(rows: pd.DataFrame) -> list[str]:
    """Return the distinct values of the optional column sales_basis, except `reported`."""
    return sorted(set(map(str, rows.get("sales_basis", pd.Series()).dropna())) - {"reported", ""})


def list_chart_controls(rows: pd.DataFrame) -> list[str]:
    """Return the control sales_chart if it varies. A rank means other sales on each chart."""
    return ["sales_chart"] if rows.get("sales_chart", pd.Series()).nunique() > 1 else []


def analyse_sales_estimates(sample: Sample) -> SalesEstimates | None:
    """Refit the effects for each of `SENSITIVITY_EXPONENTS`. Return None for reported sales."""
    if not (bases := list_sales_bases(get_log_model_rows(sample))):
        return None
    sensitivity = {}
    for exponent in SENSITIVITY_EXPONENTS if "power_law" in bases else ():
        rescaled = replace(
            sample,
            rows=_change_exponent(sample.rows, exponent),
            censored=_change_exponent(sample.censored, exponent),
        )
        effects, _ = estimate_effects(rescaled, driver_count=0)
        sensitivity[exponent] = [Evidence(name, effect) for name, effect in effects.items()]
    return SalesEstimates(bases, sensitivity)


def _change_exponent(rows: pd.DataFrame, exponent: float) -> pd.DataFrame:
    demand = rows[["sales", "cutoff"]]
    rescaled = TOP_RANK_DEMAND * (demand / TOP_RANK_DEMAND) ** (exponent / POWER_LAW_EXPONENT)
    is_converted = rows["sales_basis"].isin(["power_law"])
    return rows.assign(**{name: demand[name].mask(is_converted, rescaled[name]) for name in demand})
