"""Spiders choose requests and yield items. Parsers interpret the responses."""
