"""The sentences that state a regression's findings."""

from collections.abc import Sequence

from rankdrift.analysis.sales.effects import Effect, Interval
from rankdrift.analysis.sales.evidence import Evidence
from rankdrift.analysis.sales.panel import FEATURE_LABELS
from rankdrift.analysis.sales.views_fit import ViewsFit
from rankdrift.presentation.sales.paper_tables import format_amount
lazy from rankdrift.analysis.sales.result import Regression

_CAVEAT = (
    "These are associations, not causes: anything that goes with both a work's search result and "
    "its sales, such as its popularity, can make or hide one."
)
_DOUBLING_DESCRIPTIONS = {
    "rank": "the one whose article is twice as far down the results (position 2 against 1)",
    "snippet": "the one whose article has a snippet twice as long",
}
_ARTICLE_DESCRIPTIONS = {"rank": "ranks lower in search", "snippet": "has a longer snippet"}
_MECHANISMS = {
    "rank": "This does not show that a worse rank helps sales. The paper's explanation is that "
    "fewer interested people find the article, so each view stands for more buyers.",
    "snippet": "The paper's explanation is that a long snippet answers the question, so fewer "
    "interested people open the article.",
}


def format_findings(result: Regression) -> list[str]:
    """Format the findings of a regression.

    Args:
        result: The result of `regress`.

    Returns:
        One finding per feature, one on views, and a caveat if any effect was estimated. If no
        feature was tested, the finding on views comes first.
    """
    controls, skipped = result.sample.controls, result.sample.skipped
    views_finding = format_views_finding(result.views_fit, controls)
    findings = [
        f"{FEATURE_LABELS[feature].capitalize()}: not tested ({skipped[feature]})."
        if feature in skipped
        else format_verdict(evidence, controls)
        for feature, evidence in result.evidence.items()
    ]
    if not result.sample.features:
        if len(reasons := set(skipped.values())) == 1:
            findings = [f"Search rank and snippet length: not tested ({reasons.pop()})."]
        return [views_finding, *findings]
    has_estimate = any(evidence.estimate.interval for evidence in result.evidence.values())
    return [*findings, views_finding, *([_CAVEAT] if has_estimate else [])]


def format_verdict(evidence: Evidence, controls: Sequence[str] = ()) -> str:
    """Format the verdict on one feature.

    Args:
        evidence: The feature's estimate.
        controls: The covariates of the fit.

    Returns:
        The verdict with its cause and the effect size, or the reason for having no estimate.
    """
    feature, interval = evidence.feature, evidence.estimate.interval
    label = FEATURE_LABELS[feature].capitalize()
    if interval is None:
        return f"{label}: too little data ({evidence.estimate.reason})."
    subject = (
        f"Of two works with equal {_join_names(['views', *controls])}, "
        f"{_DOUBLING_DESCRIPTIONS[feature]} sells"
    )
    if evidence.verdict == "no evidence":
        bounds = _format_bounds(interval)
        return f"{label}: no evidence of an association. {subject} anything from {bounds}."
    comparison = f"{subject} {_format_estimate(interval)}."
    if evidence.verdict == "inconclusive":
        return f"{label}: inconclusive. {comparison} {_explain_disagreement(evidence.estimate)}"
    is_positive = interval.effect > 0
    conclusion = (
        f"{label}: evidence that views {'understate' if is_positive else 'overstate'} a work's "
        f"sales when its Wikipedia article {_ARTICLE_DESCRIPTIONS[feature]}, "
        f"{'as the paper expects' if is_positive else 'contradicting the paper'}."
    )
    agreement = f"At equal sales it has {'fewer' if is_positive else 'more'} views, which agrees."
    mechanism = [_MECHANISMS[feature]] if is_positive else []
    return " ".join([conclusion, comparison, agreement, *mechanism])


def format_views_finding(fit: ViewsFit, controls: Sequence[str] = ()) -> str:
    """Format how well views predict sales.

    Args:
        fit: The elasticity and the errors.
        controls: The covariates of the elasticity's fit.

    Returns:
        The elasticity or the reason for having none, and the error beside that of the mean.
    """
    if interval := fit.elasticity.interval:
        change = (
            _format_change(interval.effect)
            if interval.excludes_zero
            else f"anything from {_format_bounds(interval)}"
        )
        elasticity = (
            f"at the same {_join_names(['week', *controls])}, a work with twice the views sells "
            f"{change} (elasticity {interval.effect:.2f}, 95% interval: {interval.low:.2f} to "
            f"{interval.high:.2f})"
        )
    else:
        elasticity = f"no elasticity can be estimated ({fit.elasticity.reason})"
    gain = 1 - fit.rmse / fit.mean_rmse if fit.mean_rmse else 0
    comparison = f"{gain:.0%} less than" if gain >= 0.005 else "no better than"
    return (
        f"Views: {elasticity}. Predicting an unseen work's weekly sales from views alone has an "
        f"error (RMSE) of {format_amount(fit.rmse)}, {comparison} the "
        f"{format_amount(fit.mean_rmse)} of always predicting the mean."
    )


def _explain_disagreement(estimate: Effect) -> str:
    """Explain why the reverse regression does not confirm the direct one."""
    assert estimate.interval is not None
    if estimate.reverse is None:
        return "The reverse regression, of views on sales, cannot be fitted to confirm that."
    expected = "fewer" if estimate.interval.effect > 0 else "more"
    low, high = (
        _format_change(bound, "fewer") for bound in (estimate.reverse.low, estimate.reverse.high)
    )
    return (
        f"A real effect would also give it {expected} views at equal sales, but the reverse "
        f"regression finds {low} to {high}. Popularity alone can produce this pattern, if it "
        "affects the search result too."
    )


def _join_names(names: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))


def _format_estimate(interval: Interval) -> str:
    return f"{_format_change(interval.effect)} (95% interval: {_format_bounds(interval)})"


def _format_bounds(interval: Interval) -> str:
    return f"{_format_change(interval.low)} to {_format_change(interval.high)}"


def _format_change(effect: float, decrease_word: str = "less") -> str:
    """Format the relative change in the outcome when a term with coefficient `effect` doubles."""
    if effect > 10:
        return "over 1,000 times as much"
    change = 2**effect - 1
    digits = 1 if abs(change) < 0.1 else 0
    return f"{abs(change):,.{digits}%} {'more' if change >= 0 else decrease_word}"
