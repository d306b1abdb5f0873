-- The engine that ranked a search's results. Without a row, the engine is inferred from the
-- search's source (rankdrift.core.engines).
create table engine_rows (
    parse_id integer not null references parses,
    search_seq integer not null,
    engine text not null,
    primary key (parse_id, search_seq)
) without rowid;

-- Earlier decisions used the ranks of every engine, so the next write must derive them again.
delete from settled;
