"""The baseline for `drift`: a plain pandas script.

It omits gaps, rank-biased overlap, Kendall's tau, lasting shifts and sparklines.

    python benchmarks/drift_peer.py FILE.db
"""

import sqlite3
import sys

import pandas as pd

sql = "select query, observed_at, rank, host, url, snippet_chars from search_results"
hits = pd.read_sql(sql, sqlite3.connect(sys.argv[1]))
hits["day"] = hits["observed_at"].str[:10].factorize(sort=True)[0]
ranks = hits["rank"].where(hits["host"].str.endswith("wikipedia.org"))
ranks = ranks.groupby([hits["query"], hits["day"]]).min().unstack()
pages = hits[["query", "day", "url"]]
overlap_counts = pages.merge(pages.assign(day=pages["day"] + 1)).groupby(["query", "day"]).size()
crossings = ranks.isna().astype(int).diff(axis=1).abs().sum(axis=1)
print(ranks.diff(axis=1).abs().mean(axis=1), crossings, overlap_counts.mean())
