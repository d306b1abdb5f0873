"""The Datasette plugin, and the server behind `rankdrift browse`."""
