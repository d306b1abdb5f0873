create view article_titles as
select d.key as article, t.value as title, json_extract(d.value, '$.created_on') as created_on,
    json_array_length(d.value, '$.titles') as title_count,
    ifnull((select json_extract(l.value, '$') from live_decisions l
        where l.kind = 'lost_title' and l.key = d.key), '') as lost_until
from live_decisions d, json_each(d.value, '$.titles') t
where d.kind = 'article';

create view daily_views as
select article, day, cast(sum(views) as integer) as views
from (
    select t.article, t.title_count, v.day, v.views, max(p.observed_at)
    -- The limit makes SQLite read the JSON once, and look each title up by its index.
    from (select * from article_titles limit -1) t
    cross join live_parses p on p.kind = 'pageviews' and p.subject = t.title
    cross join view_rows v on v.parse_id = p.parse_id and v.day >= t.created_on
        and v.day > t.lost_until
    group by t.article, v.day, t.title
)
group by article, day having count(*) = max(title_count);
