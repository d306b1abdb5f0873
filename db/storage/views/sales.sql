-- For each chart week, prefer a complete chart to one with a missing page, then the newest.
create view live_chart_parses as
select parse_id from (
    select parse_id, row_number() over (
        partition by subject order by outcome = 'ok' desc, observed_at desc, observation_id desc
    ) as priority
    from live_parses p
    where kind = 'chart' and exists (select 1 from chart_rows c where c.parse_id = p.parse_id)
) where priority = 1;

create view chart_entries as
select r.chart, r.week_start, date(r.week_start, '+6 days') as week_end, r.chart_rank, r.title,
    r.sales, r.isbn, r.released_on
from chart_rows r
where r.parse_id in (select parse_id from live_chart_parses);

create view sales_entries as
select r.day, r.store, r.title, r.isbn, r.sales, r.chart_rank,
    cast(max(r.parse_id) as integer) as parse_id
from live_parses p cross join sales_rows r on r.parse_id = p.parse_id
where p.kind = 'sales'
group by r.day, r.store, r.title, r.isbn;
