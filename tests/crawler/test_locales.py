"""The language and country codes that Google, SerpApi and Wikimedia are sent."""

import json
from itertools import product
from string import ascii_lowercase

import pytest

from rankdrift.crawler.locales import SERPAPI_COUNTRIES, get_hl_code
from rankdrift.crawler.paging import build_search_parameters
from rankdrift.db.study.model import Study
from support.search_sites import KEYS, build_results, render_page


def create_study(language, country="jp", source="serpapi"):
    return Study(language=language, country=country, search={"source": source})


@pytest.mark.parametrize(
    ("language", "country", "expected_hl", "expected_edition"),
    [
        ("ja", "jp", "ja", "ja"),
        ("zh", "cn", "zh-cn", "zh"),
        ("zh", "tw", "zh-tw", "zh"),
        ("zh-tw", "us", "zh-tw", "zh"),
        ("zh-yue", "hk", "zh-tw", "zh-yue"),
        ("simple", "us", "en", "simple"),
        ("nb", "no", "no", "no"),
        ("iw", "il", "he", "he"),
        ("jv", "id", "jw", "jv"),
        ("ceb", "ph", "en", "ceb"),
    ],
)
def test_language_maps_to_hl_code_and_edition(language, country, expected_hl, expected_edition):
    study = create_study(language, country)
    assert build_search_parameters(study, "q", 1) == {"q": "q", "hl": expected_hl, "gl": country}
    assert study.wikipedia_host == f"{expected_edition}.wikipedia.org"


def test_browser_accepts_language_that_serpapi_rejects():
    assert get_hl_code(create_study("ceb", source="browser")) == "ceb"


def test_codes_match_the_serpapi_specification(shared_data):
    path = shared_data / "services" / "serpapi-google-engine-spec.json"
    parameters = json.loads(path.read_text(encoding="utf-8"))["params"]
    languages = ["".join(letters) for n in (2, 3) for letters in product(ascii_lowercase, repeat=n)]
    languages += ["simple", "be-tarask", "zh-classical", "zh-min-nan", "zh-yue", "roa-rup", "pt-br"]
    hl_codes = {get_hl_code(create_study(language)) for language in languages}
    assert hl_codes <= set(parameters["hl"]["options"])
    assert set(parameters["gl"]["options"]) == SERPAPI_COUNTRIES


def test_unsupported_country_is_rejected_before_any_request(project, sites):
    project.write_study(search={"source": "serpapi"}, country="ja")
    assert "country: SerpApi" in project.run_command("crawl", env=KEYS, status=2).stderr
    assert sites.requests == []


@pytest.mark.parametrize(
    ("language", "page_language"),
    [("zh", "zh-CN"), ("zh-yue", "zh-TW"), ("simple", "en"), ("nb", "no"), ("he", "iw"),
     ("iw", "iw"), ("tl", "fil"), ("jv", "jv")],
)  # fmt: skip
def test_saved_page_is_stored_under_the_study_language(project, cli, language, page_language):
    project.write_study([], queries=[{"text": "q"}], language=language)
    html = render_page(build_results(0, 10)).replace(
        b'lang="ja"', f'lang="{page_language}"'.encode()
    )
    (project.directory / "page.html").write_bytes(html)
    assert cli("import", "serp", "page.html", "--page", "1").status == 0
    assert project.select_rows("select language from searches") == [(language,)]
