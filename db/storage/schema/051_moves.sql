-- Entries of Wikipedia's move log for the titles that the observation's article may have had.
create table move_rows (
    parse_id integer not null references parses,
    seq integer not null,
    moved_at text not null,
    source_title text not null,
    target_title text not null,
    primary key (parse_id, seq)
) without rowid;

-- The matching rules changed, so the next write must derive the decisions again.
delete from settled;
