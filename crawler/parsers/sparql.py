"""The JSON results format of SPARQL."""

from rankdrift.core.json_codec import decode_json
from rankdrift.crawler.parsers.responses import to_parse_error


def parse_bindings(body: bytes) -> list[dict[str, str]]:
    """Return each solution's values by variable name. An unbound variable has no key.

    Raises:
        ParseError: `body` is not a complete result, as after a timeout during the response.
    """
    try:
        return [
            {name: term["value"] for name, term in binding.items()}
            for binding in decode_json(body)["results"]["bindings"]
        ]
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise to_parse_error(error) from error
