"""Measure how search rank shapes attention and sales, and how it drifts."""

__version__ = "0.1.0"
