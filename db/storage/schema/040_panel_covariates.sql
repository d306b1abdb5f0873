-- The further columns of an imported panel, one row per non-empty cell.
create table panel_covariate_rows (
    parse_id integer not null references parses,
    panel text not null,
    work text not null,
    week integer not null,
    name text not null,  -- the file's header
    value not null,  -- a number or text; without a type, so that the text '007' is not converted
    primary key (parse_id, panel, work, week, name)
) without rowid;
