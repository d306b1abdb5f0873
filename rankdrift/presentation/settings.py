"""The recorded settings and input of an analysis, in words."""

from collections.abc import Mapping
from hashlib import sha256
from typing import Any

from rankdrift.analysis.clicks.settings import DEFAULT_SEED as DEFAULT_GRAPH_SEED
from rankdrift.analysis.clicks.settings import GraphSettings
from rankdrift.analysis.sales.settings import DEFAULT_LEVEL, RegressSettings
from rankdrift.analysis.sales.settings import DEFAULT_SEED as DEFAULT_REGRESS_SEED
from rankdrift.core.json_codec import encode_json

_DIGEST_CHARS = 8
_DEFAULTS: dict[str, dict[str, object]] = {
    "graph": GraphSettings().to_dict() | {"seed": DEFAULT_GRAPH_SEED},
    "regress": RegressSettings().to_dict() | {"seed": DEFAULT_REGRESS_SEED},
    "predict": RegressSettings().to_dict() | {"level": DEFAULT_LEVEL},
}
# In display order. A setting without an entry is shown as its name and value.
_TEMPLATES = {
    "log": "log “{}”",
    "panel": "panel “{}”",
    "compare": "compared with log “{}”",
    "explain": "the score of item “{}” explained",
    "explain_user": "the score of user “{}” explained",
    "target": "target {}",
    "queries": "only searches for {}",
    "since": "from {}",
    "until": "until {}",
    "where": "only rows where {}",
    "exclude": "excluding {}",
    "without": "without the models of {}",
    "controls": "controlling for {}",
    "ctr": "click-through curve {}",
    "permutations": "{} shuffles",
    "depth": "category depth {}",
    "scores_only": "scores only",
    "top": "top {} printed",
}


def describe_settings(analysis: str, settings: Mapping[str, Any], seed: int | None) -> str:
    """Describe the settings that differ from the defaults.

    Args:
        analysis: The recorded analysis name.
        settings: Its recorded settings.
        seed: Its random seed, or None.

    Returns:
        A phrase such as "Log “shop”; category depth 1", or "Default settings".
    """
    defaults = _DEFAULTS.get(analysis, {})
    values = dict.fromkeys(_TEMPLATES) | dict(settings) | {"seed": seed}
    text = "; ".join(
        _describe_setting(name, value)
        for name, value in values.items()
        if value not in (None, [], {}) and value != defaults.get(name)
    )
    return text[:1].upper() + text[1:] or "Default settings"


def _describe_setting(name: str, value: Any) -> str:
    match name, value:
        case "level", str():
            return f"{value} scores"
        case "level", _:
            return f"{100 * value:g}% intervals"
        case "ctr", dict():
            digest = sha256(encode_json(value)).hexdigest()
            return f"click-through curve from a file (digest {digest[:_DIGEST_CHARS]})"
        case "weeks", dict():
            return "for " + ", ".join(f"{key.replace('_', ' ')} {value[key]}" for key in value)
        case "weeks", str():
            return f"weeks from a file (digest {value[:_DIGEST_CHARS]})"
        case _, list():
            value = ", ".join(f"“{entry}”" for entry in value)
    return _TEMPLATES.get(name, f"{name.replace('_', ' ')} {{}}").format(value)


def describe_input(snapshot: str | None, digest: str) -> str:
    """Name the data of an analysis by `snapshot` or, if that is None, by `digest`."""
    if snapshot is not None:
        return f"snapshot {snapshot}"
    return f"data in no snapshot (digest {digest[:_DIGEST_CHARS]})"
