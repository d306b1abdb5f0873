"""Page numbers, page limits and request parameters of a search."""

from math import ceil
from urllib.parse import urlencode

from rankdrift.crawler.locales import get_hl_code, get_language_tag
from rankdrift.db.study.model import Study

PAGE_SIZE = 10


def get_page_step(page_number: int) -> str:
    """Return the step name of a page. `page_number` counts from 1."""
    return f"page {page_number}"


def get_min_page_count(depth: int) -> int:
    return ceil(depth / PAGE_SIZE)


def get_max_page_count(depth: int) -> int:
    """Return the page limit, which bounds cost. Pages can be short, so it allows 5 results each."""
    return 2 * get_min_page_count(depth) + 1


def get_interface_language(study: Study) -> str:
    """Return the language that `describe_page` reads from a page requested for `study`."""
    return get_language_tag(study).partition("-")[0]


def build_search_parameters(study: Study, query: str, page_number: int) -> dict[str, str | int]:
    start = {"start": PAGE_SIZE * (page_number - 1)} if page_number > 1 else {}
    return {"q": query, "hl": get_hl_code(study), "gl": study.country, **start}


def build_service_parameters(study: Study, query: str, page_number: int) -> dict[str, str | int]:
    """Return `build_search_parameters` with the location, which only a service accepts."""
    location = {"location": study.search.location} if study.search.location else {}
    return {**build_search_parameters(study, query, page_number), **location}


def build_search_url(study: Study, query: str, page_number: int = 1) -> str:
    parameters = build_search_parameters(study, query, page_number)
    return f"{study.endpoints.google}/search?{urlencode(parameters)}"
