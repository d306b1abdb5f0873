-- The delivery state of alerts. It belongs to this file: snapshots, exports and merges omit it.
create table alerts (
    id integer primary key,
    kind text not null,  -- 'start' records the first run with alerts
    subject text not null,  -- a series key or a source's name
    event_date text not null,
    is_resolved integer not null default 0,  -- 1: the source has worked since
    message text,  -- null once every destination has received it
    delivered_to text not null default '[]'  -- JSON: a short salted hash of each URL
);
