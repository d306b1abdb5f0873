"""The worst-placed items in the report's section on a click log."""

import pandas as pd

from rankdrift.analysis.clicks import evaluate_graph
from rankdrift.report.blocks import TableBlock
from rankdrift.report.clicks import build_clicks_section


def build_section(weak_click_count, columns=("user", "item", "position", "clicked"), **options):
    """Show two items to 200 users. `weak` is at position 1 for 150 of them, and otherwise at 3."""
    rows = []
    for user in range(200):
        position = 3 if user % 4 == 0 else 1
        rows.append((user, "weak", position, user < weak_click_count))
        rows.append((user, "strong", position, user < 100))
    events = pd.DataFrame(rows, columns=["user", "item", "position", "clicked"])
    items = pd.DataFrame({"item": ["weak", "strong"], "category": ["books", "films"]})
    result = evaluate_graph(events[list(columns)], items, **options)
    section = build_clicks_section("clicks", "Clicks", result)
    tables = [block.table for block in section.blocks if isinstance(block, TableBlock)]
    (table,) = (table for table in tables if table.title.startswith("Worst-placed"))
    return section.findings, table


def test_worst_placed_item_has_category_and_mean_position():
    findings, table = build_section(4)
    assert "“weak” (category books, mean position 1.5, 4 clicks against 52 expected)" in findings[0]
    assert table.rows == [["weak", "books", "1.5", "4", "200", "52.0", "0.08"]]


def test_unknown_position_is_omitted():
    findings, table = build_section(4, columns=("user", "item", "clicked"))
    assert "“weak” (category books, 4 clicks against 52 expected)" in findings[0]
    assert "mean position" not in table.headers


def test_category_level_names_category():
    findings, _ = build_section(4, level="category")
    assert "“books” (mean position 1.5, 4 clicks against 52 expected)" in findings[0]


def test_insignificant_deficit_is_not_a_finding():
    findings, table = build_section(94)
    assert not any("Worst placed" in finding for finding in findings)
    assert "none clearly beyond chance" in table.title
    assert [row[0] for row in table.rows] == ["weak"]
