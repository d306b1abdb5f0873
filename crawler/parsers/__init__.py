"""Pure functions of stored bytes and request context: no clock, network or database."""
