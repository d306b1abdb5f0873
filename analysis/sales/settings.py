"""Default and recorded settings of `regress` and `predict`.

Commands import this module at start-up, so it must not import numpy or pandas.
"""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass

DEFAULT_CTR_CURVE = "netbooster_2014"
DEFAULT_PERMUTATIONS = 999
DEFAULT_SEED = 0
DEFAULT_LEVEL = 0.9


@dataclass(frozen=True)
class RegressSettings:
    """The options of `regress` that its provenance records; the defaults are the command's.

    Attributes:
        panel: The panel name, or None for the only panel.
        ctr: The name of a built-in click-through curve, or the columns of a custom curve.
        where: The row filter condition.
        exclude: The excluded works.
        without: The skipped features.
        permutations: The number of permutations per test.
        controls: The covariates of the effects.
    """

    panel: str | None = None
    ctr: str | Mapping[str, Sequence[float]] = DEFAULT_CTR_CURVE
    where: str | None = None
    exclude: Sequence[str] = ()
    without: Sequence[str] = ()
    permutations: int = DEFAULT_PERMUTATIONS
    controls: Sequence[str] = ()

    def to_dict(self) -> dict[str, object]:
        """Return the recorded form, in which the order of repeated options is normalized."""
        settings = asdict(self) | {
            name: sorted(getattr(self, name)) for name in ("exclude", "without", "controls")
        }
        if not self.controls:
            # Keeps the settings equal to those recorded before the option existed.
            del settings["controls"]
        return settings
