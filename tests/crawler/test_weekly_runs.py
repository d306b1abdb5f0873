from datetime import date, timedelta

from rankdrift.demo.dataset import TRACKED_QUERIES, SyntheticDataset
from support.paths import ROOT
from support.weekly_runs import DATASET_DATE, RUN_COUNT


def test_104_weekly_runs_at_jittered_times_miss_no_week(project):
    project.run_command(module="support.weekly_runs", env={"PYTHONPATH": str(ROOT / "tests")})

    (work,) = SyntheticDataset(DATASET_DATE, 1).works
    mondays = [str(date(2023, 1, 2) + timedelta(weeks=number)) for number in range(RUN_COUNT)]
    for query in (work.query, TRACKED_QUERIES[0]):
        searched = project.select_rows(
            """select date(observed_at, '-6 days', 'weekday 1') from wikipedia_ranks
            where query = ? and state = 'ranked' order by observed_at""",
            query,
        )
        assert [monday for (monday,) in searched] == mondays

    charted = project.select_rows(
        "select week_start, count(*) from chart_entries group by 1 order by 1"
    )
    assert charted[1:] == [(monday, 30) for monday in mondays[:-2]]
    views = project.select_rows("select views from panel order by week")
    assert views == [(work.get_weekly_views(week),) for week in work.weeks]
