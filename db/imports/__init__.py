"""Imports of user-supplied files into the parsed layer."""
