"""Read-only queries for the planner, the status command and the site."""
