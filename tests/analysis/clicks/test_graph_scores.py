"""Scores compared with an explicit networkx graph that shares no code with the package."""

import subprocess
import sys
from itertools import permutations

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rankdrift.analysis.clicks import expansion, generate_log, jaccard, score_graph
from rankdrift.errors import InputError

PATHS = [None, "a", "a/x", "a/y", "a/x/1", "a/x/2", "b/x", "ab"]
ROWS = st.lists(st.tuples(st.integers(0, 6), st.integers(0, 8), st.booleans()), min_size=1)
CATEGORIES = st.lists(st.sampled_from(PATHS), min_size=9, max_size=9)


def build_frames(rows, categories=()):
    events = pd.DataFrame(rows, columns=["user", "item", "clicked"])
    return events, pd.DataFrame(enumerate(categories), columns=["item", "category"])


def build_explicit_graph(events, items, depth=None):
    graph, clicked = nx.DiGraph(), {}
    for (user, item), was_clicked in events.groupby(["user", "item"])["clicked"].any().items():
        endpoints = ("user", user), ("item", item)
        if was_clicked:
            graph.add_edge(*endpoints, weight=1, kind="clicked")
            clicked.setdefault(user, set()).add(item)
        else:
            graph.add_edge(*reversed(endpoints), weight=1, kind="ignored")
    for (a, first), (b, second) in permutations(clicked.items(), 2):
        if first & second:
            weight = len(first & second) / len(first | second)
            graph.add_edge(("user", a), ("user", b), weight=weight, kind="similar")
    paths = {row.item: row.category.split("/") for row in items.dropna().itertuples()}
    for a, b in permutations(set(events["item"]), 2):
        if depth == 0 or (a in paths and b in paths and paths[a][:depth] == paths[b][:depth]):
            graph.add_edge(("item", a), ("item", b), weight=1, kind="category")
    return graph


def compute_l1_distance(result, expected):
    rows = result.to_frame()
    actual = dict(zip(zip(rows["kind"], rows["id"], strict=True), rows["score"], strict=True))
    assert actual.keys() == expected.keys()
    return sum(abs(actual[node] - score) for node, score in expected.items())


def solve_pagerank(graph, damping=0.85):
    """Solve x = xG with sum(x) = 1 directly: power iteration can stall above its tolerance."""
    node_count = len(graph)
    coefficients = np.eye(node_count) - nx.google_matrix(graph, damping).T + 1
    return dict(zip(graph, np.linalg.solve(coefficients, np.ones(node_count)), strict=True))


@pytest.fixture(params=["direct", "expanded", "recomputed"])
def jaccard_options(request, monkeypatch):
    """Return `score_graph` keywords that select each Jaccard multiplication method."""
    monkeypatch.setattr(expansion, "_BLOCK_ENTRIES", 500)
    if request.param == "expanded":
        monkeypatch.setattr(jaccard, "MAX_DIRECT_TRIPLES", 0)
    return {"memory_mb": 0} if request.param == "recomputed" else {}


@given(ROWS, CATEGORIES, st.sampled_from([None, 0, 1, 2, 3, 4]), st.sampled_from([0, 0.85, 0.99]))
def test_random_logs_match_networkx(jaccard_options, rows, categories, depth, damping):
    events, items = build_frames(rows, categories)
    result = score_graph(events, items, depth=depth, damping=damping, **jaccard_options)
    assert (
        compute_l1_distance(
            result, solve_pagerank(build_explicit_graph(events, items, depth), damping)
        )
        < 1e-9
    )


@pytest.mark.parametrize(
    "rows",
    [
        pytest.param([(0, 0, False), (1, 0, False), (1, 1, False)], id="no clicks"),
        pytest.param([(0, 0, True), (0, 1, False), (0, 2, True)], id="one user"),
        pytest.param([(0, 0, True)], id="one event"),
        pytest.param([(0, 0, False), (0, 0, True), (0, 0, False), (1, 0, True)] * 2, id="repeats"),
    ],
)
def test_edge_cases_match_networkx(jaccard_options, rows):
    events, items = build_frames(rows, ["a", None, "a"])
    expected = solve_pagerank(build_explicit_graph(events, items))
    assert compute_l1_distance(score_graph(events, items, **jaccard_options), expected) < 1e-9


@pytest.mark.parametrize(("ctr", "skew"), [(0.1, 1.0), (0.4, 0.3), (0.3, 1.5)])
def test_logs_with_tail_items_match_networkx(jaccard_options, ctr, skew):
    log = generate_log(8000, ctr=ctr, skew=skew, events_per_item=25, categories=30)
    expected = solve_pagerank(build_explicit_graph(log.events, log.items, 1))
    assert (
        compute_l1_distance(
            score_graph(log.events, log.items, depth=1, **jaccard_options), expected
        )
        < 1e-9
    )


@given(
    ROWS, CATEGORIES.map(lambda paths: [path or "c" for path in paths]), st.sampled_from([None, 1])
)
def test_category_level_matches_networkx(rows, categories, depth):
    events, items = build_frames(rows, categories)
    renamed = events.assign(item=[categories[item] for item in events["item"]])
    category_items = pd.DataFrame({"item": categories, "category": categories})
    expected = solve_pagerank(build_explicit_graph(renamed, category_items, depth or 0))
    assert (
        compute_l1_distance(score_graph(events, items, level="category", depth=depth), expected)
        < 1e-9
    )


def test_category_level_excludes_and_counts_uncategorized_events():
    result = score_graph(*build_frames([(0, 0, True), (1, 1, True)], ["a", None]), level="category")
    assert result.users["user"].tolist() == [0]
    assert "1 event of items with no category" in result.summary()


def test_ranklens_matches_expected_scores(shared_data, jaccard_options):
    directory = shared_data / "clicks" / "ranklens"
    events, items = (pd.read_csv(directory / name) for name in ("events.csv.gz", "items.csv"))
    expected = pd.read_csv(directory / "scores.expected.csv").set_index(["kind", "id"])["score"]
    assert (
        compute_l1_distance(score_graph(events, items, **jaccard_options), expected.to_dict())
        < 1e-9
    )


def test_exceeding_memory_budget_reports_progress_and_preserves_scores(monkeypatch):
    monkeypatch.setattr(expansion, "_BLOCK_ENTRIES", 2000)
    log, reports = generate_log(30_000, ctr=0.4), []
    partly_stored = score_graph(
        log.events, log.items, memory_mb=0.2, progress=lambda *report: reports.append(report)
    )
    fully_stored = score_graph(log.events, log.items).to_frame().set_index(["kind", "id"])["score"]
    assert compute_l1_distance(partly_stored, fully_stored.to_dict()) < 1e-9
    assert reports == sorted(reports)
    assert 0.7 < reports[-1][0] / reports[-1][1] <= 1


def test_small_log_does_not_import_numba():
    script = """import sys
from rankdrift.analysis.clicks import evaluate_graph, generate_log
log = generate_log(100_000)
evaluate_graph(log.events, log.items).summary()
sys.exit("numba" in sys.modules)"""
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


@given(ROWS, CATEGORIES)
def test_full_subgraph_equals_explicit_graph(rows, categories):
    events, items = build_frames(rows, categories)
    edges = score_graph(events, items).subgraph(events["item"].tolist(), events["user"].tolist())
    actual = {
        ((edge.source_kind, edge.source), (edge.target_kind, edge.target), edge.kind): edge.weight
        for edge in edges.itertuples()
    }
    expected = build_explicit_graph(events, items).edges(data=True)
    assert actual == {(a, b, edge["kind"]): edge["weight"] for a, b, edge in expected}


def test_default_subgraph_is_small_and_has_every_edge_kind():
    log = generate_log(20_000, categories=10)
    edges = score_graph(log.events, log.items).subgraph()
    assert set(edges["kind"]) == {"similar", "clicked", "ignored", "category"}
    assert len(edges[["source_kind", "source"]].drop_duplicates()) <= 18


@given(ROWS, CATEGORIES, st.sampled_from(["user", "item"]))
def test_explanation_parts_sum_to_score(rows, categories, kind):
    events, items = build_frames(rows, categories)
    node = events[kind].iloc[0]
    explanation = score_graph(events, items).explain(**{kind: node})
    graph = build_explicit_graph(events, items)
    scores = solve_pagerank(graph)
    assert explanation.parts["score"].sum() == pytest.approx(scores[kind, node], abs=1e-9)
    for part in explanation.parts.iloc[:-1].itertuples():
        inflow = [
            0.85 * scores[source] * edge["weight"] / graph.out_degree(source, "weight")
            for source, _, edge in graph.in_edges((kind, node), data=True)
            if edge["kind"] == part.edge
        ]
        assert (part.edges, part.score) == (len(inflow), pytest.approx(sum(inflow), abs=1e-9))


def test_counts_include_repeats_and_missing_counts_are_none():
    events, _ = build_frames([(0, 0, True), (0, 0, False), (1, 0, False), (1, 0, False)])
    counts = ["clicks", "impressions", "ctr"]
    assert score_graph(events).items.loc[0, counts].tolist() == [1, 4, 0.25]
    only_clicks = score_graph(events[["user", "item"]]).to_dict()["items"][0]
    assert [only_clicks[name] for name in counts] == [4, None, None]


@pytest.mark.parametrize("dtype", ["int8", "uint64", "Int64", "str", "category", "float", "object"])
def test_scores_are_independent_of_id_dtype(dtype):
    log = generate_log(2000, categories=3)
    cast_events = log.events.astype({"user": dtype, "item": dtype})
    expected = score_graph(log.events, log.items).items["score"].to_numpy()
    assert score_graph(cast_events, log.items).items["score"].to_numpy() == pytest.approx(expected)


def test_date_range_is_inclusive():
    times = ["2025-01-01T23:59:59", "2025-01-02", "2025-01-03T23:59:59", "2025-01-04", None]
    events = pd.DataFrame({"user": range(5), "item": 0, "clicked": True, "time": times})
    result = score_graph(events, since="2025-01-02", until="2025-01-03")
    assert sorted(result.users["user"]) == [1, 2]
    assert "1 event with no time" in result.notes[0]


@pytest.mark.parametrize(
    ("column_overrides", "options", "message"),
    [
        ({"user": [0, None]}, {}, "Column user has a missing value"),
        ({"clicked": [1, 2]}, {}, "Invalid clicked=2; expected 0, 1, True or False"),
        ({"clicked": [1, np.nan]}, {}, "Invalid clicked=nan"),
        ({"clicked": ["yes", "no"]}, {}, "Invalid clicked='yes'"),
        ({}, {"damping": 1}, "Invalid damping=1"),
        ({}, {"damping": np.nan}, "Invalid damping=nan"),
        ({}, {"depth": -1}, "Invalid depth=-1"),
        ({}, {"level": "category"}, "no item in the log has a category"),
        ({}, {"since": "2025-01-01"}, "has no times"),
        ({"time": [0, 1]}, {"since": "2025-01-01"}, "runs from 1970-01-01"),
        ({"time": [0, 1]}, {"since": "May"}, "Invalid since='May'; expected a date"),
        ({}, {"items": pd.DataFrame({"item": [0, 0], "category": ["a", "b"]})}, "more than one"),
        ({}, {"items": pd.DataFrame({"item": [0]})}, "lacks the column category"),
    ],
)
def test_score_graph_rejects_invalid_input(column_overrides, options, message):
    events, _ = build_frames([(0, 0, True), (1, 1, False)])
    with pytest.raises(InputError, match=message):
        score_graph(events.assign(**column_overrides), **options)
