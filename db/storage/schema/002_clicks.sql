-- Click logs. The log's name is the subject of the import's observation.

-- A run of a file's rows, column by column: an Arrow IPC stream with zstd, in which ids are
-- integer codes into the chunk's own dictionary. It has those of these columns that the file has:
-- user, item, clicked, position (from 1), query, time (UTC), search_id.
create table event_chunk_rows (
    parse_id integer not null references parses,
    seq integer not null,
    event_count integer not null,
    arrow blob not null,
    primary key (parse_id, seq)
);

create table item_rows (
    parse_id integer not null references parses,
    item text not null,
    category text,  -- levels joined by /
    primary key (parse_id, item)
) without rowid;
