"""A limit on the size of written files, which fails writes as a full disk does."""

from collections.abc import Iterator
from contextlib import contextmanager

import pytest


@contextmanager
def limit_file_size(size_bytes: int) -> Iterator[None]:
    resource = pytest.importorskip("resource")
    previous_limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size_bytes, previous_limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, previous_limits)
