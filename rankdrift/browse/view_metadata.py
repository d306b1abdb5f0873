"""Descriptions, facets and row limits of the built-in views."""

from dataclasses import dataclass

# Datasette reads every matching row to count, facet or sort. These row counts keep it well within
# its time limits. Views with one row per observation cost more per row.
_MAX_COUNTED_ROWS = 15_000
_MAX_COUNTED_OBSERVATIONS = 4_000

_LIST_COLUMNS = {
    "language": "The search's interface language. Empty where an import does not say.",
    "country": "The country searched from. Empty where an import does not say.",
    "device": "Desktop or mobile. Empty where an import does not say.",
    "source": "How the results were collected. Ranks from different sources are different series.",
}
_SEARCH_COLUMNS = {"query": "What was searched for.", "observed_at": "When it was searched (UTC)."}
_SEARCH_KEY_COLUMNS = {
    "parse_id": "With search_seq, identifies the search.",
    "search_seq": "With parse_id, identifies the search.",
}
_SETTING_COLUMNS = {
    "engine": "The search engine that ranked the results, such as google or bing.",
    **{name: _LIST_COLUMNS[name] for name in ("language", "country")},
    "location": "The location of the search, such as a city. Empty if unknown.",
    **_LIST_COLUMNS,
    **_SEARCH_KEY_COLUMNS,
}
_DEPTH = "How many results were requested."
_RANK = "Position among the organic results, from 0: the first result has rank 0."
_SNIPPET_CHARS = "The snippet's length, without a leading date or a trailing ellipsis."
_FEATURE_FLAG = "1 if the page showed {}, 0 if not, empty if unknown."


@dataclass(frozen=True)
class ViewMetadata:
    description: str
    columns: dict[str, str]
    facets: tuple[str, ...] = ()
    time_column: str | None = None
    """The indexed timestamp column of a view that grows daily. Rows are listed newest first."""
    max_counted_rows: int = _MAX_COUNTED_ROWS
    """Counts, facets and sorting are disabled while more rows than this match."""


VIEW_METADATA = {
    "works": ViewMetadata(
        "Each work of the study, with the article, query and book that stand for it.",
        {
            "work": "The work's title.",
            "start": "Its start date, which falls in week 1.",
            "article": "Its Wikipedia article. Empty while unknown or in doubt.",
            "query": "What is searched to find the article's rank.",
            "volume": "The book whose sales count.",
            "excluded": "1 if the study leaves the work out.",
        },
    ),
    "panel": ViewMetadata(
        "Every week of every work: what the sales models read. An empty cell is unknown, not zero.",
        {
            "panel": "study for the study's own works, or the name of an imported panel.",
            "work": "The work's title.",
            "week": "From 1, the week of the work's start.",
            "week_start": "The week's first day.",
            "sales": "Copies sold in the week.",
            "views": "Wikipedia views in the week. Empty if any day is unknown.",
            "search_rank": "The article's rank, from 0, in the search nearest the work's middle.",
            "snippet_chars": "The length of its snippet in that search.",
            "cutoff": "The sales of the chart's last entry that week.",
            "sales_state": "on_chart, below_cutoff or not_collected.",
            "search_state": "ranked, absent, unknown, blocked or failed.",
            "search_gap_days": "Days between that search and the middle of the work's weeks.",
            "weekly_search_rank": "The rank, from 0, in the last search up to the week's end.",
            "weekly_snippet_chars": "The length of the snippet in that search.",
            "weekly_search_state": "ranked or absent, in that search.",
            "weekly_search_gap_days": "Days from that search to the week's end.",
        },
        ("panel", "sales_state", "search_state"),
    ),
    "wikipedia_ranks": ViewMetadata(
        "Wikipedia's rank in each search. For a work's query, only the work's article counts.",
        {
            **_SEARCH_COLUMNS,
            "state": "ranked; absent (not within the depth); unknown (not read deep enough); "
            "blocked; or failed.",
            "rank": f"{_RANK} Empty unless ranked.",
            "snippet_chars": _SNIPPET_CHARS,
            "work": "The work that has this query, if any.",
            "url": "The result's URL.",
            **_LIST_COLUMNS,
            "depth": _DEPTH,
            **_SEARCH_KEY_COLUMNS,
        },
        ("state", "source", "country", "device"),
        "observed_at",
        _MAX_COUNTED_OBSERVATIONS,
    ),
    "search_results": ViewMetadata(
        "Every organic result of every search.",
        {
            **_SEARCH_COLUMNS,
            "rank": _RANK,
            "kind": "The sort of result, such as organic or featured.",
            "host": "The result's host, from its URL or its card. An IDN is in Punycode.",
            "url": "Its URL. Empty where the link is opaque and was not resolved.",
            "title": "Its title, as shown.",
            "snippet": "The text shown under the title.",
            "snippet_chars": _SNIPPET_CHARS,
            "article": "The article's title, if the result is on Wikipedia.",
            **_LIST_COLUMNS,
            **_SEARCH_KEY_COLUMNS,
        },
        ("host", "source", "country", "device"),
        "observed_at",
    ),
    "searches": ViewMetadata(
        "Every search, with those that were blocked or failed.",
        {
            **_SEARCH_COLUMNS,
            **_LIST_COLUMNS,
            "depth": _DEPTH,
            "result_count": "How many were read.",
            "miss_state": "The state of a site that is not among them: absent, unknown (not read "
            "to the depth), blocked or failed.",
            "has_ai_overview": _FEATURE_FLAG.format("an AI overview"),
            "has_featured_snippet": _FEATURE_FLAG.format("a featured snippet"),
            "has_wikipedia_panel": _FEATURE_FLAG.format("a knowledge panel from Wikipedia"),
            **_SEARCH_KEY_COLUMNS,
        },
        ("miss_state", "source", "country", "device"),
        "observed_at",
        _MAX_COUNTED_OBSERVATIONS,
    ),
    "search_settings": ViewMetadata(
        "The engine and other settings of every search.",
        {
            **_SEARCH_COLUMNS,
            **_SETTING_COLUMNS,
        },
        ("engine", "source", "country", "device"),
        "observed_at",
        _MAX_COUNTED_OBSERVATIONS,
    ),
    "corrected_queries": ViewMetadata(
        "Searches for which Google substituted another query.",
        {
            **_SEARCH_COLUMNS,
            "corrected_query": "The query that the results are for.",
            **_LIST_COLUMNS,
            **_SEARCH_KEY_COLUMNS,
        },
    ),
    "site_absences": ViewMetadata(
        "The sites that an imported file reports as not ranked.",
        {
            **_SEARCH_COLUMNS,
            "site": "The domain, including its subdomains.",
            "depth": "The number of results in which the site was not found.",
            **_SETTING_COLUMNS,
        },
    ),
    "ai_overview_citations": ViewMetadata(
        "The sources that each AI overview cites. If they are unknown, it has no rows.",
        {
            **_SEARCH_COLUMNS,
            "host": "The source's host. Null if the page does not identify it.",
            "url": "The source's URL. Null if its link is opaque.",
            **_SETTING_COLUMNS,
        },
    ),
    "tracked_queries": ViewMetadata(
        "Queries that are followed for their ranks alone.",
        {
            "query": _SEARCH_COLUMNS["query"],
            "target": "The domain, directory or page that is followed.",
        },
        ("target",),
    ),
    "daily_views": ViewMetadata(
        "Each article's Wikipedia views by day. A day that is unknown has no row.",
        {
            "article": "The article's title.",
            "day": "A UTC date, nine hours behind Japan's.",
            "views": "Views by people on all devices, with those of its redirects.",
        },
    ),
    "chart_entries": ViewMetadata(
        "The weekly sales charts, as published.",
        {
            "chart": "The chart's name.",
            "week_start": "The first day of the chart's week.",
            "week_end": "Its last day.",
            "chart_rank": "Position on the chart, from 1.",
            "title": "The book's title.",
            "sales": "Estimated copies sold in the week.",
            "isbn": "The book's ISBN, if given.",
            "released_on": "Its release date, if given.",
        },
        ("chart",),
    ),
    "sales_entries": ViewMetadata(
        "Sales from your own imported files.",
        {
            "day": "The first day of the period, which is a day or a week.",
            "store": "The store. Empty where the file names none.",
            "title": "The book's title.",
            "isbn": "Its ISBN. Empty where the file has none.",
            "sales": "Copies sold, less returns.",
            "chart_rank": "Position on your chart, from 1.",
            "parse_id": "Identifies the import that the row comes from.",
        },
        ("store",),
    ),
    "crawl_log": ViewMetadata(
        "Every request that a crawl made, and what came of it.",
        {
            "fetched_at": "When it was made (UTC).",
            "kind": "What was requested, such as a chart, a search or pageviews.",
            "source": "The site or service that was requested.",
            "subject": "The week, query or title that was requested.",
            "outcome": "ok, empty, blocked or failed, for the observation as a whole.",
            "detail": "Why, if it went wrong.",
            "status": "The HTTP status. Empty if no response came.",
            "error": "What came instead of a response.",
            "url": "The requested URL, without keys.",
            "observation_id": "Shared by the requests of one observation.",
            "crawl_id": "Shared by the requests of one crawl.",
        },
        ("outcome", "kind", "source", "status"),
        "fetched_at",
        _MAX_COUNTED_OBSERVATIONS,
    ),
}
