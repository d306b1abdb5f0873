"""The canned queries that `browse` lists."""

from rankdrift.db.queries.browsing_pages import DISTINCT_QUERIES_CTE, ENGINE_COLUMN

EXAMPLE_SQL = "select query, observed_at, state, rank\nfrom wikipedia_ranks\nlimit 100"

_LIST_COLUMNS = "language, country, device, source, engine"
_SELECTED_LIST_COLUMNS = f"language, country, device, source,\n    {ENGINE_COLUMN}"
# The parameter `day` or, if it is empty, the date of the latest search.
_DAY_CTE = """with selected_day (day) as (
    select ifnull(nullif(:day, ''), (
        select substr(observed_at, 1, 10) from searches order by observed_at desc limit 1
    ))
)"""
_DAY_CONDITION = (
    "observed_at between (select day from selected_day)\n"
    "    and (select day || 'T24' from selected_day)\n"
    "    and length((select day from selected_day)) = 10"
)
_DAY_HELP = "The day is a UTC date such as 2025-06-01; left empty, it is the last with a search."

_QUERIES = {
    "latest_wikipedia_ranks": (
        "Where does Wikipedia rank now?",
        "The searches of each query's last day. A rank counts from 0.",
        f"""{DISTINCT_QUERIES_CTE}
select r.query, r.observed_at, state, rank, snippet_chars, work, {_SELECTED_LIST_COLUMNS}
from every_query q cross join wikipedia_ranks r on r.query = q.query and r.observed_at >= (
    select substr(observed_at, 1, 10) from searches s where s.query = q.query
    order by observed_at desc limit 1
)
order by r.query, {_LIST_COLUMNS}, r.observed_at""",
    ),
    "site_ranks": (
        "Where does a site rank?",
        "The results from a domain, such as wikipedia.org, and its subdomains. "
        "Give an internationalized domain in Punycode (xn--). "
        f"A rank counts from 0. {_DAY_HELP}",
        f"""{_DAY_CTE}
select query, rank, url, title, observed_at, {_SELECTED_LIST_COLUMNS}
from search_results r
where {_DAY_CONDITION}
    and substr('.' || host, -length(trim(:domain)) - 1) = '.' || lower(trim(:domain))
order by query, {_LIST_COLUMNS}, observed_at, rank""",
    ),
    "top_sites": (
        "Which sites fill the top ten?",
        f"For how many queries each host is in the top ten. A rank counts from 0. {_DAY_HELP}",
        f"""{_DAY_CTE}
select host, count(distinct query) as queries, min(rank) as best_rank,
    round(avg(rank), 1) as mean_rank, substr(observed_at, 1, 10) as day, {_SELECTED_LIST_COLUMNS}
from search_results r
where {_DAY_CONDITION} and rank < 10 and host is not null
group by {_LIST_COLUMNS}, host
order by queries desc, mean_rank, host""",
    ),
    "snippet_history": (
        "How has Wikipedia's snippet changed?",
        "Each snippet that a Wikipedia page has had for one query, and when it was shown.",
        f"""select query, url, snippet, snippet_chars, min(observed_at) as first_seen,
    max(observed_at) as last_seen, count(*) as times_seen, {_SELECTED_LIST_COLUMNS}
from search_results r
where query = :query and '.' || host like '%.wikipedia.org'
group by {_LIST_COLUMNS}, url, snippet
order by {_LIST_COLUMNS}, first_seen""",
    ),
    "best_sellers": (
        "Which works sold most?",
        "Sales and views are each summed over the weeks in which they are known.",
        """select work, sum(sales) as sales, count(sales) as weeks_with_sales,
    sum(views) as views, count(views) as weeks_with_views, count(*) as weeks, panel
from panel
group by panel, work
order by panel, sum(sales) desc, work""",
    ),
    "incomplete_weeks": (
        "Which weeks lack sales or views?",
        "An empty cell is unknown, never zero. Each work's page gives the reason.",
        """select work, week, week_start, sales_state, sales, views, panel
from panel
where sales is null or views is null
order by panel, work, week""",
    ),
    "what_failed": (
        "What was blocked or failed?",
        "The last 200 observations that went wrong. A later crawl may have made up for them.",
        """select p.observed_at, p.kind, p.source, p.subject, p.outcome, p.detail
from parses failure cross join live_parses p on p.parse_id = failure.id
where failure.outcome in ('blocked', 'failed')
order by failure.id desc
limit 200""",
    ),
    "snapshot_list": (
        "Which snapshots are there?",
        "Open one with: rankdrift browse --snapshot NAME",
        "select name, created_at, digest from snapshots order by id desc",
    ),
}


def build_saved_queries() -> dict[str, dict[str, object]]:
    """Return the queries by name, in the form of `queries` in Datasette's metadata."""
    return {
        name: {"title": title, "description": description, "sql": sql, "hide_sql": True}
        for name, (title, description, sql) in _QUERIES.items()
    }
