"""Text formatting of click-graph results."""
