"""The content of the charts, and their export."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib import font_manager

from rankdrift.analysis import charts
from rankdrift.analysis.charts.labels import truncate_label
from rankdrift.errors import InputError

pytestmark = pytest.mark.filterwarnings("error", "ignore::ResourceWarning")


def build_points(ranks, query="q", days=None):
    """Return one series' points. Each of `ranks` is a rank or a state name."""
    days = range(len(ranks)) if days is None else days
    return pd.DataFrame(
        {
            "query": query,
            "date": pd.Timestamp("2024-01-01") + pd.to_timedelta(list(days), unit="D"),
            "state": [rank if isinstance(rank, str) else "ranked" for rank in ranks],
            "rank": pd.array(
                [None if isinstance(value, str) else value for value in ranks], "Int64"
            ),
        }
    )


def plot_two_series(name):
    return charts.rank_over_time(
        pd.concat([build_points([1, 2], name), build_points([3, 4], "other")])
    )


def get_svg_texts(figure):
    root = ElementTree.fromstring(charts.to_svg(figure))
    return [node.text for node in root.iter("{http://www.w3.org/2000/svg}text")]


def build_weeks(**columns):
    return pd.DataFrame(
        {
            "week": [1, 2, 3],
            "week_start": ["2024-01-01", "2024-01-08", "2024-01-15"],
            "sales": [900, None, None],
            "cutoff": [300, 250, None],
            "views": [70, 80, None],
            "search_rank": 2,
            "snippet_chars": None,
            **columns,
        }
    )


def test_rank_axis_is_inverted_and_unranked_points_use_separate_bands():
    (axes,) = charts.rank_over_time(build_points([0, "blocked", 5, "absent", "failed", 2])).axes
    assert axes.yaxis_inverted()
    line, absent, gaps = axes.lines
    np.testing.assert_array_equal(line.get_ydata(), [0, np.nan, 5, np.nan, np.nan, 2])
    days = line.get_xdata()
    assert list(absent.get_xdata()) == [days[3]]
    assert list(gaps.get_xdata()) == [days[1], days[4]]
    tick_positions = {tick.get_text(): tick.get_position()[1] for tick in axes.get_yticklabels()}
    assert (
        5
        < absent.get_ydata()[0]
        == tick_positions["absent"]
        < gaps.get_ydata()[0]
        == tick_positions["no data"]
    )


def test_isolated_point_in_a_long_series_has_a_marker():
    (axes,) = charts.rank_over_time(build_points([1] * 60 + ["failed", 4, "failed"])).axes
    assert np.flatnonzero(axes.lines[0].get_markevery()).tolist() == [61]


def test_long_interval_interrupts_the_line():
    (axes,) = charts.rank_over_time(build_points([1, 1, 1, 5, 5], days=[0, 1, 2, 60, 61])).axes
    np.testing.assert_array_equal(axes.lines[0].get_ydata(), [1, 1, 1, np.nan, 5, 5])


def test_series_of_one_query_are_labeled_by_varying_keys():
    points = pd.concat(
        [build_points([1]).assign(country="jp"), build_points([2]).assign(country="us")]
    )
    assert {"jp", "us"} <= set(get_svg_texts(charts.rank_over_time(points)))


def test_more_than_six_series_are_rejected():
    with pytest.raises(InputError, match="6 series at most"):
        charts.rank_over_time(pd.concat([build_points([1], str(index)) for index in range(7)]))


@pytest.mark.parametrize("span", [0, 1, 4, 29, 100, 101, 365, 1000, 1001, 9000])
def test_date_axis_has_at_most_seven_ticks_and_shows_the_year(span):
    (axes,) = charts.rank_over_time(build_points([1, 2], days=[0, span])).axes
    labels = [tick.get_text() for tick in axes.get_xticklabels()]
    assert 1 <= len(labels) <= 7
    assert "2024" in labels[0]


def test_timeline_distinguishes_sales_from_cutoffs_and_missing_views_from_zero():
    views = pd.DataFrame({"day": ["2024-01-01", "2024-01-03"], "views": [10, 0]})
    searches = pd.DataFrame(
        {"observed_at": ["2024-01-09T03:00:00Z", "2026-01-01"], "state": "ranked", "rank": 4}
    ).assign(snippet_chars=120)
    figure = charts.work_timeline(build_weeks(), views, searches)
    sales, daily, ranks, snippets = figure.axes
    bars = [(bar.get_height(), bar.get_facecolor()[3]) for bar in sales.patches]
    assert bars == [(900, 1), (250, 0)]
    np.testing.assert_array_equal(daily.lines[0].get_ydata(), [10, np.nan, 0])
    assert [list(axes.lines[0].get_ydata()) for axes in (ranks, snippets)] == [[4], [120]]
    assert ranks.yaxis_inverted()
    assert len({axes.get_xlim() for axes in figure.axes}) == 1
    assert {"sales not collected", "1 search at other times"} <= set(get_svg_texts(figure))


def test_timeline_without_dates_uses_week_numbers():
    figure = charts.work_timeline(build_weeks(week_start=None))
    assert list(figure.axes[1].lines[0].get_xdata()) == [1, 2, 3]
    assert {"Week", "Wikipedia views a week", "not known"} <= set(get_svg_texts(figure))


def test_hexbin_plot_counts_every_point_and_limits_svg_size():
    generator = np.random.default_rng(0)
    items = pd.DataFrame(
        {"score": generator.lognormal(size=100_000), "ctr": generator.random(100_000)}
    )
    figure = charts.score_against(items)
    assert figure.axes[0].collections[0].get_array().sum() == len(items)
    assert len(charts.to_svg(figure)) < 200_000


@pytest.mark.parametrize("name", ["$x$", r"$\bad{$", "<script>&amp;", "_hidden", 'id="a" 1.2345'])
def test_special_characters_in_labels_are_rendered_literally(name):
    assert name in get_svg_texts(plot_two_series(name))


@settings(max_examples=15)
@given(st.text(min_size=1))
def test_any_text_gives_well_formed_svg(name):
    assert "other" in get_svg_texts(plot_two_series(name))


def test_truncated_label_keeps_its_prefix_and_suffix():
    label = truncate_label("始" + "長" * 100 + " (jp)", 12)
    assert label.startswith("始長")
    assert label.endswith("(jp)")
    assert len(label) < 16


def test_svg_is_independent_of_threads_and_rc_params():
    def render_svg(index):
        return charts.to_svg(plot_two_series(f"$キノ{index % 2}$"))

    expected = [render_svg(0), render_svg(1)] * 3
    user_settings = {"font.size": 30, "text.usetex": True, "timezone": "Asia/Tokyo"}
    with matplotlib.rc_context(user_settings), ThreadPoolExecutor(3) as pool:
        assert list(pool.map(render_svg, range(6))) == expected
        assert matplotlib.rcParams["font.size"] == 30


@pytest.mark.parametrize("file_format", ["svg", "png", "pdf"])
def test_exported_bytes_are_independent_of_the_clock(file_format, time_machine):
    first = charts.to_bytes(plot_two_series("plain"), file_format)
    time_machine.move_to("2040-01-01")
    assert charts.to_bytes(plot_two_series("plain"), file_format) == first


def test_pdf_uses_a_japanese_font_missing_from_the_font_cache(monkeypatch):
    fonts = font_manager.fontManager
    if "Noto Sans CJK JP" not in fonts.get_font_names():
        pytest.skip("Noto Sans CJK is not installed")
    monkeypatch.setattr(fonts, "ttflist", [f for f in fonts.ttflist if "matplotlib" in f.fname])
    pdf = charts.to_bytes(plot_two_series("キノの旅"), "pdf")
    assert b"NotoSansCJKjp" in pdf
    assert b"LastResort" not in pdf


def test_report_does_not_import_pyplot():
    code = "import sys, rankdrift.report; sys.exit('matplotlib.pyplot' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
