-- Each query's targets, from the study, `import queries` and `import ranks --target`.
--   query: The text that is searched for.
--   target: The domain, directory or page that is followed.
create view query_targets as
select query, target from tracked_queries
union
select r.text, r.target
from (
    select max(parse_id) as parse_id from live_parses
    where kind = 'targets' group by import_id
) p cross join query_rows r on r.parse_id = p.parse_id;
