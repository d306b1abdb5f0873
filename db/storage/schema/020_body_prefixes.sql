-- A large HTML page is compressed with earlier pages as a zstd prefix. Other bodies have no row.
create table body_prefixes (
    id integer primary key,
    sha256 text not null unique references bodies on delete cascade,
    depth integer not null,  -- the number of earlier pages that reading this one decompresses
    prefix text not null  -- JSON list of keys in bodies; the prefix is their concatenated content
);
