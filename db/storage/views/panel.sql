create view imported_panel as
select r.panel, r.work, r.week, r.week_start, r.sales, r.views, r.search_rank, r.snippet_chars,
    r.cutoff, max(r.parse_id) as parse_id
from live_parses p cross join panel_rows r on r.parse_id = p.parse_id
where p.kind = 'panel'
group by r.panel, r.work, r.week;

-- Every week of every work, complete or not. The study's own works are the panel named 'study'.
create view panel as
select 'study' as panel, d.key as work,
    cast(json_extract(w.value, '$.week') as integer) as week,
    json_extract(w.value, '$.week_start') as week_start,
    cast(json_extract(w.value, '$.sales') as numeric) as sales,
    cast(json_extract(w.value, '$.views') as numeric) as views,
    cast(json_extract(w.value, '$.search_rank') as integer) as search_rank,
    cast(json_extract(w.value, '$.snippet_chars') as integer) as snippet_chars,
    cast(json_extract(w.value, '$.cutoff') as numeric) as cutoff,
    json_extract(w.value, '$.sales_state') as sales_state,
    json_extract(w.value, '$.search_state') as search_state,
    cast(json_extract(w.value, '$.search_gap_days') as integer) as search_gap_days,
    cast(json_extract(w.value, '$.weekly_search_rank') as integer) as weekly_search_rank,
    cast(json_extract(w.value, '$.weekly_snippet_chars') as integer) as weekly_snippet_chars,
    json_extract(w.value, '$.weekly_search_state') as weekly_search_state,
    cast(json_extract(w.value, '$.weekly_search_gap_days') as integer) as weekly_search_gap_days
from live_decisions d, json_each(d.value) w
where d.kind = 'weeks'
union all
select panel, work, week, week_start, sales, views, search_rank, snippet_chars, cutoff,
    case when sales is not null then 'on_chart' when cutoff is not null then 'below_cutoff'
        else 'not_collected' end,
    case when search_rank is not null then 'ranked' end, null, null, null, null, null
from imported_panel;
