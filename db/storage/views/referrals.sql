-- The clickstream dumps of the study's language.
create view live_dumps as
select d.parse_id, d.language, d.month, d.sha256, d.size_bytes, d.line_count, d.has_every_title,
    p.import_id, p.observed_at
from dump_rows d cross join live_parses p on p.parse_id = d.parse_id
where d.language in ('', ifnull((
    select json_extract(value, '$.language') from live_decisions
    where kind = 'study' and key = 'settings'
), d.language));

-- Each title's counts in each month, from the latest dump that has the title.
create view live_title_referrals as
select r.title, d.month, r.search_referrals, r.link_referrals, r.other_referrals
from live_dumps d cross join referral_rows r on r.parse_id = d.parse_id
where not exists (
    select 1 from (select * from live_dumps limit -1) n
    cross join referral_rows nr on nr.parse_id = n.parse_id and nr.title = r.title
    where n.month = d.month and (n.observed_at, n.parse_id) > (d.observed_at, d.parse_id)
);

-- The article of each title that Wikipedia has resolved, or has listed as a redirect.
create view live_title_articles as
select t.value as title, a.article, max(a.observed_at) as observed_at
from (
    select r.state, r.article, r.redirects, max(p.observed_at || printf('%012d', p.parse_id))
        as observed_at
    from article_rows r cross join live_parses p on p.parse_id = r.parse_id group by p.subject
) a, json_each(json_insert(a.redirects, '$[#]', a.article)) t
where a.state = 'article' group by t.value;

-- Visits to each Wikipedia article in each month, by referrer, summed over its titles. The
-- clickstream omits a referrer with under 10 visits, so an empty count is unknown, not zero.
--   article: The article's title.
--   month: The month (UTC), such as 2024-10.
--   search_referrals: Visits from any search engine, for any query.
--   link_referrals: Visits through links in other articles.
--   other_referrals: Visits with any other referrer, or none.
create view monthly_referrals as
select article, month, cast(sum(search_referrals) as integer) as search_referrals,
    cast(sum(link_referrals) as integer) as link_referrals,
    cast(sum(other_referrals) as integer) as other_referrals
from (
    select t.article, d.month, d.has_every_title, r.title, r.search_referrals, r.link_referrals,
        r.other_referrals, max(iif(r.title is null, '', d.observed_at || printf('%012d', d.parse_id)))
    from (select * from live_title_articles limit -1) t
    cross join (select * from live_dumps limit -1) d
    left join referral_rows r on r.parse_id = d.parse_id and r.title = t.title
    where d.has_every_title or r.title is not null
    group by t.title, d.month
)
group by article, month
union all
select title, month, search_referrals, link_referrals, other_referrals
from live_title_referrals where title not in (select title from live_title_articles);
