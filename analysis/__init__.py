"""DataFrames in, results out. Nothing here needs a database or a network."""
