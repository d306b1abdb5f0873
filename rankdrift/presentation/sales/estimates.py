"""The findings of a regression whose sales are estimates."""

from collections.abc import Iterator

from rankdrift.analysis.sales.estimates import SalesEstimates
from rankdrift.analysis.sales.panel import FEATURE_LABELS
from rankdrift.presentation.estimates import describe_sales_bases


def format_estimate_findings(estimates: SalesEstimates | None) -> list[str]:
    """Format the label of estimated sales, and each verdict's sensitivity to the exponent.

    Args:
        estimates: A regression's `sales_estimates`.

    Returns:
        One finding, or none for reported sales.
    """
    if estimates is None:
        return []
    sentences = describe_sales_bases(estimates.bases)
    if estimates.sensitivity:
        sentences.append("The size of every effect is proportional to that assumed exponent.")
        sentences += _iter_sensitivity_sentences(estimates)
    return [" ".join(sentences)] if sentences else []


def _iter_sensitivity_sentences(estimates: SalesEstimates) -> Iterator[str]:
    exponents = ", ".join(f"{exponent:g}" for exponent in estimates.sensitivity)
    for refits in zip(*estimates.sensitivity.values(), strict=True):
        intervals = [evidence.estimate.interval for evidence in refits]
        if not any(intervals):
            continue
        effects = ", ".join(f"{entry.effect:.2f}" if entry else "unknown" for entry in intervals)
        verdicts = [evidence.verdict for evidence in refits]
        outcome = (
            f"stays the same ({verdicts[0]})"
            if len(set(verdicts)) == 1
            else f"changes ({', '.join(verdicts)})"
        )
        yield (
            f"With exponents {exponents}, the effect of {FEATURE_LABELS[refits[0].feature]} is "
            f"{effects}, and the verdict {outcome}."
        )
