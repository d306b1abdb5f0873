"""The tables of each analysis that are stored as views. The schema selects their columns."""

from collections.abc import Callable, Mapping
from typing import Any

lazy import pandas as pd

from rankdrift.db.frames import list_panel_names
from rankdrift.db.reading import Reading
from rankdrift.db.storage.result_tables import ResultTable
lazy from rankdrift.analysis.clicks.item_details import decompose_item_scores

type Settings = Mapping[str, Any]
type Frames = dict[str, pd.DataFrame]


def build_result_tables(
    reading: Reading, analysis: str, result: object, settings: Settings
) -> list[ResultTable]:
    """Select the tables to store for a result.

    Args:
        reading: The data that was analysed.
        analysis: The recorded analysis name, such as "regress".
        result: Its result.
        settings: Its recorded settings.

    Returns:
        The tables. An empty one is included, so that it replaces the previous analysis's rows.
    """
    if analysis not in _FRAME_SELECTORS:
        return []
    subject = settings.get("log") or ""
    if "panel" in settings:
        subject = settings["panel"] or list_panel_names(reading)[0]
    frames = _FRAME_SELECTORS[analysis](result, settings)
    return [ResultTable(name, subject, frame) for name, frame in frames.items()]


def _select_graph_frames(result: Any, settings: Settings) -> Frames:
    if settings["compare"] is not None:
        return {"item_comparisons": result.items.assign(log_b=result.names[1])}
    if settings["explain"] is not None or settings["explain_user"] is not None:
        return {}
    if result.level == "category":
        return {"category_scores": result.items.assign(category=result.items["item"])}
    positions = getattr(result, "positions", None)
    return {
        "item_scores": decompose_item_scores(result),
        "user_scores": result.users,
        "position_curves": pd.DataFrame() if positions is None else positions,
    }


def _select_regress_frames(result: Any, settings: Settings) -> Frames:
    fits = {"fixed": result} | ({"weekly": result.over_time} if result.over_time else {})
    fields = {"sales_models": "models", "sales_weekly_models": "weekly", "sales_effects": "effects"}
    return {
        name: pd.concat(getattr(fit, field).assign(searches=key) for key, fit in fits.items())
        for name, field in fields.items()
    }


def _select_predict_frames(result: Any, settings: Settings) -> Frames:
    return {"sales_predictions": result.rows}


def _select_drift_frames(result: Any, settings: Settings) -> Frames:
    fields = ("series", "shifts", "crossings", "domains")
    return {f"drift_{field}": getattr(result, field) for field in fields}


def _select_referral_frames(result: Any, settings: Settings) -> Frames:
    rows = [{"feature": name, **evidence.to_dict()} for name, evidence in result.evidence.items()]
    return {"referral_effects": pd.DataFrame(rows)}


_FRAME_SELECTORS: dict[str, Callable[[Any, Settings], Frames]] = {
    "graph": _select_graph_frames,
    "regress": _select_regress_frames,
    "predict": _select_predict_frames,
    "drift": _select_drift_frames,
    "referrals": _select_referral_frames,
}
