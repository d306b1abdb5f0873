"""Google's result pages: desktop, mobile and basic layouts, in any interface language."""

from rankdrift.crawler.parsers.google.account import without_account
from rankdrift.crawler.parsers.google.metadata import PageMetadata, describe_page
from rankdrift.crawler.parsers.google.page import parse_page

__all__ = ["PageMetadata", "describe_page", "parse_page", "without_account"]
