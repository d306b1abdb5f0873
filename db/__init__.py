"""The SQLite file: its schema, writes, imports, snapshots and reads. All SQL is here."""
