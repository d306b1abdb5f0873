"""`predict` with the week and a work's earlier weeks, on a generated panel of decaying sales."""

import numpy as np
import pandas as pd
import pytest

from rankdrift.analysis.sales import predict
from rankdrift.analysis.sales.simulate import generated_panel

WORK = "generated-0003"


@pytest.fixture
def panel():
    panel = generated_panel(5, works=30, weeks=8, off_chart=0)[["work", "week", "sales", "views"]]
    return panel.assign(sales=panel["sales"] * 0.6 ** panel["week"])


def test_unseen_work_follows_the_decay_by_week(panel):
    result = predict(panel, pd.DataFrame({"views": 15_000, "week": [1, 8]}))
    first, last = result.rows["predicted"]
    assert last / first == pytest.approx(0.6**7, rel=0.3)
    assert set(result.rows["inputs"]) == {"views, week"}


def test_earlier_weeks_reduce_error_below_the_naive_forecast():
    panel = generated_panel(5, works=30, weeks=8, off_chart=0)
    new = panel[panel["week"] == 5]
    with_history, without_history = predict(panel, new), predict(panel, new.drop(columns="work"))
    errors = [
        np.log(r.rows["predicted"] / new["sales"]).std() for r in (with_history, without_history)
    ]
    assert errors[0] < 0.75 * errors[1]
    (model,) = (row for row in with_history.to_dict()["candidates"] if row["chosen"])
    assert model["nested_rmse"] < model["naive_rmse"]
    assert "* last week's sales" in with_history.summary()


def test_prediction_ignores_sales_of_that_week_and_later(panel):
    is_future = (panel["work"] == WORK) & (panel["week"] >= 5)
    changed = panel.assign(sales=panel["sales"].mask(is_future, 1e6))
    expected, actual = (predict(p, p[is_future][:1], exclude=[WORK]).rows for p in (panel, changed))
    pd.testing.assert_frame_equal(actual, expected)
    assert actual["previous_week"].tolist() == [4]


def test_rows_that_fail_where_are_not_used_as_history(panel):
    new = pd.DataFrame({"work": [WORK], "week": 7, "views": 15_000})
    assert predict(panel, new, where="week <= 5").rows["previous_week"].tolist() == [5]


def test_rows_without_usable_history_are_explained(panel):
    new = pd.DataFrame(
        {"work": ["Other", WORK, WORK, WORK], "week": [2, None, 16, 1], "views": 9e3}
    )
    result = predict(panel, new)
    assert result.rows["previous_sales"].isna().all()
    notes = " ".join(result.notes)
    for phrase in ("(Other): the panel has no sales", "no week was given", "too few works have"):
        assert phrase in notes
