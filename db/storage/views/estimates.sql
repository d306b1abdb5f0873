-- The rows of chart_entries and sales_entries whose sales were estimated from their rank.
--   chart: The chart's name, or the list's in an imported file.
--   day: The first day of the period.
--   chart_rank: Position on the chart, from 1.
--   title: The book's title.
--   isbn: The book's ISBN, if given.
--   estimate: The estimated copies or relative demand.
--   sales_basis: interpolated or extrapolated (copies), or power_law (relative demand, not copies).
create view chart_estimates as
select r.chart, r.week_start as day, r.chart_rank, r.title, r.isbn, r.sales as estimate,
    r.sales_basis
from live_chart_parses p cross join chart_rows r on r.parse_id = p.parse_id
where r.sales_basis is not null
union all
select store, day, chart_rank, title, nullif(isbn, ''), sales, sales_basis
from (
    select r.store, r.day, r.chart_rank, r.title, r.isbn, r.sales, r.sales_basis, max(r.parse_id)
    from live_parses p cross join sales_rows r on r.parse_id = p.parse_id
    where p.kind = 'sales'
    group by r.day, r.store, r.title, r.isbn
)
where sales_basis is not null;

-- The rows of panel whose sales or cutoff are estimates from chart ranks.
--   work: The work's title.
--   week: The week's number, from 1.
--   week_start: The week's first day.
--   estimate: The sales in panel. Empty if the book was below the chart's cut-off.
--   sales_basis: interpolated or extrapolated (copies), or power_law (relative demand, not copies).
--   sales_chart: The chart that the estimate comes from.
create view sales_estimates as
select d.key as work, cast(json_extract(w.value, '$.week') as integer) as week,
    json_extract(w.value, '$.week_start') as week_start,
    cast(json_extract(w.value, '$.sales') as numeric) as estimate,
    json_extract(w.value, '$.sales_basis') as sales_basis,
    json_extract(w.value, '$.sales_chart') as sales_chart
from live_decisions d, json_each(d.value) w
where d.kind = 'weeks' and json_extract(w.value, '$.sales_basis') is not null;
