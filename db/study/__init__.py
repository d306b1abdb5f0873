"""The study file, and the decisions derived from it and from the data."""
