"""The `rankdrift graph` command."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from rankdrift.analysis.clicks.settings import (
    DEFAULT_DAMPING,
    DEFAULT_LEVEL,
    DEFAULT_MEMORY_MB,
    DEFAULT_SEED,
    DEFAULT_TOP,
    GraphSettings,
    Level,
)
from rankdrift.commands.options import DEFAULT_DB, Csv, Db, Json, Seed, SnapshotName
from rankdrift.errors import InputError
from rankdrift.output_paths import check_output_paths
from rankdrift.terminal import print_notice, show_progress
lazy from rankdrift.analysis import clicks
lazy from rankdrift.commands.publish import Result, publish_result
lazy from rankdrift.db.clicks.logs import ClickLog, read_log
lazy from rankdrift.db.reading import Reading, reading
lazy from rankdrift.spreadsheet import write_csv


def _build_option(flag: str, metavar: str, help_text: str) -> Any:
    return typer.Option(flag, metavar=metavar, help=help_text)


def run_graph(
    log: Annotated[
        str | None, _build_option("--log", "NAME", "The log, if there are several.")
    ] = None,
    depth: Annotated[
        int | None,
        typer.Option(
            min=0,
            metavar="N",
            help="Join items whose first N category levels match; 0 joins all. "
            "Default: the whole path, or 0 with --level category.",
        ),
    ] = None,
    level: Annotated[Level, typer.Option(help="Score items, or their categories.")] = DEFAULT_LEVEL,
    damping: Annotated[
        float, _build_option("--damping", "D", "The chance of following an edge.")
    ] = DEFAULT_DAMPING,
    since: Annotated[
        str | None, _build_option("--since", "DATE", "The first day to use (UTC).")
    ] = None,
    until: Annotated[
        str | None, _build_option("--until", "DATE", "The last day to use (UTC).")
    ] = None,
    scores_only: Annotated[
        bool, typer.Option("--scores-only", help="Skip the comparisons and shuffles.")
    ] = False,
    explain: Annotated[
        str | None, _build_option("--explain", "ITEM", "Split this item's score by kind of edge.")
    ] = None,
    explain_user: Annotated[
        str | None,
        _build_option("--explain-user", "USER", "Split this user's score by kind of edge."),
    ] = None,
    compare: Annotated[
        str | None, _build_option("--compare", "NAME", "Compare this log (B) with --log (A).")
    ] = None,
    save_curve: Annotated[
        Path | None,
        _build_option("--save-curve", "FILE", "Write the position curve, for `regress --ctr`."),
    ] = None,
    top: Annotated[
        int, typer.Option(min=1, metavar="N", help="Rows in each printed table.")
    ] = DEFAULT_TOP,
    memory: Annotated[
        int,
        typer.Option(
            min=0,
            metavar="MB",
            help="Memory for edges between users. Past it they are recomputed in blocks: "
            "slower, and as exact.",
        ),
    ] = DEFAULT_MEMORY_MB,
    seed: Seed = DEFAULT_SEED,
    db: Db = DEFAULT_DB,
    snapshot: SnapshotName = None,
    as_json: Json = False,
    csv: Csv = None,
) -> None:
    """Evaluate a click log: which items earn their place, and which users are badly served.

    Scores users and items by PageRank over clicks, ignored items, similar users and shared
    categories. Then sets the score beside click rates and a position model, and says what it adds.
    """
    modes = {"--explain": explain, "--explain-user": explain_user, "--compare": compare}
    mode_flags = [flag for flag, value in modes.items() if value is not None]
    if len(mode_flags) > 1:
        raise InputError(
            f"Options {' and '.join(mode_flags)} are mutually exclusive; pass only one."
        )
    check_output_paths(db, csv, save_curve)
    graph_options: dict[str, Any] = {"depth": depth, "level": level, "damping": damping}
    graph_options |= {"since": since, "until": until}

    with reading(db, snapshot) as data:
        needs_all_details = save_curve or compare or not (scores_only or mode_flags)
        details = ["time"] if since or until else []
        if needs_all_details:
            details = ["position", "query", "time"]
        log_a = _read_log_and_print_notes(data, log, details)
        curve = None
        if save_curve is not None:
            curve = clicks.estimate_position_curve(log_a.events, since=since, until=until)
        result: Result
        with show_progress("Scoring") as progress:
            options: dict[str, Any] = graph_options | {"memory_mb": memory, "progress": progress}
            if compare is not None:
                log_b = _read_log_and_print_notes(data, compare, details)
                if log_b.name == log_a.name:
                    raise InputError(
                        f"Invalid --compare {compare!r}; expected a different log from --log."
                    )
                frames = log_a.events, log_b.events, log_a.items, log_b.items
                names = log_a.name, log_b.name
                result = replace(clicks.compare_logs(*frames, names=names, **options), top=top)
            elif mode_flags:
                scores = clicks.score_graph(log_a.events, log_a.items, **options)
                result = replace(scores.explain(item=explain, user=explain_user), top=top)
            elif scores_only:
                result = replace(clicks.score_graph(log_a.events, log_a.items, **options), top=top)
            else:
                evaluation = clicks.evaluate_graph(log_a.events, log_a.items, seed=seed, **options)
                result = replace(evaluation, top=top)
        if save_curve is not None and curve is not None:
            write_csv(curve, save_curve)
            print_notice(
                f"Wrote the click-through rates of positions 1 to {len(curve)} to {save_curve}."
            )
        settings = GraphSettings(
            **graph_options,
            log=log_a.name,
            scores_only=scores_only,
            top=top,
            explain=explain,
            explain_user=explain_user,
            compare=compare,
        ).to_dict()
        used_seed = None if mode_flags or scores_only else seed
        publish_result(
            data, "graph", result, settings=settings, seed=used_seed, as_json=as_json, csv=csv
        )


def _read_log_and_print_notes(data: Reading, name: str | None, details: list[str]) -> ClickLog:
    log = read_log(data, name, details)
    for note in log.notes:
        print_notice(f"Log {log.name}: {note}")
    return log
