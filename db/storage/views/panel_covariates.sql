-- The further columns of each imported panel, for `regress --control`. One row per known value.
--   panel: The name of the imported panel.
--   work: The title of the work.
--   week: The week number, from 1.
--   name: The column's header in the imported file.
--   value: A number or text. The latest import takes precedence.
create view panel_covariates as
select panel, work, week, name, value
from (
    select r.panel, r.work, r.week, r.name, r.value, max(r.parse_id)
    from live_parses p cross join panel_covariate_rows r on r.parse_id = p.parse_id
    where p.kind = 'panel'
    group by r.panel, r.work, r.week, r.name
);
