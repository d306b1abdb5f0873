"""The printed report, in real Chromium."""

import shutil
import subprocess

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rankdrift.analysis.sales.simulate import generated_panel
from rankdrift.db.reading import reading
from rankdrift.presentation.tables import Column, Table
from rankdrift.report import write_report
from rankdrift.report.print_layout import split_table
from rankdrift.results import analyse_all
from support import browser_checks
from support.report_data import ARTICLE, add_searches, import_frame

A4_CONTENT_WIDTH_PX = 703
# Each visible cell, as "table title | first cell of its row | header | text".
VISIBLE_CELLS_SCRIPT = """() => [...document.querySelectorAll('td')]
    .filter(cell => cell.checkVisibility())
    .map(cell => {
        let region = cell.closest('.scroll');
        while (!region.ariaLabel) region = region.previousElementSibling;
        const header = cell.closest('table').tHead.rows[0].cells[cell.cellIndex];
        const labels = [cell.parentElement.cells[0], header, cell].map(node => node.textContent);
        return [region.ariaLabel, ...labels].join(' | ');
    })"""


@pytest.fixture(scope="module")
def printed_report(tmp_path_factory):
    """Return the cells on screen and in print, the overflow in print, and the PDF's path."""
    directory = tmp_path_factory.mktemp("printing")
    database, html, pdf = (directory / name for name in ("a.db", "report.html", "report.pdf"))
    panel = generated_panel(1, works=5, weeks=26)[["work", "week", "true_sales", "views"]]
    panel["sales"] = panel.pop("true_sales").round() * 1000
    import_frame(database, "panel", panel)
    add_searches(database)
    # The table of series is collapsed above 10 rows.
    queries = [f"query {number}" for number in range(11)]
    ranks = {"date": "2024-01-01", "query": queries, "position": 1, "url": ARTICLE}
    import_frame(database, "ranks", pd.DataFrame(ranks))
    with reading(database) as data:
        write_report(data, analyse_all(data), html)
    with (
        browser_checks.launch_chromium() as browser,
        browser_checks.open_page(browser, html.as_uri(), A4_CONTENT_WIDTH_PX) as visit,
    ):
        page = visit.page
        assert page.locator("details:not([open])").count()
        page.emulate_media(media="print")
        page.pdf(path=pdf, format="A4")
        print_cells, overflow_px = page.evaluate(VISIBLE_CELLS_SCRIPT), visit.get_overflow_px()
        page.emulate_media(media="screen")
        for summary in page.locator("summary").all():
            summary.click()
        return page.evaluate(VISIBLE_CELLS_SCRIPT), print_cells, overflow_px, pdf


def test_print_layout_has_every_cell_within_page_width(printed_report):
    screen_cells, print_cells, overflow_px, _ = printed_report
    assert any("| baseline | 26 |" in cell for cell in screen_cells)
    assert set(print_cells) == set(screen_cells)
    assert overflow_px == 0


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="there is no pdftotext on PATH")
def test_pdf_has_every_number_of_screen_tables(printed_report):
    screen_cells, *_, pdf = printed_report
    text = subprocess.run(["pdftotext", pdf, "-"], capture_output=True, check=True).stdout.decode()
    values = {cell.rpartition(" | ")[2] for cell in screen_cells}
    numbers = {value for value in values if value.replace(",", "").isdigit()}
    assert len(numbers) > 26
    assert numbers <= set(text.split())


@given(st.lists(st.integers(1, 120), min_size=1, max_size=60))
def test_split_table_keeps_each_column_once_in_order(widths):
    columns = [Column(str(index), "d") for index in range(len(widths))]
    row = ["9" * width for width in widths]
    parts = split_table(Table("title", columns, [row]))
    assert all((part.columns[0], part.rows[0][0]) == (columns[0], row[0]) for part in parts)
    assert [column for part in parts for column in part.columns[1:]] == columns[1:]
    assert [cell for part in parts for cell in part.rows[0][1:]] == row[1:]
