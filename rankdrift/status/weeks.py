"""Format the weeks that a work lacks."""

from itertools import groupby

from rankdrift.db.study.coverage import WorkCoverage


def describe_missing_weeks(work: WorkCoverage) -> str:
    """List the missing weeks of a work by reason.

    Args:
        work: The work's coverage.

    Returns:
        Text such as "1-3 7 (chart week failed), 12 (not over yet)".
    """
    return ", ".join(f"{_format_ranges(weeks)} ({reason})" for reason, weeks in work.weeks_missing)


def _format_ranges(numbers: tuple[int, ...]) -> str:
    runs = [
        [number for _, number in run]
        for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])
    ]
    return " ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
