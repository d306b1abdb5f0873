"""The API clients of `discover`. They write a file to review, and store no observation."""

DEFAULT_ORIGINS = {
    # Wikidata is replacing its query service, so the successor is the fallback.
    "wikidata": ("https://query.wikidata.org", "https://query-next.wikidata.org"),
    "ndl": ("https://ndlsearch.ndl.go.jp",),
}
"""By key of `[endpoints]`: the origins to try in order, if the key is not set."""
