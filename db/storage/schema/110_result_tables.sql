-- The tables of analyses. They are derived, so they belong to no layer and no export copies them.
-- A later analysis of the same subject replaces a table, which bounds their size.

create table result_tables (
    id integer primary key,
    name text not null,  -- the view; its rows are in the table result_NAME
    subject text not null,  -- the log or panel, or ''
    analysis_id integer not null references analyses on delete cascade,
    row_count integer not null,
    unique (name, subject)
);

create table result_item_scores (
    table_id integer not null references result_tables on delete cascade,
    seq integer not null,
    item text, category text, score real, clicks integer, impressions integer,
    expected_clicks real, ctr real, smoothed_ctr real, ctr_low real, ctr_high real,
    clicks_over_expected real, below_expected integer, appeal real, score_over_shuffled real,
    clicked_score real, category_score real, uniform_score real,
    primary key (table_id, seq)
) without rowid;

create table result_category_scores (
    table_id integer not null references result_tables on delete cascade,
    seq integer not null,
    category text, score real, clicks integer, impressions integer, expected_clicks real, ctr real,
    smoothed_ctr real, ctr_low real, ctr_high real, clicks_over_expected real,
    below_expected integer,
    primary key (table_id, seq)
) without rowid;

create table result_user_scores (
    table_id integer not null references result_tables on delete cascade,
    seq integer not null,
    user text, score real, clicks integer, impressions integer, expected_clicks real, ctr real,
    smoothed_ctr real, ctr_low real, ctr_high real, clicks_over_expected real,
    below_expected integer, ignored_items integer,
    primary key (table_id, seq)
) without rowid;

create table result_position_curves (
    table_id integer not null references result_tables on delete cascade,
    seq integer not null,
    position integer, clicks integer, impressions integer, raw_ctr real, ctr real,
    examination real, examination_low real, examination_high real,
    primary key (table_id, seq)
) without rowid;

create table result_item_comparisons (
    table_id integer not null references result_tables on delete cascade,
    seq integer not null,
    log_b text, item text, score_a real, score_b real, clicks_a integer, clicks_b integer,
    impressions_a integer, impressions_b integer, ctr_a real, ctr_b real, ctr_difference real,
    ctr_difference_low real, ctr_difference_high real, differs integer,
    primary key (table_id, seq)
) without rowid;

create table result_sales_models (
    table_id integer not null references result_tables on delete cascade,
    seq integer not null,
    searches text, model text, equation integer, c real, a real, b real, rmse real, nested_rmse real,
    mean_work_rmse real, weekly_mean real, nested_weekly_mean real,
    primary key (table_id, seq)
) without rowid;

create table result_sales_weekly_models (
    table_id integer not null references result_tables on delete cascade,
    seq integer not null,
    searches text, model text, week integer, works integer, c real, a real, b real, rmse real,
    nested_rmse real,
    primary key (table_id, seq)
) without rowid;

create table result_sales_effects (
    table_id integer not null references result_tables on delete cascade,
    seq integer not null,
    searches text, feature text, verdict text, effect real, low real, high real,
    reverse_effect real, reverse_low real, reverse_high real, permutation_p real,
    weekly_permutation_p real, reason text,
    primary key (table_id, seq)
) without rowid;

create table result_sales_predictions (
    table_id integer not null references result_tables on delete cascade,
    seq integer not null,
    work text, week integer, views real, search_rank integer, snippet_chars integer,
    predicted real, low real, high real, model text, extrapolated integer,
    primary key (table_id, seq)
) without rowid;

create table result_drift_series (
    table_id integer not null references result_tables on delete cascade,
    seq integer not null,
    query text, target text, engine text, language text, country text, location text, device text,
    source text, first_date text, last_date text, last_state text, days integer,
    days_ranked integer, days_absent integer, gaps integer, entries integer, exits integer,
    shifts integer, first_rank integer, last_rank integer, best_rank integer, worst_rank integer,
    mean_rank real, volatility real, start_rank real, end_rank real, period_change real,
    change_7d real, change_30d real, series_key text,
    primary key (table_id, seq)
) without rowid;

create table result_drift_shifts (
    table_id integer not null references result_tables on delete cascade,
    seq integer not null,
    query text, target text, engine text, language text, country text, location text, device text,
    source text, previous_date text, date text, rank_before real, rank_after real, change real,
    series_key text,
    primary key (table_id, seq)
) without rowid;

create table result_drift_crossings (
    table_id integer not null references result_tables on delete cascade,
    seq integer not null,
    query text, target text, engine text, language text, country text, location text, device text,
    source text, previous_date text, date text, event text, rank integer, depth integer,
    is_confirmed integer, series_key text,
    primary key (table_id, seq)
) without rowid;

create table result_drift_domains (
    table_id integer not null references result_tables on delete cascade,
    seq integer not null,
    domain text, is_target integer, start_share real, share real, change real,
    primary key (table_id, seq)
) without rowid;

create table result_referral_effects (
    table_id integer not null references result_tables on delete cascade,
    seq integer not null,
    feature text, verdict text, effect real, low real, high real, design text, row_count integer,
    article_count integer, reason text,
    primary key (table_id, seq)
) without rowid;
