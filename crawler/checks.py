"""Preconditions of a crawl. Each check raises InputError with the cause and the fix."""

import os
import re
import sys

from rankdrift.core.countries import find_country_number
from rankdrift.core.urls import is_loopback
from rankdrift.crawler.credentials import list_secrets
from rankdrift.crawler.locales import SERPAPI_COUNTRIES
from rankdrift.crawler.session import Session
from rankdrift.crawler.sources import Source, load_object
from rankdrift.db.study.model import Study
from rankdrift.errors import InputError
lazy from rankdrift.crawler.browser.executable import find_browser

# Wikimedia's gateway accepts a URL, or an e-mail domain with a letter in its first label and two
# letters at the start of its second.
_RECOGNIZED_CONTACT = re.compile(
    r"https?://\w|[\w.+-]@[\d-]*[a-z][a-z\d-]*\.[a-z]{2}", re.IGNORECASE
)


def check_source(source: Source, session: Session) -> None:
    """Run every check of `source`, without sending a request."""
    if source.study_check:
        load_object(source.study_check)(session.study)
    if source.start_check:
        load_object(source.start_check)(session)
    if source.stage == "search" and session.options.attended and not source.supports_attended:
        raise InputError(
            f'--attended requires source = "browser" under [search], not "{source.name}".'
        )
    if source.key_variables:
        list_secrets(source)


def check_browser(session: Session) -> None:
    find_browser(session.study.search.browser)
    has_display = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    if session.options.attended and sys.platform == "linux" and not has_display:
        raise InputError("--attended opens a window, but DISPLAY and WAYLAND_DISPLAY are unset.")


def check_browser_location(study: Study) -> None:
    if study.search.location:
        raise InputError(
            'search.location: source = "browser" searches from where this computer is, and cannot '
            f"search from {study.search.location!r}. Remove location, or use "
            'source = "serpapi", "serper" or "dataforseo".'
        )


def check_dataforseo_country(study: Study) -> None:
    if not study.search.location and find_country_number(study.country) is None:
        raise InputError(
            f"country: DataForSEO needs an ISO 3166-1 code, not {study.country!r}. "
            "Change it, or set search.location."
        )


def check_serper_device(study: Study) -> None:
    if study.search.device != "desktop":
        raise InputError(
            'search.device: Serper returns desktop results only. For "mobile", use '
            'source = "serpapi" or "browser".'
        )


def check_serpapi_country(session: Session) -> None:
    if (country := session.study.country) not in SERPAPI_COUNTRIES:
        raise InputError(
            f"country: SerpApi does not accept {country!r}. Use a two-letter country code "
            'that it lists, such as "jp", "us" or "gb", or another search.source.'
        )


def check_wikimedia_contact(session: Session) -> None:
    """A study without works sends no request to Wikimedia, so it needs no contact."""
    if session.plan.read_works():
        check_contact(session.study)


def check_contact(study: Study) -> None:
    is_placeholder = re.search(r"\bexample\.(com|net|org)\b", study.contact)
    is_live = not all(map(is_loopback, (study.wikipedia_origin, study.endpoints.pageviews)))
    if not study.contact or (is_placeholder and is_live):
        raise InputError(
            "contact: Wikimedia requires every client to identify its user. Put your own "
            'e-mail address or URL at the top of the study file, as contact = "…".'
        )
    if not _RECOGNIZED_CONTACT.search(study.contact):
        raise InputError(
            f"contact: Wikimedia does not recognize {study.contact!r} as a contact, and would "
            "allow only 10 requests a minute. Add the URL of a page about you, such as your "
            f'Wikipedia user page: contact = "https://…; {study.contact}".'
        )
