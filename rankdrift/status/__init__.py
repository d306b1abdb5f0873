"""`rankdrift status`: the state of a study, and the next steps."""

from rankdrift.status.state import Status, read_status
from rankdrift.status.weeks import describe_missing_weeks

__all__ = ["Status", "describe_missing_weeks", "read_status"]
