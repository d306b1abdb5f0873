"""The position-based click model: P(click) = examination(position) · appeal(item).

Appeal is profiled out of a Poisson likelihood, which leaves a small concave problem over positions
whose estimate is consistent for any number of rare items. Only items shown at several positions
inform the curve, so ranking by appeal does not bias it.
"""

from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd
from scipy.sparse import block_array, csr_array
from scipy.sparse.csgraph import connected_components

from rankdrift.analysis.clicks.arrays import BoolArray, FloatArray, IntArray, divide_or_nan
from rankdrift.analysis.clicks.log import EncodedLog, Scope, encode_log
from rankdrift.errors import InputError

MAX_POSITION = 200
_Z_95 = 1.959964


@dataclass(frozen=True)
class PositionModel:
    """A fitted position-based click model.

    Attributes:
        curve: The observed columns position (from 1), impressions, clicks and raw_ctr, and the
            fitted columns ctr (of an average item), examination (1 at the first fitted position),
            examination_low and examination_high. Fitted columns are NaN at positions that are not
            identifiable.
        appeal: Each item's clicks divided by those of an average item in the same positions.
    """

    curve: pd.DataFrame
    appeal: FloatArray


def fit_positions(log: EncodedLog) -> PositionModel | None:
    """Fit the model to `log`, or return None if it has no positions or click rates."""
    position = log.positions
    is_included = log.shown & (position >= 1) & (position <= MAX_POSITION)
    if not log.has_rates or not is_included.any():
        return None
    column, item, clicked = (
        position[is_included] - 1,
        log.item[is_included],
        log.clicked[is_included],
    )
    unit = (
        item if log.level == "item" else pd.factorize(log.events["item"], sort=True)[0][is_included]
    )
    if "query" in log.events:
        # Appeal depends on the query, so each (query, item) pair has its own parameter.
        query = pd.factorize(log.events["query"])[0][is_included]
        unit = pd.factorize(query * (int(unit.max()) + 1) + unit)[0]
    shape = unit.max() + 1, column.max() + 1
    shown = csr_array((np.ones(len(unit)), (unit, column)), shape=shape)
    clicks = csr_array((np.ones(clicked.sum()), (unit[clicked], column[clicked])), shape=shape)

    examination, standard_error = np.full((2, shape[1]), np.nan)
    if (is_identifiable := _select_identifiable_positions(shown, clicks)).sum() >= 2:
        examination[is_identifiable], standard_error[is_identifiable] = _fit_examination(
            shown[:, is_identifiable], clicks[:, is_identifiable]
        )
    impressions, click_counts = shown.sum(axis=0), clicks.sum(axis=0)
    is_modelled = ~np.isnan(examination)
    ctr = examination * divide_or_nan(
        click_counts[is_modelled].sum(), np.nansum(impressions * examination)
    )
    curve = pd.DataFrame(
        {
            "position": np.arange(1, shape[1] + 1),
            "impressions": impressions.astype(int),
            "clicks": click_counts.astype(int),
            "raw_ctr": divide_or_nan(click_counts, impressions),
            "ctr": np.minimum(ctr, 1),
            "examination": examination,
            "examination_low": examination * np.exp(-_Z_95 * standard_error),
            "examination_high": examination * np.exp(_Z_95 * standard_error),
        }
    )
    item_count = len(log.item_ids)
    item_clicks = np.bincount(item, clicked & is_modelled[column], item_count)
    appeal = divide_or_nan(item_clicks, np.bincount(item, np.nan_to_num(ctr)[column], item_count))
    return PositionModel(curve[impressions > 0].reset_index(drop=True), appeal)


def estimate_position_curve(
    events: pd.DataFrame, *, since: date | str | None = None, until: date | str | None = None
) -> pd.DataFrame:
    """Estimate the click-through rate by position, for the `ctr` option of the sales models.

    Args:
        events: Columns user, item, clicked and position (from 1), and optionally query and time.
        since: The first UTC date of `time` to include.
        until: The last UTC date of `time` to include.

    Returns:
        Columns position and ctr, from position 1 to the last position before a gap.

    Raises:
        InputError: If `events` is invalid, or positions 1 and 2 cannot be estimated.
    """
    model = fit_positions(encode_log(events, None, Scope(since=since, until=until)))
    if model is None:
        raise InputError("A position curve requires events with impressions, positions and clicks.")
    curve = model.curve.dropna(subset="ctr").reset_index(drop=True)
    contiguous_curve = curve.loc[curve["position"] == curve.index + 1, ["position", "ctr"]]
    if len(contiguous_curve) < 2:
        raise InputError(
            "Cannot estimate a position curve. It requires clicks at positions 1 and 2 on items "
            "that were shown at more than one position."
        )
    return contiguous_curve


def _select_identifiable_positions(shown: csr_array, clicks: csr_array) -> BoolArray:
    """Return a mask of the positions whose examination has a finite estimate.

    They form a strongly connected component of the graph with an edge from each position where an
    item was clicked to each position where it was shown. Of several components, the one with the
    most clicks is selected.
    """
    adjacency = block_array([[None, clicks.T], [shown, None]])
    components: IntArray = connected_components(adjacency, connection="strong")[1][: shown.shape[1]]
    has_multiple_positions = np.bincount(components) > 1
    return (
        components
        == (np.bincount(components, clicks.sum(axis=0)) * has_multiple_positions).argmax()
    )


def _fit_examination(shown: csr_array, clicks: csr_array) -> tuple[FloatArray, FloatArray]:
    """Return examination relative to the first position, and the standard error of its log."""
    unit_clicks, position_clicks = clicks.sum(axis=1), clicks.sum(axis=0)
    shown, clicks, unit_clicks = (
        shown[unit_clicks > 0],
        clicks[unit_clicks > 0],
        unit_clicks[unit_clicks > 0],
    )

    def compute_log_likelihood(log_examination: FloatArray) -> float:
        return float(
            (position_clicks * log_examination).sum()
            - (unit_clicks * np.log(shown @ np.exp(log_examination))).sum()
        )

    log_examination = np.log(position_clicks / shown.sum(axis=0))
    log_examination -= log_examination[0]
    while True:
        shares = shown * np.exp(log_examination) / (shown @ np.exp(log_examination))[:, None]
        expected = shares.T @ unit_clicks
        information = np.diag(expected) - (shares.T @ (shares * unit_clicks[:, None])).toarray()
        covariance = np.linalg.inv(information[1:, 1:])
        step = np.append(0, covariance @ (position_clicks - expected)[1:])
        step /= max(1, np.abs(step).max())
        while np.abs(step).max() > 1e-7 and compute_log_likelihood(
            log_examination + step
        ) <= compute_log_likelihood(log_examination):
            step /= 2
        log_examination += step
        if np.abs(step).max() <= 1e-7:
            return np.exp(log_examination), np.sqrt(np.append(0, np.diag(covariance)))
