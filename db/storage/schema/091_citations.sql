-- The sources that a search's AI overview cites. Without a row, they are unknown.
create table citation_rows (
    parse_id integer not null references parses,
    search_seq integer not null,
    sources text not null,  -- a JSON array of [host, url]; either is null where it is unknown
    primary key (parse_id, search_seq)
) without rowid;
