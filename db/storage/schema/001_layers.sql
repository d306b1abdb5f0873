-- Raw layer: what was asked, and what came back.

create table crawls (
    id integer primary key,
    uid text not null unique,  -- the same in every file that this row is merged into
    spider text not null,
    started_at text not null,
    version text not null
);

create table imports (
    id integer primary key,
    uid text not null unique,
    kind text not null,
    file_name text not null,
    sha256 text not null,
    options text not null,  -- JSON
    imported_at text not null
);

-- One thing that we tried to learn, with all its requests: a chart week, a search, an article,
-- a range of views, or an imported file. It is written whole or not at all.
create table observations (
    id integer primary key,
    uid text not null unique,
    crawl_id integer references crawls,
    import_id integer references imports,
    kind text not null,
    source text not null,
    subject text not null,
    context text not null,  -- JSON: all that a parser needs besides the responses
    observed_at text not null
);
create index observations_by_subject on observations (kind, subject, observed_at);
create index observations_by_crawl on observations (crawl_id);
create index observations_by_import on observations (import_id) where import_id is not null;

create table fetches (
    id integer primary key,
    observation_id integer not null references observations,
    url text not null,
    fetched_at text not null,
    status integer,
    headers text not null,  -- JSON: Content-Type, Location and Retry-After only
    error text,
    body_sha256 text,  -- no foreign key, since pruning deletes bodies
    step text not null  -- which request of the observation; retries and redirects share one
);
create index fetches_by_observation on fetches (observation_id);

create table bodies (
    sha256 text primary key,
    size_bytes integer not null,
    zstd blob not null
);

-- Parsed layer. A table whose first column is parse_id holds rows that a parse owns.

create table parses (
    id integer primary key,
    observation_id integer not null references observations,
    parser_version integer not null,
    outcome text not null check (outcome in ('ok', 'empty', 'blocked', 'failed')),
    detail text,
    permanent integer not null,  -- 1: a failure that asking again cannot cure
    digest text not null,  -- of the outcome and the rows
    parsed_at text not null
);
create index parses_by_observation on parses (observation_id, id);

create table chart_rows (
    parse_id integer not null references parses,
    seq integer not null,
    chart text not null,
    week_start text not null,
    chart_rank integer not null,  -- from 1
    title text not null,
    sales integer not null,
    isbn text,
    released_on text,
    primary key (parse_id, seq)
) without rowid;

-- What a Wikipedia title leads to.
create table article_rows (
    parse_id integer primary key references parses,
    state text not null check (state in ('article', 'disambiguation', 'missing')),
    article text,
    created_on text,
    redirects text not null  -- JSON list of titles
);

-- What Wikipedia's own search proposes.
create table proposal_rows (
    parse_id integer not null references parses,
    seq integer not null,
    article text not null,
    primary key (parse_id, seq)
) without rowid;

-- Views of the title that is the observation's subject. An unknown day has no row.
create table view_rows (
    parse_id integer not null references parses,
    day text not null,
    views integer not null,
    primary key (parse_id, day)
) without rowid;

create table search_rows (
    parse_id integer not null references parses,
    seq integer not null,
    query text not null,
    language text not null,  -- this and the next two are '' where an import does not say
    country text not null,
    device text not null,
    source text not null,
    observed_at text not null,
    depth integer not null,  -- how many results were wanted
    result_count integer not null,
    -- The state of a target that is not among the hits.
    miss_state text not null check (miss_state in ('absent', 'unknown', 'blocked', 'failed')),
    has_ai_overview integer,
    has_featured_snippet integer,
    has_wikipedia_panel integer,
    primary key (parse_id, seq)
) without rowid;
create index search_rows_by_query on search_rows (query, observed_at);
create index search_rows_by_time on search_rows (observed_at);

create table hit_rows (
    parse_id integer not null references parses,
    search_seq integer not null,
    rank integer not null,  -- from 0, across pages
    kind text not null,
    host text,  -- null only where an unresolved link shows none
    article text,  -- the title in a Wikipedia address
    snippet_chars integer,
    url text,  -- null for an unresolved link
    title text,
    snippet text,
    primary key (parse_id, search_seq, rank)
) without rowid;

create table sales_file_rows (
    parse_id integer primary key references parses,
    period_days integer not null check (period_days in (1, 7)),
    -- What a missing row means: unknown (listed), no sale (complete), or below the cut-off (top).
    coverage text not null check (coverage in ('listed', 'complete', 'top')),
    top_n integer
);

create table sales_rows (
    parse_id integer not null references parses,
    day text not null,  -- the first day of the period
    store text not null,  -- this and isbn are '' where the file has none
    title text not null,
    isbn text not null,
    sales numeric not null,
    chart_rank integer,
    primary key (parse_id, day, store, title, isbn)
) without rowid;

create table panel_rows (
    parse_id integer not null references parses,
    panel text not null,
    work text not null,
    week integer not null,
    week_start text,
    sales numeric,
    views numeric,
    search_rank integer,  -- from 0
    snippet_chars integer,
    cutoff numeric,
    primary key (parse_id, panel, work, week)
) without rowid;

create table work_rows (
    parse_id integer not null references parses,
    title text not null,
    start text not null,
    series text,
    isbn text,  -- ISBN-13s, separated by spaces
    article text,
    query text,
    primary key (parse_id, title)
) without rowid;

create table query_rows (
    parse_id integer not null references parses,
    text text not null,
    target text not null,
    primary key (parse_id, text, target)
) without rowid;

-- Decision layer. The newest row of a kind and key stands; a null value retracts it.

create table decisions (
    id integer primary key,
    kind text not null,
    key text not null,
    value text,  -- JSON
    decided_at text not null
);
create index decisions_by_key on decisions (kind, key, id);

-- How far the decisions have been brought. Only a shortcut: deleting the row loses nothing.
create table settled (
    only_row integer primary key check (only_row = 1),
    state text not null
);

create table snapshots (
    id integer primary key,
    name text not null unique,
    created_at text not null,
    observation_id integer not null,  -- this and the next two: the highest id in each layer
    parse_id integer not null,
    decision_id integer not null,
    digest text not null
);

create table analyses (
    id integer primary key,
    analysis text not null,
    created_at text not null,
    snapshot text,
    input_digest text not null,
    settings text not null,  -- JSON
    seed integer,
    versions text not null,  -- JSON
    summary text not null
);
