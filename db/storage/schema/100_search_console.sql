-- One Search Console table. Rows of different tables overlap, so they must not be summed.
create table performance_tables (
    parse_id integer not null references parses,
    seq integer not null,
    site text not null,
    dimensions text not null,  -- the columns that the rows are grouped by, such as 'date,query'
    search_type text not null,
    filters text not null,  -- '' if there are none
    period text not null,  -- '' if each row is one day, else a label of the rows' period
    first_date text,  -- this and last_date are null if unknown
    last_date text,
    is_final integer not null,  -- 0: Google was still processing these days
    primary key (parse_id, seq)
) without rowid;

-- A dimension that the table does not have is ''.
create table performance_rows (
    parse_id integer not null references parses,
    table_seq integer not null,
    date text not null,
    query text not null,
    page text not null,
    country text not null,
    device text not null,
    appearance text not null,
    clicks integer,
    impressions integer not null,
    position real,  -- the mean over impressions, from 1
    primary key (parse_id, table_seq, date, query, page, country, device, appearance)
) without rowid;
