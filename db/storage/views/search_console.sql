-- Tables with equal `scope` measure the same quantity, and the highest `priority` applies.
-- A table without dates has no scope, because its period is unknown.
create view live_performance_tables as
select t.*, p.import_id,
    iif(t.last_date is null, null, json_array(
        replace(t.site, 'sc-domain:', ''), t.dimensions, t.search_type, t.filters,
        iif(t.period = '', '', iif(t.first_date < t.last_date, t.first_date, t.period) || t.last_date)
    )) as scope,
    t.is_final || p.observed_at || printf('%012d%06d', t.parse_id, t.seq) as priority
from performance_tables t cross join live_parses p on p.parse_id = t.parse_id;

-- Google Search Console's clicks, impressions and mean positions. Sum only rows that agree in
-- site, dimensions, period, search_type and filters: other rows count the same clicks again.
--   site: The Search Console property.
--   date: The day (Pacific time). Empty if the row is a total of a longer or unknown period.
--   query: Null if the row is not grouped by query, and '' if Google anonymized the query.
--   page: The page's URL. Null if the row is not grouped by page.
--   country: Null if the row is not grouped by country.
--   device: Null if the row is not grouped by device.
--   clicks: The number of clicks.
--   impressions: The number of impressions.
--   position: The mean over impressions of the site's topmost result, from 1.
--   appearance: The search appearance. Null if the row is not grouped by it.
--   dimensions: The columns that the row is grouped by.
--   period: The period of a row without a date.
--   first_date: The first day that the row covers, if it is known.
--   last_date: The last day that the row covers, if it is known.
--   search_type: The type of search, such as web or image.
--   filters: The filters of the export.
--   is_final: 0 if Google was still processing the day.
--   import_id: The import that the row came from. Null if it came from the API.
create view search_performance as
with tables as materialized (select * from live_performance_tables),
successors as materialized (
    select t.parse_id, t.seq, json_group_array(
        json_array(n.parse_id, n.seq, n.first_date, n.last_date)) as tables
    from tables t join tables n on n.scope = t.scope and n.priority > t.priority
        and n.last_date >= ifnull(t.first_date, t.last_date)
        and ifnull(n.first_date, n.last_date) <= t.last_date
    group by t.parse_id, t.seq
)
select t.site, nullif(r.date, '') as date,
    iif(instr(t.dimensions, 'query'), r.query, null) as query, nullif(r.page, '') as page,
    nullif(r.country, '') as country, nullif(r.device, '') as device,
    r.clicks, r.impressions, r.position, nullif(r.appearance, '') as appearance, t.dimensions,
    nullif(t.period, '') as period, iif(r.date = '', t.first_date, r.date) as first_date,
    iif(r.date = '', t.last_date, r.date) as last_date, t.search_type, t.filters, t.is_final,
    t.import_id
from tables t left join successors s on s.parse_id = t.parse_id and s.seq = t.seq
cross join performance_rows r on r.parse_id = t.parse_id and r.table_seq = t.seq
where s.tables is null or not exists (
    select 1 from json_each(s.tables) n
    where (not t.is_final
        and r.date between json_extract(n.value, '$[2]') and json_extract(n.value, '$[3]'))
    or exists (
        select 1 from performance_rows o
        where o.parse_id = json_extract(n.value, '$[0]')
            and o.table_seq = json_extract(n.value, '$[1]') and o.date = r.date
            and o.query = r.query and o.page = r.page and o.country = r.country
            and o.device = r.device and o.appearance = r.appearance
    )
);
