"""The base class and response builders of the mock sites."""

import json
import re
from abc import ABC, abstractmethod
from typing import ClassVar

from jinja2 import Environment, PackageLoader

from rankdrift.demo.dataset import SyntheticDataset
from rankdrift.demo.server import MockRequest, MockResponse

TEMPLATES = Environment(loader=PackageLoader("rankdrift.demo"), autoescape=True)


class MockSite(ABC):
    """One site, which serves `dataset` at the paths that match `path_pattern`."""

    endpoint: ClassVar[str]
    """The site's key in the `[endpoints]` table of a study file."""
    path_pattern: ClassVar[re.Pattern[str]]

    def __init__(self, dataset: SyntheticDataset) -> None:
        self.dataset = dataset

    @abstractmethod
    def handle_request(self, request: MockRequest, match: re.Match[str]) -> MockResponse:
        """Return the response to `request`. `match` is `path_pattern` matched against its path."""


def build_json_response(value: object, status: int = 200) -> MockResponse:
    """Return a response whose body is `value` as UTF-8 JSON."""
    return MockResponse(json.dumps(value, ensure_ascii=False).encode(), "application/json", status)
