"""The table reader of all imports: CSV, TSV, JSON Lines and workbooks."""
