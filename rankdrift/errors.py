"""Exceptions that the CLI prints without a traceback. Every layer may import this module."""


class InputError(ValueError):
    """Bad input or usage. The message names the cause and, where known, the fix."""


class UnavailableSourceError(InputError):
    """This machine lacks what one source needs, such as an API key. The others can still run."""

    source_name = ""
    """Set by the crawl that checked the source."""


class StorageError(RuntimeError):
    """The database could not be written. Committed transactions are unaffected."""
