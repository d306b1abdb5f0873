"""Datasette metadata, derived from the view definitions and the schema.

Every view in db/storage/views/ is listed unless it is internal. The comment directly above its
statement documents it; an indented `name: text` line describes a column:

    -- Each article's referrals by month.
    --   article: The article's title.
    create view monthly_referrals as

An entry in `VIEW_METADATA` is optional, and replaces that comment.
"""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from rankdrift.browse.view_metadata import VIEW_METADATA, ViewMetadata
from rankdrift.db.queries.browsing import read_view_comments
from rankdrift.db.queries.saved_queries import build_saved_queries
from rankdrift.db.storage.views import read_view_definitions

# Name a new helper view `live_*`. The other names predate that convention.
_INTERNAL_VIEW = re.compile(r"live_\w+|horizon|hit_rows|article_titles|imported_panel")
# The view of an analysis's result scans one table, which is cheap.
_MAX_COUNTED_RESULT_ROWS = 1_000_000
_COLUMN_COMMENT = re.compile(r"\s{2,}(\w+): (.+)")


def load_documented_views() -> dict[str, ViewMetadata]:
    """Return the metadata of each non-internal view, by name, in display order."""
    comments = read_view_comments()
    return VIEW_METADATA | {
        name: _parse_view_comment(comments.get(name, []))
        for name in read_view_definitions()
        if name not in VIEW_METADATA and not _INTERNAL_VIEW.fullmatch(name)
    }


def _parse_view_comment(lines: list[str]) -> ViewMetadata:
    description_lines, columns = [], {}
    for line in lines:
        if match := _COLUMN_COMMENT.fullmatch(line):
            columns[match[1]] = match[2]
        else:
            description_lines.append(line.strip())
    description = " ".join(description_lines)
    if "analysis_id" in columns:
        return ViewMetadata(description, columns, max_counted_rows=_MAX_COUNTED_RESULT_ROWS)
    return ViewMetadata(description, columns)


def build_database_metadata(
    views: Mapping[str, ViewMetadata], hidden_tables: Iterable[str]
) -> dict[str, Any]:
    """Return one database's entry in Datasette's metadata, with the saved queries."""
    tables: dict[str, Any] = {name: {"hidden": True} for name in hidden_tables}
    for name, view in views.items():
        tables[name] = {
            "description": view.description,
            "columns": dict(view.columns),
            "facets": list(view.facets),
            "facet_size": 8,
            "sort_desc": view.time_column,
        }
    return {"tables": tables, "queries": build_saved_queries()}
