"""The DuckDB baseline for `import ranks` and `drift`.

`drift` computes only ranks, moves and the overlap of consecutive days.

    python benchmarks/storage_peer.py import FILE.duckdb FILE.csv
    python benchmarks/storage_peer.py drift FILE.duckdb
"""

import sys

import duckdb

MOVES_QUERY = """
with daily as (
    select query, date, min(position) filter (where url like '%wikipedia.org/%') as position
    from ranks group by all
), moves as (
    select *, lag(position) over (partition by query order by date) as previous from daily
)
select query, arg_max(position, date), min(position), max(position), avg(abs(position - previous)),
    count(*) filter (where (position is null) != (previous is null))
from moves group by query"""
OVERLAP_QUERY = """
select a.query, count(*) / count(distinct a.date)
from ranks a join ranks b on a.query = b.query and a.url = b.url and a.date = b.date + 1
group by a.query"""

command, database, *files = sys.argv[1:]
with duckdb.connect(database, read_only=command == "drift") as connection:
    if command == "import":
        # A bound parameter would make DuckDB import pandas.
        connection.read_csv(files[0]).create("ranks")
    else:
        print(connection.sql(MOVES_QUERY).fetchall(), connection.sql(OVERLAP_QUERY).fetchall())
