"""The mock sites, input files and database that the manual's examples use."""

import gzip
import json
import random
import tomllib
from datetime import date, timedelta
from urllib.parse import urlsplit

import pandas as pd

from rankdrift.analysis.clicks import generate_log
from rankdrift.analysis.sales.simulate import generated_panel
from rankdrift.db.study.model import Endpoints
from rankdrift.demo.dataset import TRACKED_QUERIES, SyntheticDataset
from rankdrift.demo.mock_sites import MockSites
from rankdrift.demo.server import MockResponse
from support.catalogues import Catalogues
from support.paths import FIXTURES

DATASET = SyntheticDataset(date(2026, 2, 2), 6)
# The study's searches run on the real date, so `max_search_gap` must not exclude them.
STUDY = f"""max_search_gap = 1200

[search]
source = "serpapi"

[[queries]]
text = "{TRACKED_QUERIES[0]}"
"""
_MOCK_SITES = MockSites(DATASET)
_CATALOGUES = Catalogues().add_dataset(DATASET)


def handle_request(request):
    """Respond as SerpApi for its path, and otherwise as the demo's mock sites."""
    return build_serpapi_response(request, DATASET) or _CATALOGUES(request) or _MOCK_SITES(request)


def build_serpapi_response(request, dataset):
    """Return results that rank the articles of `dataset`, or None for another site's path."""
    if request.path != "/search.json":
        return None
    query = request.query["q"]
    results = [(f"https://site{index}.example/", query, "text") for index in range(30)]
    for work in dataset.works:
        if query in (work.title, work.query):
            url = f"https://ja.wikipedia.org/wiki/{work.article.replace(' ', '_')}"
            results[work.rank] = (url, work.article, "あ" * work.snippet_chars)
    start = int(request.query.get("start", 0))
    body = {
        "organic_results": [
            {"position": position, "link": url, "title": title, "snippet": snippet}
            for position, (url, title, snippet) in enumerate(results[start : start + 10], 1)
        ],
        "serpapi_pagination": {"current": 1, "next": "https://serpapi.example/"},
    }
    return MockResponse(json.dumps(body).encode(), "application/json")


def write_study(path, text, origin):
    """Write the TOML fragment `text` as a complete study, whose sites are all at `origin`."""
    keys = tomllib.loads(text)
    if "contact" not in keys:
        text = f'contact = "tests@example.org"\n{text}'
    if "search" not in keys:
        text += '\n[search]\nsource = "none"\n'
    if url := keys.get("chart", {}).get("url"):
        text = text.replace(url, origin + urlsplit(url).path)
    endpoints = "".join(f'{name} = "{origin}"\n' for name in Endpoints.model_fields)
    path.write_text(f"{text}\n[endpoints]\n{endpoints}", encoding="utf-8")


def write_input_files(directory):
    """Write every file that an example reads but does not show."""
    for name, frame in (_build_sales_tables() | _build_rank_tables() | _build_logs()).items():
        if name.endswith(".xlsx"):
            frame.to_excel(directory / name, index=False)
        else:
            frame.to_csv(directory / name, index=False)
    html = (FIXTURES / "google" / "desktop.html").read_bytes()
    (directory / "page.html").write_bytes(html)
    (directory / "more.html.gz").write_bytes(gzip.compress(html))
    (directory / "saved-pages").mkdir()
    (directory / "saved-pages" / "search.html").write_bytes(html)


def _build_sales_tables():
    works = [(work.title, work.start) for work in DATASET.works]
    sales = pd.DataFrame(
        [
            (week, work.volume, work.get_sales(week))
            for work in DATASET.works
            for week in work.weeks
        ],
        columns=["date", "title", "sales"],
    )
    is_october = sales["date"] < date(2025, 11, 1)
    return {
        "works.csv": pd.DataFrame(works, columns=["title", "start"]),
        "sales.csv": sales,
        "october.xlsx": sales[is_october],
        "november.csv": sales[~is_october],
        "panel.csv": generated_panel(seed=1, rank_effect=0.5),
        "weeks.csv": pd.DataFrame({"views": [5_000, 20_000]}),
    }


def _build_rank_tables():
    generator = random.Random(0)
    urls = ["https://example.org/", "https://en.wikipedia.org/wiki/Light_novel"]
    urls += [f"https://site{index}.example/" for index in range(8)]
    rows = [
        (date(2025, 1, 1) + timedelta(day), "light novels", position, url)
        for day in range(40)
        for position, url in enumerate(generator.sample(urls, len(urls)), 1)
    ]
    return {"history.csv": pd.DataFrame(rows, columns=["date", "query", "position", "url"])}


def _build_logs():
    log, other_log = generate_log(3_000, seed=1), generate_log(3_000, seed=2)
    frames = {
        "events.csv.gz": log.events,
        "redesign.csv": other_log.events,
        "items.csv": log.items[["item", "category"]],
    }
    return {
        name: frame.assign(item=frame["item"].map("book-{}".format))
        for name, frame in frames.items()
    }
