"""Search engines. An engine ranks the results; a source is the tool that collected them."""

import re

DEFAULT_ENGINE = "google"
# Engines that a source name can identify. `--engine` and `search.engine` accept others too.
INFERRED_ENGINES = (
    *("baidu", "bing", "brave", "duckduckgo", "ecosia", "kagi", "naver", "qwant", "seznam"),
    *("sogou", "startpage", "yahoo", "yandex"),
)


def infer_engine(source: str) -> str:
    """Return the engine of a search that does not state one.

    Args:
        source: Name of the tool that collected the search, such as `serpapi` or `bing-api`.

    Returns:
        The engine whose name is a word of `source`, or `DEFAULT_ENGINE`.
    """
    words = re.findall("[a-z]+", source.lower())
    return next((engine for engine in INFERRED_ENGINES if engine in words), DEFAULT_ENGINE)
