"""The sentences and tables of the referrals analysis."""

from math import expm1, log

import pandas as pd

from rankdrift.presentation.tables import COUNT_FORMAT, Column, Table, build_table, format_interval
from rankdrift.presentation.text import format_count, format_paragraphs
lazy from rankdrift.analysis.referrals.result import ReferralEvidence, ReferralRegression

TITLE = "Visits from search"
FEATURE_LABELS = {"rank": "Rank", "snippet": "Snippet length", "ai_overview": "AI overview"}
MODEL = (
    "An effect is on log(search referrals / link referrals), per unit of log(rank + 1), of "
    "log(snippet length), or of the share of searches with an AI overview. Referrals from links "
    "inside Wikipedia measure interest, and do not depend on rank. Intervals are from a "
    "leave-one-article-out jackknife."
)
LIMITS = (
    "Search referrals pool all engines and all queries, but a rank is that of one query.",
    "Link referrals also depend on how well linked an article is, which can bias a comparison "
    "between articles. Once ranks move, each article is compared with itself.",
    "The clickstream omits referrers with under 10 visits. Such counts are missing, not zero.",
)
# The change that each sentence describes, and its size in units of the regressor.
_CONTRASTS = {
    "rank": ("twice the position (2nd instead of 1st)", log(2)),
    "snippet": ("a snippet twice as long", log(2)),
    "ai_overview": ("an AI overview on the page", 1.0),
}
_DESIGNS = {
    "within": "Comparing each article with itself over time",
    "between": "Comparing different articles",
}
_LEFT_OUT_REASONS = {
    "no rank": "without a rank",
    "no count": "without a count of search or link referrals",
}
_COLUMNS = {
    "feature": Column("feature", "s"),
    "verdict": Column("verdict", "s"),
    "effect": Column("effect", "+.3f"),
    "interval": Column("95% interval", "s", align="r"),
    "design": Column("design", "s"),
    "article_count": Column("articles", COUNT_FORMAT),
    "row_count": Column("article-months", COUNT_FORMAT),
}


def format_findings(result: ReferralRegression) -> list[str]:
    """Return the verdict on each feature, and the gap between the paired months if there is one."""
    findings = [_format_verdict(name, evidence) for name, evidence in result.evidence.items()]
    if gap := result.gap_months:
        rows = result.used_rows
        is_single = rows["search_month"].nunique() == 1
        findings.append(
            f"Searches of {_format_months(rows['search_month'])} are paired with the nearest "
            f"clickstream, of {_format_months(rows['month'])}: a gap of "
            f"{'' if is_single else 'up to '}{format_count(gap, 'month')}. Too few articles have "
            "both in one month yet, so this assumes that their ranks did not change in between."
        )
    return findings


def _format_verdict(feature: str, evidence: ReferralEvidence) -> str:
    heading = f"{FEATURE_LABELS[feature]}: {evidence.verdict}"
    if evidence.effect is None or evidence.low is None or evidence.high is None:
        return f"{heading}; {evidence.reason}."
    contrast, size = _CONTRASTS[feature]
    change, low, high = (
        expm1(value * size) for value in (evidence.effect, evidence.low, evidence.high)
    )
    comparison = f"{_DESIGNS[str(evidence.design)]}, {contrast} goes with"
    if evidence.verdict == "no evidence":
        return (
            f"{heading} of an effect. {comparison} a change in visits from search of anywhere from "
            f"{low:+.0%} to {high:+.0%} (95% interval)."
        )
    smaller, larger = sorted((abs(low), abs(high)))
    sentence = (
        f"{heading} of an effect. {comparison} {abs(change):.0%} "
        f"{'fewer' if change < 0 else 'more'} visits from search at the same level of interest "
        f"(95% interval {smaller:.0%} to {larger:.0%})."
    )
    if feature == "rank":
        sentence += f" This {'supports' if change < 0 else 'contradicts'} the paper's hypothesis."
    return sentence


def _format_months(months: pd.Series) -> str:
    return " to ".join(dict.fromkeys([months.min(), months.max()]))


def describe_rows(result: ReferralRegression) -> str:
    """Return one sentence on the rows that are used, and one on those that are left out."""
    rows = result.used_rows
    period = "" if rows.empty else f" ({_format_months(rows['month'])})"
    text = (
        f"{format_count(len(rows), 'article-month')} of "
        f"{format_count(rows['article'].nunique(), 'article')}{period}."
    )
    counts = result.rows["left_out"].value_counts().sort_index()
    reasons = [f"{count:,} {_LEFT_OUT_REASONS[str(name)]}" for name, count in counts.items()]
    return f"{text} Left out: {', '.join(reasons)}." if reasons else text


def build_evidence_table(result: ReferralRegression) -> Table:
    """Return one row per feature, with its estimate and sample size."""
    frame = pd.DataFrame(
        {
            **evidence.to_dict(),
            "feature": FEATURE_LABELS[name],
            "interval": format_interval(evidence.low, evidence.high, "+.3f"),  # type: ignore[arg-type]
        }
        for name, evidence in result.evidence.items()
    )
    return build_table("Effects on visits from search", frame, _COLUMNS)


def format_summary(result: ReferralRegression) -> str:
    """Return the findings, the table of effects and the limits as plain text."""
    parts = [
        f"{TITLE}\n{format_paragraphs(result.findings(), '* ')}",
        build_evidence_table(result).to_text(),
        format_paragraphs([describe_rows(result), MODEL]),
        f"Limits\n{format_paragraphs(LIMITS, '* ')}",
    ]
    return "\n\n".join(parts)
