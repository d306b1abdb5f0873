"""Rank over time: a target's rank, changes of the result lists, and lasting shifts."""

lazy from rankdrift.analysis.drift.result import Drift
lazy from rankdrift.analysis.drift.run import drift

__all__ = ["Drift", "drift"]
