"""Article selection from the first Wikipedia search result, on synthetic evidence."""

from datetime import date
from types import SimpleNamespace

import pytest

from rankdrift.db.study.articles import Page, choose_article
from rankdrift.db.study.model import Work


@pytest.mark.parametrize(
    ("hit", "state", "article", "candidates"),
    [
        ("Star Book (novel)", "article", "Star Book (novel)", []),
        ("Joanna Quill", "article", None, ["Joanna Quill", "Star Books"]),
        ("Star Book", "disambiguation", None, ["Star Books"]),
    ],
    ids=["work article", "author article", "disambiguation"],
)
def test_search_hit_is_selected_only_if_similar_to_title(hit, state, article, candidates):
    evidence = SimpleNamespace(
        find_search_hit=lambda title: hit,
        get_page=lambda title: Page(state, title, "2010-01-01", [], ""),
        read_proposals=lambda query: [hit, "Star Books"],
    )
    choice = choose_article(Work(title="Star Book", start=date(2024, 1, 1)), evidence)
    assert (choice.article, choice.candidates) == (article, candidates)
    assert choice.state == ("found" if article else "doubtful")


@pytest.mark.parametrize("hit", [None, "Star", "Star (2018 film)"])
@pytest.mark.parametrize(("year", "article"), [(2024, "Star (2024 film)"), (2021, None)])
def test_start_year_selects_among_namesakes(hit, year, article):
    evidence = SimpleNamespace(
        find_search_hit=lambda title: hit,
        get_page=lambda title: Page(
            "disambiguation" if title == "Star" else "article", title, "2010-01-01", [], ""
        ),
        read_proposals=lambda query: ["Star", "Star (2018 film)", "Star (2024 film)"],
    )
    assert choose_article(Work(title="Star", start=date(year, 3, 8)), evidence).article == article
