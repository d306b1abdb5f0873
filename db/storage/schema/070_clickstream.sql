-- One monthly dump of Wikipedia's clickstream. The dump itself is not stored.
create table dump_rows (
    parse_id integer primary key references parses,
    language text not null,  -- '' if neither the file name nor the study states it
    month text not null,
    sha256 text not null,
    size_bytes integer not null,
    line_count integer not null,
    -- 1: referral_rows has every title of the dump. 0: it has the titles that were requested.
    has_every_title integer not null
);

-- A count is null if the dump has no line for it.
create table referral_rows (
    parse_id integer not null references parses,
    title text not null,
    search_referrals integer,
    link_referrals integer,
    other_referrals integer,
    primary key (parse_id, title)
) without rowid;
