"""Titles are normalized to NFC, whatever their input form, and never to NFKC."""

import unicodedata
from urllib.parse import unquote

from rankdrift.crawler.parsers.wikipedia import find_page
from rankdrift.db.study.model import Study
from rankdrift.db.study.settings import require_same_study
from support.search_sites import build_json_response

TITLE = "ガールズ＆パンツァー ＃１"
DECOMPOSED = unicodedata.normalize("NFD", TITLE)


def test_study_titles_are_normalized_to_nfc_and_keep_character_width():
    keys = ("title", "series", "volume", "article", "query")
    study = Study(
        search={"source": "none", "browser": DECOMPOSED},
        works=[{"start": "2020-01-06", **dict.fromkeys(keys, DECOMPOSED)}],
        queries=[{"text": DECOMPOSED}],
    )
    (work,) = study.works
    assert {work.title, work.series, *work.volume, work.article, work.query} == {TITLE}
    assert study.queries[0].text == TITLE
    assert study.search.browser == DECOMPOSED  # a file path


def test_require_same_study_ignores_normalization_form():
    def create_settings(title):
        works = [{"title": title}, {"title": f"{title} 2"}]
        return {"language": "ja", "generated": False, "works": works, "queries": []}

    require_same_study(create_settings(DECOMPOSED), create_settings(TITLE))


def test_find_page_matches_decomposed_title():
    article = {"title": "Pokémon", "ns": 0}
    normalized = [{"fromencoded": True, "from": "Poke%CC%81mon", "to": "Pokémon"}]
    response = {"query": {"normalized": normalized, "pages": [article]}}
    assert find_page(response, "Poke\u0301mon") == article


def test_imported_and_listed_decomposed_titles_produce_one_work(project, sites):
    def serve_exact_title(request):
        if request.query.get("titles") == TITLE:
            article = {"title": TITLE, "ns": 0, "revisions": [{"timestamp": "2012-01-01"}]}
            return build_json_response({"query": {"pages": [article]}})
        if f"/{TITLE.replace(' ', '_')}/" in unquote(request.path):
            day = {"article": DECOMPOSED, "timestamp": "2020010600", "views": 7}
            return build_json_response({"items": [day]})
        return None

    sites.override = serve_exact_title
    (project.directory / "works.csv").write_text(f"title,start\n{DECOMPOSED},2020-01-06\n", "utf-8")
    project.run_command("import", "works", "works.csv")
    work = {"title": DECOMPOSED, "article": DECOMPOSED, "start": "2020-01-06"}
    project.write_study([work], weeks=1)
    project.run_command("crawl")
    assert project.select_rows("select work, views from panel") == [(TITLE, 7)]
