-- Snapshots that `import purge` deleted. Their names are never assigned again.
create table purged_snapshots (
    name text primary key,
    purged_at text not null
);

-- An exported snapshot keeps its original digest, although redaction changed the study's settings.
create table redacted_digests (
    digest text primary key,  -- of the data that the snapshot now selects
    original_digest text not null
);
