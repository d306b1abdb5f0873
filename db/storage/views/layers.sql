create view horizon as
select 9223372036854775807 as observation_id, 9223372036854775807 as parse_id,
    9223372036854775807 as decision_id;

create view live_decisions as
select d.id as decision_id, d.kind, d.key, d.value, d.decided_at
from decisions d
where d.value is not null and d.id = (
    select max(n.id) from decisions n
    where n.kind = d.kind and n.key = d.key and n.id <= (select decision_id from horizon)
);

create view live_parses as
select p.id as parse_id, p.outcome, p.detail, p.permanent, p.parser_version, p.digest,
    o.id as observation_id, o.uid, o.crawl_id, o.import_id, o.kind, o.source, o.subject,
    o.context, o.observed_at
from parses p join observations o on o.id = p.observation_id
where p.id = (
    select max(n.id) from parses n
    where n.observation_id = o.id and n.id <= (select parse_id from horizon)
) and (o.import_id is null or o.import_id not in (
    select i.id from imports i join live_decisions d on d.kind = 'undo' and d.key = i.uid
));

-- The unary + keeps SQLite on fetches_by_time when a query filters by kind or source.
create view crawl_log as
select f.fetched_at, +p.kind as kind, +p.source as source, +p.subject as subject, p.outcome,
    p.detail, f.status, f.error, f.url, p.observation_id, p.crawl_id
from fetches f cross join live_parses p on p.observation_id = f.observation_id
where p.crawl_id is not null;
