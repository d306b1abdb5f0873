"""The results that analysis commands have stored."""

from collections.abc import Mapping
from typing import Any

from rankdrift.browse.pagination import paginate_rows
from rankdrift.browse.sites import Site
from rankdrift.db.queries.analyses import Row, list_analyses, list_result_tables, read_analysis
from rankdrift.db.reading import Reading
from rankdrift.errors import InputError
from rankdrift.presentation.settings import describe_input, describe_settings


def build_context(site: Site, data: Reading, parameters: Mapping[str, str]) -> dict[str, Any]:
    """Return the analysis `id` or, without `id`, a page of the list (`text`, `page`)."""
    analyses = list_analyses(data.connection)
    if "id" not in parameters:
        rows = [describe_analysis(row) for row in analyses]
        return {"pagination": paginate_rows(rows, _get_analysis_text, parameters)}
    if parameters["id"] not in (str(row["id"]) for row in analyses):
        raise InputError(f"There is no stored analysis {parameters['id']}.")
    analysis_id = int(parameters["id"])
    return {
        "analysis": describe_analysis(read_analysis(data.connection, analysis_id)),
        "tables": list_result_tables(data.connection, analysis_id),
    }


def describe_analysis(row: Row) -> Row:
    """Return a row of `list_analyses` with `settings` and `data` in words."""
    return row | {
        "settings": describe_settings(row["analysis"], row["settings"], row["seed"]),
        "data": describe_input(row["snapshot"], row["input_digest"]),
    }


def _get_analysis_text(row: Row) -> str:
    return f"{row['analysis']} {row['settings']} {row['data']}"
