"""Synthetic data for every report section, with names that contain HTML and mathtext."""

from contextlib import suppress

import pandas as pd

from rankdrift.analysis.clicks import generate_log
from rankdrift.analysis.sales.simulate import generated_panel
from rankdrift.cli import main
from rankdrift.db.storage.connection import open_transaction
from support.search_history import build_result_urls, store_search

SCRIPT = "<script>alert(1)</script>"
LINK = "javascript:alert(2)"
MATHS = "$x$ $\\bad{$"
JAPANESE = "キノの旅"
LONG = "W" * 150
QUERIES = (SCRIPT, LINK, MATHS, JAPANESE, LONG)
ARTICLE = "https://ja.wikipedia.org/wiki/A"


def run_command(database, *arguments):
    with suppress(SystemExit):
        main([*map(str, arguments), "--db", str(database)])


def import_frame(database, kind, frame, *options):
    path = database.with_name(f"{kind}.csv")
    frame.to_csv(path, index=False)
    run_command(database, "import", kind, path, *options)


def add_panel(database, name="imported", works=18, **settings):
    panel = generated_panel(1, works=works, weeks=5, rank_effect=0.6, **settings)
    panel["work"] = "$x$ <script>" + JAPANESE + panel["work"].str[-2:]
    import_frame(database, "panel", panel.drop(columns="true_sales"), "--panel", name)


def add_searches(database):
    """Store ranks from 1 to 6 for each query, with one blocked and one absent day."""
    with open_transaction(database) as connection:
        for query in QUERIES:
            for day, rank in enumerate([1, 1, "blocked", None, 6, 6], 1):
                observed_on = f"2024-03-{day:02}"
                if rank == "blocked":
                    store_search(connection, observed_on, [], query=query, miss=rank, depth=0)
                else:
                    store_search(
                        connection, observed_on, build_result_urls(ARTICLE, rank), query=query
                    )


def add_clicks(database, name="shop"):
    log = generate_log(3000, categories=4)
    items = "$x$<b>" + log.events["item"].astype(str)
    users = "person" + log.events["user"].astype(str) + "@example.org"
    import_frame(database, "clicks", log.events.assign(item=items, user=users), "--log", name)
    categories = pd.DataFrame({"item": items.unique(), "category": LINK})
    import_frame(database, "items", categories, "--log", name)


def populate_database(database):
    add_panel(database, SCRIPT, rank_changes=0.2)
    add_searches(database)
    add_clicks(database, '"><img src=x onerror=alert(3)>')
    return database
