-- The query that Google searched for instead of the requested one. Other searches have no row.
create table correction_rows (
    parse_id integer not null references parses,
    search_seq integer not null,
    corrected_query text not null,
    primary key (parse_id, search_seq)
) without rowid;

-- What the card of a result without a URL displays. Results with a URL have no row.
create table card_rows (
    parse_id integer not null references parses,
    search_seq integer not null,
    rank integer not null,
    display_url text,
    site_name text,
    primary key (parse_id, search_seq, rank)
) without rowid;
