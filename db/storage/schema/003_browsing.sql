-- Each title and snippet that a query has ever shown, once. A text search reads this instead of
-- every day's results, to learn which queries to look at. It is derived, and keeps what a later
-- parse or an undo has withdrawn, so a match only says where to look.
create table query_texts (
    query text not null,
    title text not null,  -- this and snippet are '' where a result has none
    snippet text not null,
    primary key (query, title, snippet)
) without rowid;

-- Either a search or its hits may be inserted first. A null query makes the insert do nothing.
create trigger query_texts_of_hit after insert on hit_rows
when new.title is not null or new.snippet is not null
begin
    insert or ignore into query_texts values (
        (select query from search_rows where parse_id = new.parse_id and seq = new.search_seq),
        ifnull(new.title, ''),
        ifnull(new.snippet, '')
    );
end;

create trigger query_texts_of_search after insert on search_rows
when exists (select 1 from hit_rows where parse_id = new.parse_id and search_seq = new.seq)
begin
    insert or ignore into query_texts
    select new.query, ifnull(title, ''), ifnull(snippet, '') from hit_rows
    where parse_id = new.parse_id and search_seq = new.seq
        and (title is not null or snippet is not null);
end;

insert or ignore into query_texts
select s.query, ifnull(h.title, ''), ifnull(h.snippet, '')
from search_rows s join hit_rows h on h.parse_id = s.parse_id and h.search_seq = s.seq
where h.title is not null or h.snippet is not null;

create index fetches_by_time on fetches (fetched_at);
create index parses_gone_wrong on parses (id) where outcome in ('blocked', 'failed');
