"""The SQLite file: connections, schema, views, writes and snapshots."""
