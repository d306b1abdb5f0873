"""The sales models. Each is sales = a * views * w + b, and they differ in the weight w."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from rankdrift.analysis.sales.columns import BoolArray, FloatArray, IndexArray
from rankdrift.analysis.sales.ctr import CtrCurve
from rankdrift.analysis.sales.panel import FEATURES

C_GRID = np.arange(1, 40) / 10
_NO_C = np.array([np.nan])
_MAX_WEIGHT = 1e75  # above this, squared errors could overflow
_TIE_TOLERANCE = 1e-10  # relative difference attributed to rounding error


@dataclass(frozen=True)
class PlotStyle:
    """How charts draw a model.

    Attributes:
        color_index: An index into the chart palette, which wraps around.
        marker: A Matplotlib marker.
        marker_size: The marker size in points.
    """

    color_index: int = 3
    marker: str = "v"
    marker_size: float = 5


@dataclass(frozen=True)
class Model:
    """A model sales = a * views * w + b.

    Attributes:
        name: The name in tables, JSON and charts.
        feature: "rank" or "snippet"; None only for the baseline.
        formula: w as the report prints it, with r for the rank and l for the snippet length.
        weight: Computes w from a column of feature values and a row of c values.
        style: The line style in charts.
        equation: The equation number in the paper, or None for a model that is not in it.
        has_c: Whether w depends on c.
        uses_ctr: Whether `weight` receives the click-through rate at the rank, not the rank.
    """

    name: str
    feature: str | None
    formula: str
    weight: Callable[[FloatArray, FloatArray], FloatArray]
    style: PlotStyle = PlotStyle()
    equation: int | None = None
    has_c: bool = True
    uses_ctr: bool = False

    def compute_weighted_views(
        self, rows: Mapping[str, FloatArray] | pd.DataFrame, c: FloatArray
    ) -> FloatArray:
        """Return views * w with shape [row, c]."""
        views = np.asarray(rows["views"])[:, None]
        values = np.asarray(rows[FEATURES[self.feature]])[:, None] if self.feature else views
        return views * self.weight(values, c)


# Models with the same functional form share a style.
_LOG_STYLE = PlotStyle(0, "o", 8)
_POWER_STYLE = PlotStyle(1, "s", 5)
_EXP_STYLE = PlotStyle(2, "^", 6)

# The baseline must be first.
MODELS = [
    Model("baseline", None, "1", lambda views, c: np.ones_like(views), equation=9, has_c=False),
    Model(
        "rank_log",
        "rank",
        "log(1 + c + r) / log(1 + c)",
        lambda rank, c: np.log1p(c + rank) / np.log1p(c),
        _LOG_STYLE,
        equation=1,
    ),
    Model(
        "rank_power", "rank", "(r + 1)^c", lambda rank, c: (rank + 1) ** c, _POWER_STYLE, equation=2
    ),
    Model("rank_exp", "rank", "(1 + c)^r", lambda rank, c: (1 + c) ** rank, _EXP_STYLE, equation=3),
    Model(
        "rank_ctr",
        "rank",
        "1 / click-through rate at position r + 1",
        lambda rate, c: 1 / rate,
        PlotStyle(4, "D", 5),
        equation=4,
        has_c=False,
        uses_ctr=True,
    ),
    Model(
        "snippet_log",
        "snippet",
        "log(1 + c + l/100) / log(1 + c)",
        lambda length, c: np.log1p(c + length / 100) / np.log1p(c),
        _LOG_STYLE,
        equation=5,
    ),
    Model(
        "snippet_power",
        "snippet",
        "(l/100)^c",
        lambda length, c: (length / 100) ** c,
        _POWER_STYLE,
        equation=6,
    ),
    Model(
        "snippet_exp",
        "snippet",
        "(1 + c)^(l/100)",
        lambda length, c: (1 + c) ** (length / 100),
        _EXP_STYLE,
        equation=7,
    ),
]


def get_model(name: str) -> Model:
    """Look up a model's declaration.

    Args:
        name: The name of an entry of `MODELS`.

    Returns:
        That entry.

    Raises:
        KeyError: No model has that name.
    """
    return {model.name: model for model in MODELS}[name]


def build_models(features: Collection[str], curve: CtrCurve) -> list[Model]:
    """Return the baseline and the models of `features`, with `curve` bound where it is used."""
    return [
        _bind_ctr_curve(model, curve) if model.uses_ctr else model
        for model in MODELS
        if model.feature is None or model.feature in features
    ]


def drop_overflowing_models(models: list[Model], rows: pd.DataFrame) -> list[Model]:
    """Return the `models` that have at least one c whose weights on `rows` do not overflow."""
    return [
        model
        for model in models
        if model.feature is None
        or _compute_weights(model, rows[FEATURES[model.feature]].unique())[0].size
    ]


def _compute_weights(model: Model, values: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return each c that does not overflow on `values`, and the weights as [value, c]."""
    grid = C_GRID if model.has_c else _NO_C
    with np.errstate(over="ignore"):
        weights = model.weight(values[:, None], grid)
    is_finite = weights.max(axis=0) <= _MAX_WEIGHT
    return grid[is_finite], weights[:, is_finite]


def _bind_ctr_curve(model: Model, curve: CtrCurve) -> Model:
    return replace(
        model, weight=lambda rank, c: model.weight(curve.get_rates(rank), c), uses_ctr=False
    )


@dataclass(frozen=True)
class Family:
    """All models of one feature at every c, as one matrix of candidate weights."""

    feature: str
    spans: dict[str, slice]  # each model's candidates
    c: FloatArray  # [candidate]
    weights: FloatArray  # [level, candidate]; a level is one distinct value of the feature
    levels: IndexArray  # [work, slot]: one slot for each week if the value changes, else just one

    @property
    def is_time_varying(self) -> bool:
        return self.levels.shape[1] > 1


def build_family(feature: str, models: list[Model], rows: pd.DataFrame) -> Family:
    values, level = np.unique(rows[FEATURES[feature]].to_numpy(), return_inverse=True)
    spans, grids, weight_blocks, start = {}, [], [], 0
    for model in (model for model in models if model.feature == feature):
        grid, weights = _compute_weights(model, values)
        grids.append(grid)
        weight_blocks.append(weights)
        spans[model.name] = slice(start, start := start + len(grids[-1]))
    weights = np.ascontiguousarray(np.hstack(weight_blocks))
    return Family(feature, spans, np.concatenate(grids), weights, _build_level_matrix(rows, level))


def _build_level_matrix(rows: pd.DataFrame, level: IndexArray) -> IndexArray:
    work = pd.factorize(rows["work"])[0]
    first_levels = level[np.unique(work, return_index=True)[1]]
    if (first_levels[work] == level).all():
        return first_levels.reshape(-1, 1)
    weeks, week = np.unique(rows["week"], return_inverse=True)
    series = np.full((len(first_levels), len(weeks)), np.nan)
    series[work, week] = level
    # A permutation may assign this series to a work with other weeks, so gaps are filled.
    filled = pd.DataFrame(series).ffill(axis=1).bfill(axis=1)
    return np.array(filled, dtype=np.intp, order="C")


def is_at_most(error: FloatArray, other: FloatArray | float) -> BoolArray:
    """Return whether `error` <= `other`, within `_TIE_TOLERANCE`."""
    return error <= other * (1 + _TIE_TOLERANCE)


def find_min_index(errors: FloatArray) -> IndexArray:
    """Return the index of the minimum along the last axis; ties resolve to the first."""
    return is_at_most(errors, errors.min(axis=-1, keepdims=True)).argmax(axis=-1)
