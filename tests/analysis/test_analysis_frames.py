"""Analysis results do not depend on the dtypes or index of the input DataFrame."""

import re
from io import StringIO

import pandas as pd
import pytest

from rankdrift.analysis.clicks import evaluate_graph, generate_log, score_graph
from rankdrift.analysis.drift import drift
from rankdrift.analysis.sales import predict, regress
from rankdrift.analysis.sales.simulate import generated_panel
from rankdrift.errors import InputError

PANEL = generated_panel(5, works=16, weeks=5, rank_effect=0.5).drop(columns="true_sales")
# Daylight saving time starts in New York on 2024-03-10.
MONDAYS = pd.Timestamp("2024-02-26") + pd.to_timedelta(7 * (PANEL["week"] - 1), "D")
RESULTS = pd.DataFrame(
    {
        "date": ["2025-01-01", "2025-01-01", "2025-01-02", "2025-01-02"],
        "query": "q",
        "country": "jp",
        "position": [1, 2, 1, 2],
        "url": ["a.example", "wikipedia.org", "wikipedia.org", "a.example"],
    }
)
EVENTS = generate_log(3000, seed=1).events.astype({"user": str, "item": str})
EVENTS["time"] = 1_735_689_600 + 600 * EVENTS.index  # from 2025-01-01

CONVERTERS = {
    "nullable": lambda frame: frame.convert_dtypes(),
    "arrow": lambda frame: frame.convert_dtypes(dtype_backend="pyarrow"),
    "categorical": lambda frame: frame.astype("category"),
    "objects": lambda frame: frame.astype(object),
    "one index value": lambda frame: frame.set_axis([0] * len(frame)),
    "text": lambda frame: pd.read_csv(
        StringIO(frame.to_csv(index=False)), dtype=str, keep_default_na=False
    ),
}


def summarize_sales(panel):
    return regress(panel, permutations=0).summary()


def summarize_drift(results):
    return drift(results).summary()


def summarize_graph(events):
    return evaluate_graph(events, since="2025-01-05").summary()


@pytest.mark.parametrize("converter", CONVERTERS)
@pytest.mark.parametrize(
    ("analyse", "frame"),
    [(summarize_sales, PANEL), (summarize_drift, RESULTS), (summarize_graph, EVENTS)],
)
def test_summary_is_independent_of_dtypes_and_index(analyse, frame, converter):
    assert analyse(CONVERTERS[converter](frame)) == analyse(frame)


@pytest.mark.parametrize("analyse", [regress, drift, score_graph])
def test_analyses_reject_path_instead_of_dataframe(analyse):
    with pytest.raises(InputError, match="must be a DataFrame, not str"):
        analyse("data.csv")


@pytest.mark.parametrize(
    "weeks",
    [
        pytest.param(MONDAYS.astype(str), id="text"),
        pytest.param(MONDAYS.dt.date, id="dates"),
        pytest.param(MONDAYS.dt.tz_localize("America/New_York"), id="summer time"),
        pytest.param(MONDAYS.dt.to_period("W"), id="periods"),
    ],
)
def test_dates_convert_to_week_numbers(weeks):
    assert summarize_sales(PANEL.assign(week=weeks)) == summarize_sales(PANEL)


def test_regress_rejects_dates_with_fractional_week_offsets():
    with pytest.raises(InputError, match="not a multiple of 7 days apart"):
        regress(PANEL.assign(week=MONDAYS + pd.to_timedelta(PANEL["week"], "D")))


def test_predict_rejects_period_as_week_number():
    with pytest.raises(InputError, match="week must be an integer"):
        predict(PANEL, PANEL.assign(week=MONDAYS.dt.to_period("W")))


def test_position_column_is_one_based():
    with_positions = PANEL.assign(position=PANEL["search_rank"] + 1).drop(columns="search_rank")
    assert summarize_sales(with_positions) == summarize_sales(PANEL)


def test_summary_omits_comparison_when_baseline_is_selected():
    exact = PANEL.assign(sales=PANEL["views"] * 2 + 5000)[["work", "week", "views", "sales"]]
    summary = predict(exact, pd.DataFrame({"views": [100]})).summary()
    assert re.search(r"(?m)^ *100 +5,200 .* baseline", summary)
    assert re.findall(r"(?m)^(\w+) +views +\d+ ", summary) == ["baseline"]


@pytest.mark.parametrize(("zone", "hour"), [("Asia/Tokyo", 0), ("America/Los_Angeles", 22)])
def test_drift_uses_local_date_of_aware_timestamps(zone, hour):
    times = (pd.to_datetime(RESULTS["date"]) + pd.Timedelta(hours=hour)).dt.tz_localize(zone)
    assert summarize_drift(RESULTS.assign(date=times)) == summarize_drift(RESULTS)


def test_drift_country_is_case_insensitive():
    assert summarize_drift(RESULTS.assign(country=["JP", "JP", "jp", "jp"])) == summarize_drift(
        RESULTS
    )


def test_drift_summary_omits_snippet_columns_without_snippets():
    assert "length over time" not in summarize_drift(RESULTS)
    assert "length over time" in summarize_drift(RESULTS.assign(snippet_chars=100))


@pytest.mark.parametrize("unit", [10**3, 10**9])
def test_graph_detects_millisecond_and_nanosecond_timestamps(unit):
    assert summarize_graph(EVENTS.assign(time=EVENTS["time"] * unit)) == summarize_graph(EVENTS)
