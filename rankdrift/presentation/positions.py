"""Positions, which people read from 1, of ranks, which are stored from 0."""


def format_position(rank: float) -> str:
    """Format a 0-based `rank` as a position, with at most one decimal."""
    return f"{round(rank + 1, 1):g}"
