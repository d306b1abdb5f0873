"""How well views predict sales, regardless of any search feature."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from rankdrift.analysis.sales.effects import Effect, estimate_elasticity
from rankdrift.analysis.sales.evidence import to_interval_record
from rankdrift.analysis.sales.linear_fits import compute_rmse, predict_mean_out_of_fold
from rankdrift.analysis.sales.sample import Sample


@dataclass(frozen=True)
class ViewsFit:
    """The elasticity of sales with respect to views, and two errors on held-out works.

    Attributes:
        elasticity: The coefficient of log views on log sales, given the week and any controls.
        rmse: The RMSE of the paper's baseline, sales = a * views + b.
        mean_rmse: The RMSE of predicting the mean sales of the other works.
    """

    elasticity: Effect
    rmse: float
    mean_rmse: float

    def to_dict(self) -> dict[str, Any]:
        """Return the elasticity, its interval and both errors as one flat record."""
        bounds = to_interval_record(self.elasticity.interval)
        return {
            "elasticity": bounds.pop("effect"),
            **bounds,
            "reason": self.elasticity.reason,
            "rmse": self.rmse,
            "mean_rmse": self.mean_rmse,
        }


def fit_views(sample: Sample, predictions: pd.DataFrame) -> ViewsFit:
    """Measure how well views predict sales.

    Args:
        sample: The fitted rows.
        predictions: The columns work, sales and baseline, the latter predicted without the work.

    Returns:
        The elasticity and the errors.
    """
    sales = predictions["sales"].to_numpy()
    means = predict_mean_out_of_fold(sales, pd.factorize(predictions["work"])[0])
    return ViewsFit(
        estimate_elasticity(sample),
        compute_rmse(predictions["baseline"].to_numpy(), sales),
        compute_rmse(means, sales),
    )
