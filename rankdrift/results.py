"""Run every analysis that has data once, with its default settings."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

from rankdrift.analysis import clicks, sales
from rankdrift.analysis.clicks.settings import DEFAULT_SEED as DEFAULT_GRAPH_SEED
from rankdrift.analysis.clicks.settings import GraphSettings
from rankdrift.analysis.drift import Drift, drift
from rankdrift.analysis.drift.settings import DriftSettings
from rankdrift.analysis.referrals import ReferralRegression, pair_months, regress_referrals
from rankdrift.analysis.referrals.attention import Attention, summarize_attention
from rankdrift.analysis.sales.settings import DEFAULT_SEED as DEFAULT_REGRESS_SEED
from rankdrift.analysis.sales.settings import RegressSettings
from rankdrift.db.clicks.logs import list_log_names, read_log
from rankdrift.db.clickstream.coverage import list_dumps
from rankdrift.db.clickstream.frames import (
    has_sales_source,
    read_referral_history,
    read_referrals,
    read_work_views,
)
from rankdrift.db.frames import STUDY_PANEL, list_panel_names, read_panel
from rankdrift.db.reading import Reading
from rankdrift.db.search_console.reads import read_search_performance
from rankdrift.db.searches import read_search_history
from rankdrift.db.storage.analyses import build_provenance, record_analysis
from rankdrift.errors import InputError
from rankdrift.presentation.attention import TITLE as ATTENTION_TITLE
from rankdrift.presentation.notebook import NotebookDisplay
from rankdrift.presentation.referrals import TITLE as REFERRALS_TITLE
from rankdrift.presentation.text import format_paragraphs
from rankdrift.result_tables import build_result_tables
from rankdrift.terminal import ProgressCallback
lazy from rankdrift.analysis.drift.performance import analyze_performance
lazy from rankdrift.analysis.drift.performance_result import CombinedDrift, PerformanceDrift
lazy from rankdrift.commands.publish import Result
lazy from rankdrift.presentation.search_console import TITLE as PERFORMANCE_TITLE

DRIFT_TITLE = "Rank over time"


class NotRun(NamedTuple):
    title: str
    reason: str


class EvaluatedLog(NamedTuple):
    # Quoted here and below, because evaluating the annotation would trigger the lazy import.
    evaluation: "clicks.GraphEvaluation"  # noqa: UP037
    notes: tuple[str, ...]
    """Notes on how several imported files were merged into this log."""


@dataclass(eq=False)
class Results(NotebookDisplay):
    sales: "dict[str, sales.Regression]" = field(default_factory=dict)  # noqa: UP037
    """Keyed by panel name."""
    drift: Drift | None = None
    logs: dict[str, EvaluatedLog] = field(default_factory=dict)
    not_run: list[NotRun] = field(default_factory=list)
    """The analyses that raised `InputError` on their data."""
    referrals: ReferralRegression | None = None
    attention: Attention | None = None
    """Each work's views and share of visits from search."""
    target: str | None = None
    """The target that `drift` tracks in every query, or None for each query's own."""
    sales_settings: RegressSettings = field(default_factory=RegressSettings)
    """The `where`, `exclude` and `controls` of every sales analysis."""
    performance: "PerformanceDrift | None" = None  # noqa: UP037
    """Search Console's mean positions and click-through curves."""

    def summary(self) -> str:
        """Return the full summary of each sales analysis, and the findings of the others."""
        parts = [
            result.summary() if panel == STUDY_PANEL else f"Panel {panel}\n{result.summary()}"
            for panel, result in self.sales.items()
        ]
        if self.referrals is not None:
            parts.append(_format_findings(REFERRALS_TITLE, self.referrals.findings()))
        if self.attention is not None:
            parts.append(_format_findings(ATTENTION_TITLE, self.attention.findings()))
        if self.drift is not None:
            parts.append(_format_findings(DRIFT_TITLE, self.drift.findings()))
        if self.performance is not None:
            parts.append(_format_findings(PERFORMANCE_TITLE, self.performance.findings()))
        for name, log in self.logs.items():
            parts.append(
                _format_findings(format_log_title(name), [*log.notes, *log.evaluation.findings()])
            )
        parts += [
            _format_findings(f"{title} (not run)", [reason]) for title, reason in self.not_run
        ]
        return "\n\n".join(parts) or "There is no data to analyse yet. See `rankdrift status`."


def format_sales_title(panel: str) -> str:
    """Format the title of a sales analysis.

    Args:
        panel: The panel name.

    Returns:
        The title, which names `panel` unless it is the study's.
    """
    return "Sales from Wikipedia views" + ("" if panel == STUDY_PANEL else f", panel “{panel}”")


def format_log_title(name: str) -> str:
    """Format the title of a click-graph analysis.

    Args:
        name: The log name.

    Returns:
        The title.
    """
    return f"Click graph of “{name}”"


def analyse_all(
    reading: Reading,
    progress: ProgressCallback | None = None,
    *,
    target: str | None = None,
    where: str | None = None,
    exclude: Sequence[str] = (),
    controls: Sequence[str] = (),
) -> Results:
    """Run every analysis that has data, and record each as its command does.

    Args:
        reading: The open database or snapshot.
        progress: Called with (percent completed, 100).
        target: The domain, directory or page to track in every query, as in `drift`.
        where: A condition on the rows of every panel, as in `regress`.
        exclude: Works to exclude from each panel that has them.
        controls: Further columns of every panel to control for, as in `regress`.

    Returns:
        The results for each panel, the search history and each click log. An analysis that
        raises `InputError` is listed in `not_run` and does not stop the others.

    Example:
        >>> with reading("rankdrift.db") as data:
        ...     results = analyse_all(data)
        >>> print(results.sales["study"].summary())
    """
    exclude, controls = (
        [names] if isinstance(names, str) else names for names in (exclude, controls)
    )
    settings = RegressSettings(where=where, exclude=exclude, controls=controls)
    results = Results(target=target, sales_settings=settings)
    steps = [step for plan_steps in _STEP_PLANNERS for step in plan_steps(reading)]
    for index, step in enumerate(steps):
        report_progress = partial(_report_progress, progress, index, len(steps))
        try:
            step.run(reading, results, report_progress)
        except InputError as error:
            results.not_run.append(NotRun(step.title, str(error)))
        report_progress(1, 1)
    return results


class _Step(NamedTuple):
    """One analysis of one data set. `run` adds its result to the `Results` and records it."""

    title: str
    run: Callable[[Reading, Results, ProgressCallback], None]


def _plan_sales_steps(reading: Reading) -> list[_Step]:
    panels = list_panel_names(reading)
    return [
        _Step(format_sales_title(panel), partial(_run_regress, panel, len(panels) == 1))
        for panel in panels
    ]


def _run_regress(
    panel: str, is_only_panel: bool, reading: Reading, results: Results, progress: ProgressCallback
) -> None:
    if panel == STUDY_PANEL and results.attention is not None and not has_sales_source(reading):
        return  # A study of views alone has no sales analysis to report as not run.
    settings = replace(
        results.sales_settings,
        panel=None if is_only_panel else panel,
        exclude=_select_exclusions(reading, panel, results.sales_settings.exclude),
    )
    result = sales.regress(
        read_panel(reading, panel),
        where=settings.where,
        exclude=settings.exclude,
        controls=settings.controls,
        snapshot=reading.snapshot,
        progress=progress,
    )
    results.sales[panel] = result
    _record_result(reading, "regress", result, settings.to_dict(), DEFAULT_REGRESS_SEED)


def _select_exclusions(reading: Reading, panel: str, exclude: Sequence[str]) -> list[str]:
    """Return `exclude` without the works that only other panels have. Unknown works remain."""
    if not exclude:
        return []
    works = {name: set(read_panel(reading, name)["work"]) for name in list_panel_names(reading)}
    other_works = set().union(*works.values()) - works[panel]
    return [work for work in exclude if work not in other_works]


def _plan_attention_steps(reading: Reading) -> list[_Step]:
    return [_Step(ATTENTION_TITLE, _run_attention)]


def _run_attention(reading: Reading, results: Results, progress: ProgressCallback) -> None:
    views = read_work_views(reading)
    if not views.empty:
        results.attention = summarize_attention(views, read_referrals(reading, views["article"]))


def _plan_referral_steps(reading: Reading) -> list[_Step]:
    return [_Step(REFERRALS_TITLE, _run_referrals)] if list_dumps(reading.connection) else []


def _run_referrals(reading: Reading, results: Results, progress: ProgressCallback) -> None:
    history = read_referral_history(reading)
    if not history.referrals.empty:
        results.referrals = regress_referrals(pair_months(*history))
        _record_result(reading, "referrals", results.referrals, {}, None)


def _plan_drift_steps(reading: Reading) -> list[_Step]:
    return [_Step(DRIFT_TITLE, _run_drift)]


def _run_drift(reading: Reading, results: Results, progress: ProgressCallback) -> None:
    history = read_search_history(reading)
    settings = DriftSettings(results.target)
    if not history.searches.empty:
        results.drift = drift(*history, target=results.target)
    result: Result | None = results.drift
    if not (rows := read_search_performance(reading)).empty:
        results.performance = analyze_performance(rows, settings, results.drift)
    if results.performance is not None:
        result = CombinedDrift(results.drift, results.performance)
    if result is not None:
        _record_result(reading, "drift", result, settings.to_dict(), None)


def _plan_graph_steps(reading: Reading) -> list[_Step]:
    return [
        _Step(format_log_title(name), partial(_run_graph, name)) for name in list_log_names(reading)
    ]


def _run_graph(name: str, reading: Reading, results: Results, progress: ProgressCallback) -> None:
    log = read_log(reading, name, ("position", "query", "time"))
    result = clicks.evaluate_graph(log.events, log.items, progress=progress)
    results.logs[name] = EvaluatedLog(result, log.notes)
    _record_result(reading, "graph", result, GraphSettings(log=name).to_dict(), DEFAULT_GRAPH_SEED)


_STEP_PLANNERS = (
    _plan_attention_steps,  # _run_regress reads its result
    _plan_sales_steps,
    _plan_referral_steps,
    _plan_drift_steps,
    _plan_graph_steps,
)


def _report_progress(
    progress: ProgressCallback | None, step_index: int, step_count: int, completed: int, total: int
) -> None:
    if progress:
        progress(int(100 * (step_index + completed / total) / step_count), 100)


def _record_result(
    reading: Reading,
    analysis: str,
    result: Result,
    settings: Mapping[str, object],
    seed: int | None,
) -> None:
    """Record `result` as its command does, so that running the command adds no duplicate."""
    provenance = build_provenance(reading, settings, seed)
    tables = build_result_tables(reading, analysis, result, settings)
    record_analysis(reading.path, analysis, provenance, result.summary(), tables)


def _format_findings(title: str, findings: list[str]) -> str:
    return f"{title}\n{format_paragraphs(findings, '* ')}"
