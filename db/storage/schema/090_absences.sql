-- A site that an imported file states is not within the depth of a search. The file lists only
-- that site's positions, so the search's miss_state is 'unknown'.
create table absence_rows (
    parse_id integer not null references parses,
    search_seq integer not null,
    site text not null,  -- includes its subdomains
    primary key (parse_id, search_seq, site)
) without rowid;
