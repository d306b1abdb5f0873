"""Notes on events and items that a click-graph analysis excludes or treats specially."""

from rankdrift.presentation.text import format_count

NO_IMPRESSIONS = "The log has no impressions, so there is no CTR and no item counts as ignored."
NO_CLICK_DATA = "The log has only impressions, so clicks and CTR are unknown."

# Note key -> (template, the noun that is counted).
_COUNT_NOTES = {
    "undated_events": ("Left out of the date range: {} with no time.", "event"),
    "uncategorized_items": ("No category, and so no edge to another item: {}.", "item"),
    "uncategorized_events": ("Left out: {} of items with no category.", "event"),
    "unmatched_clicks": (
        "Unmatched: {} with no impression in the log. "
        "They make edges of the graph, but do not count as clicks in rates.",
        "click",
    ),
}


def format_count_note(key: str, count: int) -> str:
    """Format a note that reports a number of events, items or clicks.

    Args:
        key: "undated_events", "uncategorized_items", "uncategorized_events" or "unmatched_clicks".
        count: The number of affected events, items or clicks.

    Returns:
        The note's text.
    """
    template, noun = _COUNT_NOTES[key]
    return template.format(format_count(count, noun))
