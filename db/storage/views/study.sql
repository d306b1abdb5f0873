create view works as
select w.key as work,
    json_extract(w.value, '$.start') as start,
    json_extract(w.value, '$.article') as article,
    json_extract(w.value, '$.query') as query,
    (select json_extract(v.value, '$.titles') from live_decisions v
        where v.kind = 'volume' and v.key = w.key) as volume,
    cast(json_extract(w.value, '$.excluded') as integer) as excluded
from live_decisions w where w.kind = 'work';

create view tracked_queries as
select json_extract(value, '$.text') as query, json_extract(value, '$.target') as target
from live_decisions where kind = 'query';
