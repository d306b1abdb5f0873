"""Rendering of the report's HTML."""

import shlex
from datetime import date
from itertools import count

from rankdrift.core import clock
from rankdrift.db.reading import Reading
from rankdrift.db.storage.analyses import build_provenance
from rankdrift.db.storage.snapshots import list_snapshots
from rankdrift.db.study.settings import read_stored_study
from rankdrift.report.coverage import build_coverage_section
from rankdrift.report.sections import build_analysis_sections
from rankdrift.report.templating import render_template
from rankdrift.results import Results


def render_report(reading: Reading, results: Results) -> str:
    """Return the HTML. It contains no path or current time, so it is reproducible by snapshot."""
    day = _get_report_date(reading)
    analyses = build_analysis_sections(results)
    coverage = build_coverage_section(reading, results, day)
    return render_template(
        "report.html",
        figure_names=(f"figure{number}" for number in count(1)),
        provenance=build_provenance(reading, {}, None),
        day=day,
        command=_format_command(reading, results),
        sales_settings=results.sales_settings,
        is_generated=read_stored_study(reading.connection).generated,
        analyses=analyses,
        warnings=coverage.findings,
        not_run=results.not_run,
        sections=[coverage, *analyses] if coverage.blocks else analyses,
    )


def _format_command(reading: Reading, results: Results) -> str:
    """Return the command line that reproduces the report."""
    settings = results.sales_settings
    options = [
        ("--snapshot", reading.snapshot),
        ("--target", results.target),
        ("--where", settings.where),
        *(("--exclude", work) for work in settings.exclude),
        *(("--control", control) for control in settings.controls),
    ]
    arguments = [argument for name, value in options if value for argument in (name, value)]
    return shlex.join(["rankdrift", "report", *arguments])


def _get_report_date(reading: Reading) -> date:
    """Return the snapshot's creation date or, without a snapshot, today (UTC)."""
    for snapshot in list_snapshots(reading.connection):
        if snapshot.name == reading.snapshot:
            return clock.parse_date(snapshot.created_at)
    return clock.get_utc_date()
