"""Country and language codes for the names that other tools use."""

from functools import cache

lazy import pycountry

# Common names that ISO 3166-1 does not list.
_CODE_BY_ALIAS = {
    "brunei": "bn",
    "cape verde": "cv",
    "great britain": "gb",
    "ivory coast": "ci",
    "macau": "mo",
    "macedonia": "mk",
    "palestine": "ps",
    "russia": "ru",
    "swaziland": "sz",
    "turkey": "tr",
    "uk": "gb",
}


@cache
def find_country_code(text: str) -> str | None:
    """Return the lower-case two-letter code for a country's English name or code, or None."""
    if code := _CODE_BY_ALIAS.get(text.lower()):
        return code
    if len(text) == 2:
        return text.lower()
    try:
        return str(pycountry.countries.lookup(text).alpha_2).lower()
    except LookupError:
        return None


def find_country_number(code: str) -> int | None:
    """Return the ISO 3166-1 numeric code for the two-letter `code`, or None."""
    country = pycountry.countries.get(alpha_2=_CODE_BY_ALIAS.get(code, code))
    return int(country.numeric) if country else None


def normalize_country(text: str) -> str:
    """Return the code of the country `text`, or `text` in lower case if it is not recognized."""
    return find_country_code(text) or text.lower()


def normalize_language(text: str) -> str:
    """Return the two-letter code of the language `text`, or else `text` in lower case."""
    language = pycountry.languages.get(name=text) if len(text) > 3 else None
    return str(getattr(language, "alpha_2", text)).lower()
