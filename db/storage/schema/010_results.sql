-- The second format stores each text and each distinct result once, and a search's hits as a list
-- of ids. migrations.py converts the rows of hit_rows after this script. A view then has its name.

-- URLs, titles and snippets. An index on `text` would store each of them twice.
create table texts (
    id integer primary key,
    crc32 integer not null,  -- of the text in UTF-8; not unique
    text text not null
);
create index texts_by_crc32 on texts (crc32);

-- Each distinct result that a query has had, whatever its rank and date. The last three
-- columns are ids in `texts`. As foreign keys, they would need three more indexes.
create table results (
    id integer primary key,
    query text not null,
    kind text not null,
    host text,  -- null only where an unresolved link shows none
    article text,  -- the title in a Wikipedia URL
    snippet_chars integer,
    url_id integer,  -- null for an unresolved link
    title_id integer,
    snippet_id integer
);
create index results_by_query on results (query, url_id, snippet_id, title_id);

-- The hits of one search. A search without hits has no row.
create table hit_list_rows (
    parse_id integer not null references parses,
    search_seq integer not null,
    first_rank integer not null,  -- the rank of the first element of result_ids, from 0
    result_ids text not null,  -- JSON: the id in `results` at each rank, or 0 if there is no hit
    primary key (parse_id, search_seq)
) without rowid;

-- Where the search was made from, such as a city; '' if unknown.
alter table engine_rows add column location text not null default '';
