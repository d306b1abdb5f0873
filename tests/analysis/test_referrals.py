"""`regress_referrals` and `pair_months`, on generated data."""

import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats

from rankdrift.analysis.referrals import pair_months, regress_referrals
from rankdrift.analysis.referrals.simulate import generate_referrals
from rankdrift.errors import InputError

TERMS = {
    "rank": "np.log1p(search_rank)",
    "snippet": "np.log(snippet_chars)",
    "ai_overview": "has_ai_overview[T.True]",
}
FORMULA = (
    "np.log(search_referrals / link_referrals) ~ np.log1p(search_rank) + np.log(snippet_chars)"
    " + has_ai_overview + C(month)"
)


@pytest.mark.parametrize(
    ("month_count", "design", "effects"), [(1, "between", ""), (4, "within", " + C(article)")]
)
def test_estimates_equal_statsmodels(month_count, design, effects):
    frame = generate_referrals(-0.3, 1, 30, month_count).sample(frac=0.9, random_state=0)
    expected = smf.ols(FORMULA + effects, frame).fit().params
    evidence = regress_referrals(frame).to_dict()["evidence"]
    for feature, term in TERMS.items():
        assert evidence[feature]["design"] == design
        assert evidence[feature]["effect"] == pytest.approx(expected[term], abs=1e-8)


def test_interval_equals_explicit_jackknife():
    frame = generate_referrals(-0.3, 2, 16, 1)
    refits = [
        smf.ols(FORMULA, frame[frame["article"] != article]).fit().params[TERMS["rank"]]
        for article in frame["article"]
    ]
    rank = regress_referrals(frame).evidence["rank"]
    margin = stats.t.ppf(0.975, 15) * np.sqrt(15 * np.var(refits))
    assert rank.high - rank.effect == pytest.approx(margin)


def test_rows_per_search_are_averaged_in_logs():
    frame = generate_referrals(-0.3, 3, 20, 1)
    searches = pd.concat([frame, frame.assign(search_rank=3), frame.assign(search_rank=None)])
    rows = regress_referrals(searches).to_frame()
    assert np.allclose(rows["search_rank"] + 1, np.sqrt((frame["search_rank"] + 1) * 4))


def test_missing_values_are_left_out_and_sparse_features_drop_no_rows():
    frame = generate_referrals(-0.3, 4, 40, 1).astype({"link_referrals": "Int64"})
    frame.loc[0, "link_referrals"], frame.loc[1, "search_referrals"] = pd.NA, 0
    frame["snippet_chars"] = frame["snippet_chars"].where(frame.index > 30)
    result = regress_referrals(frame.assign(has_ai_overview=False))
    assert result.evidence["rank"].row_count == 38 and result.evidence["rank"].controls == ()
    assert {result.evidence[name].verdict for name in ("snippet", "ai_overview")} == {
        "too little data"
    }
    assert "2 without a count" in result.summary()
    json.dumps(result.to_dict(), allow_nan=False)


@pytest.mark.parametrize(("effect", "expected"), [(-1, "supports"), (1, "contradicts")])
def test_verdict_states_the_direction(effect, expected):
    assert expected in regress_referrals(generate_referrals(effect, 5)).findings()[0]


@pytest.mark.parametrize("row_count", [0, 14])
def test_few_articles_are_too_little_data(row_count):
    result = regress_referrals(generate_referrals(-0.3, 6, 20, 1).head(row_count))
    assert result.evidence["rank"].effect is None and "too little data" in result.summary()


def test_rank_that_changes_only_with_the_month_is_not_identified():
    frame = generate_referrals(0, 7, 20, 2).assign(search_rank=[0, 3] * 20)
    assert "cannot be separated" in regress_referrals(frame).evidence["rank"].reason


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"search_rank": -1}, "Invalid search_rank -1"),
        ({"link_referrals": "many"}, "Invalid link_referrals 'many'"),
        ({"month": None}, "without its month"),
        ({"article": "A"}, "different referrals"),
    ],
)
def test_invalid_frame_is_rejected(columns, expected):
    with pytest.raises(InputError, match=expected):
        regress_referrals(generate_referrals(0, 8, 20, 1).assign(**columns))


@pytest.mark.parametrize(
    ("days", "months", "gap"),
    [
        (["2025-02-03", "2025-03-03", "2025-05-01"], {"2025-02", "2025-03"}, 0),
        (["2025-05-01", "2025-06-01"], {"2025-03"}, 2),
        (["2024-12-01"], {"2025-01"}, 1),
    ],
)
def test_months_are_paired_exactly_or_else_with_the_nearest(days, months, gap):
    frame = generate_referrals(0, 9, 20, 3)
    first = frame.drop_duplicates("article")
    searches = pd.concat([first.assign(day=day, query="main") for day in days])
    searches = pd.concat([searches, first.assign(day=days[0], query="other", search_rank=50)])
    referrals = frame[["article", "month", "search_referrals", "link_referrals"]]
    result = regress_referrals(pair_months(searches, referrals))
    assert (set(result.rows["month"]), result.gap_months) == (months, gap)
    assert np.allclose(result.rows.groupby("article")["search_rank"].max(), first["search_rank"])
    assert (f"a gap of {gap} month" in result.findings()[-1]) == bool(gap)
