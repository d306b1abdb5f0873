"""Planners compute the due jobs from the database, without sending a request."""
