-- Every stored hit, including those of superseded parses and undone imports. As the right side of
-- a left join, SQLite would compute this view in full: use a subquery there.
create view hit_rows as
select l.parse_id, l.search_seq, cast(l.first_rank + j.key as integer) as rank, r.kind, r.host,
    r.article, r.snippet_chars,
    (select text from texts where id = r.url_id) as url,
    (select text from texts where id = r.title_id) as title,
    (select text from texts where id = r.snippet_id) as snippet
from hit_list_rows l cross join json_each(l.result_ids) j cross join results r on r.id = j.value;

-- `searches` with each search's engine and location.
create view live_searches as
select s.query, s.observed_at, s.language, s.country, s.device, s.source, s.depth, s.result_count,
    s.miss_state, s.has_ai_overview, s.has_featured_snippet, s.has_wikipedia_panel,
    s.parse_id, s.seq as search_seq, {engine of s} as engine,
    {location of s} as location
from search_rows s cross join live_parses p on p.parse_id = s.parse_id
-- Of two imports of one search, only the later is selected.
where p.import_id is null or not exists (
    select 1 from search_rows n cross join live_parses np on np.parse_id = n.parse_id
    where n.query = s.query and n.observed_at = s.observed_at
        and np.observation_id > p.observation_id
        and n.language = s.language and n.country = s.country and n.device = s.device
        and n.source = s.source
        -- The reference to np defers the engine lookups until a later import has been found.
        and iif(np.observation_id > p.observation_id, {engine of n} = {engine of s}
            and {location of n} = {location of s}, 0)
);

create view searches as
select query, observed_at, language, country, device, source, depth, result_count, miss_state,
    has_ai_overview, has_featured_snippet, has_wikipedia_panel, parse_id, search_seq
from live_searches;

create view search_settings as
select query, observed_at, engine, language, country, location, device, source, parse_id,
    search_seq
from live_searches;

create view search_results as
select s.query, s.observed_at, h.rank, h.kind, h.host, h.url, h.title, h.snippet, h.snippet_chars,
    h.article, s.language, s.country, s.device, s.source, s.parse_id, s.search_seq
from searches s cross join hit_rows h on h.parse_id = s.parse_id and h.search_seq = s.search_seq;

-- The first Wikipedia result of each search. For a work's query, only the work's article counts.
create view wikipedia_ranks as
select s.query, s.observed_at,
    case
        when h.id is null then iif(s.miss_state = 'unknown' and exists (
            select 1 from absence_rows a
            where a.parse_id = s.parse_id and a.search_seq = s.search_seq
                and a.site in ('wikipedia.org', w.host)
        ), 'absent', s.miss_state)
        when h.host is null or (w.work is not null and h.article is null) then 'unknown'
        else 'ranked'
    end as state,
    cast(case when h.host is not null and (w.work is null or h.article is not null)
        then l.first_rank + j.value end as integer) as rank,
    cast(case when h.host is not null and (w.work is null or h.article is not null)
        then h.snippet_chars end as integer) as snippet_chars,
    w.work, (select text from texts where id = h.url_id) as url,
    s.language, s.country, s.device, s.source, s.depth, s.parse_id, s.search_seq
from searches s
left join (
    -- The limit makes SQLite index this once, rather than read the JSON for every search.
    select w.key as work, json_extract(w.value, '$.query') as query,
        json_extract(a.value, '$.host') as host, json_extract(a.value, '$.titles') as titles
    from live_decisions w
    join live_decisions a on a.kind = 'article' and a.key = json_extract(w.value, '$.article')
    where w.kind = 'work' limit -1
) w on w.query = s.query
left join hit_list_rows l on l.parse_id = s.parse_id and l.search_seq = s.search_seq
-- A one-element array, so that the subquery is evaluated once. Its value is an index in result_ids.
left join json_each((
    select json_array(e.key) from json_each(l.result_ids) e cross join results c on c.id = e.value
    where (
        -- A card that names a site and displays no host is not Wikipedia's.
        (c.host is null and not exists (
            select 1 from card_rows d where d.parse_id = l.parse_id and d.search_seq = l.search_seq
                and d.rank = l.first_rank + e.key and d.site_name is not null
        ))
        or (w.work is null and (c.host = 'wikipedia.org' or c.host like '%.wikipedia.org'))
        or (c.host = w.host
            and ((c.url_id is null and c.article is null)
                or c.article in (select value from json_each(w.titles))))
    )
    order by e.rowid limit 1
)) j
left join results h on h.id = json_extract(l.result_ids, '$[' || j.value || ']');

-- The sites that an imported file reports as not within a search's depth.
--   site: The domain, including its subdomains.
--   depth: The number of results in which the site was not found.
create view site_absences as
select s.query, s.observed_at, a.site, s.depth, s.engine, s.language, s.country, s.location,
    s.device, s.source, s.parse_id, s.search_seq
from absence_rows a
cross join live_searches s on s.parse_id = a.parse_id and s.search_seq = a.search_seq;

-- The sources that each AI overview cites. An overview whose sources are unknown has no rows.
--   host: Null if the page does not identify the source.
--   url: Null if the link is opaque.
create view ai_overview_citations as
select s.query, s.observed_at, json_extract(j.value, '$[0]') as host,
    json_extract(j.value, '$[1]') as url, s.engine, s.language, s.country, s.location, s.device,
    s.source, s.parse_id, s.search_seq
from citation_rows c
cross join live_searches s on s.parse_id = c.parse_id and s.search_seq = c.search_seq
cross join json_each(c.sources) j;

-- Searches for which Google substituted another query.
create view corrected_queries as
select s.query, s.observed_at, c.corrected_query, s.language, s.country, s.device, s.source,
    s.parse_id, s.search_seq
from correction_rows c
cross join searches s on s.parse_id = c.parse_id and s.search_seq = c.search_seq;
