"""Click-through rates by position, for the model that divides views by them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from rankdrift.analysis.frames import require_columns
from rankdrift.analysis.sales.columns import FloatArray, read_numeric_column
from rankdrift.errors import InputError

# Click-through rates in percent, by position from 1. All are quoted from secondary sources.
BUILT_IN_CTR_PERCENTAGES = {
    # NetBooster's 2014 study, which the paper uses, as quoted at prnavi.net/seo-upper-display/
    "netbooster_2014": (19.35, 15.09, 11.45, 8.86, 7.21, 5.85, 4.63, 3.93, 3.35, 2.82),
    # seoClarity's 2021 study, Japan, as quoted at bring-flower.com/blog/click-through-rate
    "seoclarity_2021_japan": (
        *(13.94, 7.52, 4.68, 3.91, 2.98, 2.42, 2.06, 1.78, 1.46, 1.32),
        *(1.03, 1.0, 1.07, 1.34, 1.65, 2.19, 2.54, 2.83, 2.91, 2.85),
    ),
    # SISTRIX's 2020 study, as quoted at seolaboratory.jp/29132/
    "sistrix_2020": (28.5, 15.7, 11.0, 8.0, 7.2, 5.1, 4.0, 3.2, 2.8, 2.5),
}


@dataclass(frozen=True)
class CtrCurve:
    name: str
    rates: tuple[float, ...]  # fractions, for positions 1, 2, ...

    def get_rates(self, ranks: FloatArray) -> FloatArray:
        """Return the rate at each 0-based rank; ranks beyond the curve use its last rate."""
        return np.array(self.rates)[np.minimum(ranks, len(self.rates) - 1).astype(int)]

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame({"position": range(1, len(self.rates) + 1), "ctr": self.rates})


def load_ctr_curve(ctr: str | pd.DataFrame) -> CtrCurve:
    """Load a click-through curve.

    Args:
        ctr: The name of a built-in curve, or a table of position and either ctr or ctr_percent.

    Returns:
        The curve, with rates as fractions.

    Raises:
        InputError: The name is unknown or the table is invalid.
    """
    if isinstance(ctr, str):
        if ctr not in BUILT_IN_CTR_PERCENTAGES:
            raise InputError(
                f"Unknown click-through curve ctr={ctr!r}; expected "
                f"{', '.join(BUILT_IN_CTR_PERCENTAGES)}, or a table of position and ctr."
            )
        return CtrCurve(
            ctr, tuple(round(percent / 100, 4) for percent in BUILT_IN_CTR_PERCENTAGES[ctr])
        )
    require_columns(ctr, ["position"], "click-through curve")
    if ("ctr" in ctr) == ("ctr_percent" in ctr):
        raise InputError(
            "A click-through curve requires exactly one of the columns ctr (a fraction) "
            "and ctr_percent."
        )
    column, divisor = ("ctr", 1) if "ctr" in ctr else ("ctr_percent", 100)
    positions = read_numeric_column(ctr, "position", required=True)
    rates = read_numeric_column(ctr, column, required=True) / divisor
    if ctr.empty or sorted(positions) != list(range(1, len(ctr) + 1)):
        raise InputError(
            "The position column of a click-through curve must count from 1, with no "
            "duplicates and none skipped."
        )
    return CtrCurve("custom", tuple(rates[positions.argsort()].tolist()))
