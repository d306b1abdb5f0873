"""Works get their rank from saved pages whose links are opaque, with no request to Google."""

import json

from test_google_identification import build_card

from rankdrift.crawler.parsers.google import parse_page
from rankdrift.crawler.parsers.google.files import read_saved_page
from rankdrift.demo.server import MockResponse

RANKS = "select distinct work, search_state, search_rank, snippet_chars from panel order by work"


def serve_every_title(request):
    """Respond as a Wikipedia in which every title is an article."""
    if request.path != "/w/api.php":
        return None
    page = {"ns": 0, "title": request.query.get("titles")}
    page["revisions"] = [{"timestamp": "2010-01-01T00:00:00Z"}]
    query = {"pages": [page], "search": [], "logevents": []}
    return MockResponse(json.dumps({"query": query}).encode(), "application/json")


def import_and_crawl(project, works, paths):
    project.sites.override = serve_every_title
    works = [{"start": "2026-06-01", **work} for work in works]
    project.write_study(works, language="en", country="us")
    project.run_command("import", "serp", *paths)
    project.run_command("crawl", "--only", "wikipedia")
    assert {request.path for request in project.sites.requests} == {"/w/api.php"}


def write_page(path, query, cards):
    path.write_text(
        f'<html lang="en"><body><textarea name="q">{query}</textarea><div id="rso">{cards}</div>'
        '<a id="pnnext" href="/search?start=10">2</a></body></html>',
        encoding="utf-8",
    )
    return path


def build_wikipedia_card(title, path):
    return build_card(title, "Wikipedia", f"https://en.wikipedia.org › wiki › {path}")


def test_only_an_unidentified_wikipedia_card_makes_a_rank_unknown(project, tmp_path):
    forum = build_card(site_name="Lamp Forum", citation="3 posts")
    truncated = build_wikipedia_card("Desk and ...", "Desk_a...")
    pages = {
        "Lamp": forum + build_wikipedia_card("Lamp", "Lamp"),
        "Desk": truncated + build_wikipedia_card("Desk", "Desk"),
        "Chair": build_wikipedia_card("Seat", "Seat") + build_wikipedia_card("Chair", "Chair"),
    }
    paths = [write_page(tmp_path / f"{query}.html", query, pages[query]) for query in pages]
    works = [{"title": "Lamp"}, {"title": "Desk"}, {"title": "Chair", "article": "Chair"}]
    import_and_crawl(project, works, paths)
    assert project.select_rows(RANKS) == [
        ("Chair", "ranked", 1, 49),
        ("Desk", "unknown", None, None),
        ("Lamp", "ranked", 1, 49),
    ]


def test_real_pages_give_each_work_its_rank(project, shared_data):
    directory = shared_data / "google-goto"
    works, expected = [], []
    for label in map(json.loads, (directory / "pages.jsonl").read_bytes().splitlines()):
        results = parse_page(read_saved_page(directory / label["file"])).results
        for rank, result in enumerate(label["results"]):
            if "article" in result:
                # A film of another year than the start is matched only if the title names it.
                title = result["article"] if result["article"].endswith("film)") else label["query"]
                works.append({"title": title, "query": label["query"]})
                expected.append((title, "ranked", rank, results[rank].snippet_chars))
    import_and_crawl(project, works, [directory])
    assert len(expected) == 4
    assert project.select_rows(RANKS) == sorted(expected)
