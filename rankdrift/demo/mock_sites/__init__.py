"""Mock versions of the crawled sites, served from one origin.

To add a site, write a module with a `MockSite` subclass and list it in `SITE_CLASSES`.
"""

from rankdrift.demo.dataset import SyntheticDataset
from rankdrift.demo.mock_sites.base import MockSite
from rankdrift.demo.mock_sites.clickstream import ClickstreamSite
from rankdrift.demo.mock_sites.google import GoogleSite, SearchResult
from rankdrift.demo.mock_sites.oricon import OriconSite
from rankdrift.demo.mock_sites.pageviews import PageviewsSite
from rankdrift.demo.mock_sites.wikipedia import WikipediaSite
from rankdrift.demo.server import NOT_FOUND, MockRequest, MockResponse

SITE_CLASSES: tuple[type[MockSite], ...] = (
    GoogleSite,
    OriconSite,
    WikipediaSite,
    PageviewsSite,
    ClickstreamSite,
)


class MockSites:
    """A request handler for `run_server` that dispatches to every site in `SITE_CLASSES`.

    Args:
        dataset: The works, sales, views and ranks that the sites serve.
    """

    def __init__(self, dataset: SyntheticDataset) -> None:
        self.dataset = dataset
        self._sites = [site_class(dataset) for site_class in SITE_CLASSES]

    def __call__(self, request: MockRequest) -> MockResponse:
        for site in self._sites:
            if match := site.path_pattern.fullmatch(request.path):
                return site.handle_request(request, match)
        return NOT_FOUND

    def build_search_results(self, query: str) -> list[SearchResult]:
        """Return the 30 results that the mock Google serves for `query`, in rank order."""
        return GoogleSite(self.dataset).build_results(query)
