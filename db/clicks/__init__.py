"""The storage format of click logs, and reading them as DataFrames."""

lazy from rankdrift.db.clicks.logs import read_log

__all__ = ["read_log"]
