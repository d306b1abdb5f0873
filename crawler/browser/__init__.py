"""Chromium: locating it, launching it and loading a result page."""
