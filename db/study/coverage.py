"""Data coverage: which weeks of each work are usable, and why the others are excluded."""

import sqlite3
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

from rankdrift.db.queries.crawl_history import read_attempts
from rankdrift.db.storage.decisions import read_decisions
from rankdrift.db.study.model import Study
from rankdrift.db.study.renames import find_logged_renames
from rankdrift.db.study.settings import read_stored_study
from rankdrift.db.study.weeks import FIRST_DAY_OF_VIEWS

VIEWS_UNKNOWN = "a day's views are unknown"


@dataclass(frozen=True)
class WorkCoverage:
    """The article, volume, search and week counts of one work."""

    work: str
    start: str
    excluded: bool = False
    article: str | None = None
    article_state: str | None = None
    article_doubt: str | None = None
    article_candidates: tuple[str, ...] = ()
    article_created_on: str | None = None
    query: str | None = None
    volume: str | None = None
    volume_state: str | None = None
    volume_doubt: str | None = None
    volume_candidates: tuple[tuple[str, str], ...] = ()
    """Pairs of a title and an ISBN, which may be empty."""
    sales_origin: str | None = None
    search_state: str | None = None
    search_rank: int | None = None
    weeks_with_sales: int = 0
    weeks_with_views: int = 0
    weeks_used: int = 0
    weeks_missing: tuple[tuple[str, tuple[int, ...]], ...] = ()
    """Pairs of a reason and its week numbers."""
    same_as: str | None = None
    """The work that represents this one, which is therefore `excluded`."""
    shared: str | None = None
    """What this work shares with `same_as`: `book` or `article`."""


def compute_study_coverage(connection: sqlite3.Connection, today: date) -> list[WorkCoverage]:
    """Compute the coverage of every work.

    Args:
        connection: An open connection.
        today: The current date. Weeks that have not ended are excluded.

    Returns:
        One entry per work, in title order.
    """
    study = read_stored_study(connection)
    articles, volumes, weeks = (
        read_decisions(connection, kind) for kind in ("article", "volume", "weeks")
    )
    chart_errors = {
        attempts[-1].context["week_start"]: "expired"
        if attempts[-1].permanent
        else attempts[-1].outcome
        for attempts in read_attempts(connection, "chart").values()
        if not any(attempt.succeeded for attempt in attempts)
    }
    needs_rank = any("search_rank" in rows[0] for rows in weeks.values())
    lost_until_by_article = read_decisions(connection, "lost_title")
    duplicates, renames = read_decisions(connection, "duplicate"), find_logged_renames(connection)
    coverage = []
    for title, work in read_decisions(connection, "work").items():
        if title in duplicates:
            coverage.append(WorkCoverage(title, work["start"], True, **duplicates[title]))
            continue
        if work["excluded"] or title not in weeks:
            coverage.append(WorkCoverage(title, work["start"], work["excluded"]))
            continue
        volume, rows = volumes[title], weeks[title]
        created_on = articles[work["article"]]["created_on"] if work["article"] else None
        missing: dict[str, list[int]] = {}
        for row in rows:
            if date.fromisoformat(row["week_start"]) + timedelta(7) > today:
                reasons = ["not over yet"]
            else:
                reasons = [
                    _explain_missing_sales(row, volume, chart_errors),
                    _explain_missing_views(
                        row,
                        created_on,
                        lost_until_by_article.get(work["article"], ""),
                        renames.get(work["article"]),
                    ),
                    _explain_missing_rank(row, study) if needs_rank and work["query"] else "",
                ]
            if any(reasons):
                missing.setdefault("; ".join(filter(None, reasons)), []).append(row["week"])
        coverage.append(
            WorkCoverage(
                work=title,
                start=work["start"],
                article=work["article"],
                article_state=work["state"],
                article_doubt=work["reason"],
                article_candidates=tuple(work["candidates"]),
                article_created_on=created_on,
                query=work["query"],
                volume=volume["titles"],
                volume_state=volume["state"],
                volume_doubt=volume["reason"],
                volume_candidates=tuple(map(tuple, volume["candidates"])),
                sales_origin=volume["origin"],
                search_state=rows[0].get("search_state"),
                search_rank=rows[0].get("search_rank"),
                weeks_with_sales=sum("sales" in row for row in rows),
                weeks_with_views=sum("views" in row for row in rows),
                weeks_used=len(rows) - sum(map(len, missing.values())),
                weeks_missing=tuple(
                    (reason, tuple(week_numbers)) for reason, week_numbers in missing.items()
                ),
            )
        )
    return coverage


def read_sales_source(connection: sqlite3.Connection) -> dict[str, Any] | None:
    """Return the choice between imports and the chart from `compute_work_sales`, if any."""
    return read_decisions(connection, "sales_source").get("choice")


def _explain_missing_sales(
    row: dict[str, Any], volume: dict[str, Any], chart_errors: dict[str, str]
) -> str:
    if "sales" in row:
        return ""
    if row["sales_state"] == "below_cutoff":
        return "below the chart's cut-off"
    if volume["state"] == "doubtful":
        return "volume in doubt"
    if volume["origin"] == "chart" and row["week_start"] in chart_errors:
        return f"chart week {chart_errors[row['week_start']]}"
    return "no row matches the book" if volume["state"] == "unmatched" else "sales not collected"


def _explain_missing_views(
    row: dict[str, Any], created_on: str | None, lost_until: str, rename: tuple[str, str] | None
) -> str:
    if "views" in row:
        return ""
    if created_on is None:
        return "no article"
    if row["week_start"] < FIRST_DAY_OF_VIEWS.isoformat():
        return f"views begin on {FIRST_DAY_OF_VIEWS}"
    if row["week_start"] < created_on:
        return "the article did not exist yet"
    if rename and row["week_start"] <= rename[0]:
        return f"until {rename[0]} the article was {rename[1]}, which no longer leads to it"
    if row["week_start"] <= lost_until:
        return "the article had no views yet, so it probably had a title that now leads elsewhere"
    return VIEWS_UNKNOWN


def _explain_missing_rank(row: dict[str, Any], study: Study) -> str:
    state = row.get("search_state")
    if state is None:
        return f"no search within {study.max_search_gap} months"
    return "" if state == "ranked" else f"search {state}"
