"""The site's pages.

To add the page NAME, list it in `PAGES` and write the template rankdrift/NAME.html and the module
NAME. The module defines `build_context(site, data, parameters)`, which takes the `Site`, a
`Reading` and the URL's query parameters, and returns the template's variables. An InputError
becomes a 404 response.
"""

from importlib import import_module
from types import ModuleType
from typing import NamedTuple


class Page(NamedTuple):
    name: str
    label: str | None = None
    """The text of its navigation link, or None for no link."""
    required_data: str | None = None
    """The key of `get_available_sections()` that must be true for the link to appear."""

    def load_module(self) -> ModuleType:
        """Import the page's module. Deferred, because most pages import pandas."""
        return import_module(f"{__name__}.{self.name}")


OVERVIEW_PAGE = Page("overview", "Overview")
# In navigation order.
PAGES = (
    OVERVIEW_PAGE,
    Page("works", "Works", required_data="works"),
    Page("work"),
    Page("queries", "Queries", required_data="searches"),
    Page("query"),
    Page("visibility", "Visibility", required_data="searches"),
    Page("search", "Search", required_data="searches"),
    Page("clicks", "Clicks", required_data="clicks"),
    Page("item"),
    Page("analyses", "Analyses"),
)
