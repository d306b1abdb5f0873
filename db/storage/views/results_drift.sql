-- Each series in the latest drift analysis. A rank counts from 0.
--   query: What was searched for.
--   target: The domain, directory or page that is followed.
--   engine: The search engine.
--   language: The search's interface language.
--   country: The country searched from.
--   location: The location of the search.
--   device: Desktop or mobile.
--   source: How the results were collected.
--   first_date: The first day with a search (UTC).
--   last_date: The last.
--   last_state: The target's state on that day.
--   days: Days with a search.
--   days_ranked: Days on which the target was ranked.
--   days_absent: Days on which it was absent.
--   gaps: Days on which its state is unknown.
--   entries: Entries into the results.
--   exits: Exits from them.
--   shifts: Lasting shifts. Empty if the series is too short to test.
--   first_rank: The first known rank, from 0.
--   last_rank: The last known rank.
--   best_rank: The best rank.
--   worst_rank: The worst rank.
--   mean_rank: The mean rank.
--   volatility: The mean absolute difference between consecutive ranks.
--   start_rank: The median rank in the first period.
--   end_rank: The median rank in the last period.
--   period_change: end_rank minus start_rank. A negative change is an improvement.
--   change_7d: The change in the last 7 days against the 7 before.
--   change_30d: The same for 30 days.
--   series_key: Identifies the series in every run.
--   analysis_id: The row of analyses with the settings and the data's digest.
create view drift_series as
select r.query, r.target, r.engine, r.language, r.country, r.location, r.device, r.source,
    r.first_date, r.last_date, r.last_state, r.days, r.days_ranked, r.days_absent, r.gaps,
    r.entries, r.exits, r.shifts, r.first_rank, r.last_rank, r.best_rank, r.worst_rank,
    r.mean_rank, r.volatility, r.start_rank, r.end_rank, r.period_change, r.change_7d,
    r.change_30d, r.series_key, t.analysis_id
from live_result_tables t cross join result_drift_series r on r.table_id = t.id
where t.name = 'drift_series';

-- The lasting shifts in the latest drift analysis. A rank counts from 0.
--   query: What was searched for.
--   target: The domain, directory or page that is followed.
--   engine: The search engine.
--   language: The search's interface language.
--   country: The country searched from.
--   location: The location of the search.
--   device: Desktop or mobile.
--   source: How the results were collected.
--   previous_date: The last day at the old level.
--   date: The first day at the new level.
--   rank_before: The old level, from 0.
--   rank_after: The new level.
--   change: Their difference. A negative change is an improvement.
--   series_key: Identifies the series in every run.
--   analysis_id: The row of analyses with the settings and the data's digest.
create view drift_shifts as
select r.query, r.target, r.engine, r.language, r.country, r.location, r.device, r.source,
    r.previous_date, r.date, r.rank_before, r.rank_after, r.change, r.series_key, t.analysis_id
from live_result_tables t cross join result_drift_shifts r on r.table_id = t.id
where t.name = 'drift_shifts';

-- The entries and exits in the latest drift analysis.
--   query: What was searched for.
--   target: The domain, directory or page that is followed.
--   engine: The search engine.
--   language: The search's interface language.
--   country: The country searched from.
--   location: The location of the search.
--   device: Desktop or mobile.
--   source: How the results were collected.
--   previous_date: The last day in the old state.
--   date: The first day in the new state.
--   event: entry or exit.
--   rank: The rank, from 0, at which the target entered or left.
--   depth: The depth that it was absent from.
--   is_confirmed: 1 if a second day's search agreed.
--   series_key: Identifies the series in every run.
--   analysis_id: The row of analyses with the settings and the data's digest.
create view drift_crossings as
select r.query, r.target, r.engine, r.language, r.country, r.location, r.device, r.source,
    r.previous_date, r.date, r.event, r.rank, r.depth, r.is_confirmed, r.series_key, t.analysis_id
from live_result_tables t cross join result_drift_crossings r on r.table_id = t.id
where t.name = 'drift_crossings';

-- Each domain's share of visibility in the latest drift analysis.
--   domain: The domain.
--   is_target: 1 if it is a target's domain.
--   start_share: Its share in the first period, from 0 to 1.
--   share: Its share in the last period.
--   change: Their difference.
--   analysis_id: The row of analyses with the settings and the data's digest.
create view drift_domains as
select r.domain, r.is_target, r.start_share, r.share, r.change, t.analysis_id
from live_result_tables t cross join result_drift_domains r on r.table_id = t.id
where t.name = 'drift_domains';
