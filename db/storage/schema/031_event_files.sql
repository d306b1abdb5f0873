-- A click log's file whose positions count from 0. Its chunks hold them from 1, like all others.
-- The chunks of a file with event names also have the column `shown`, which is false for a click.
create table event_file_rows (
    parse_id integer primary key references parses,
    first_position integer not null
);
