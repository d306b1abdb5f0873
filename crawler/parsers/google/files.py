"""Find saved pages in directories, and read one within the size limit."""

import gzip
import zlib
from collections.abc import Iterable
from pathlib import Path

from rankdrift.crawler.parsers.google.source import MAX_PAGE_BYTES
from rankdrift.errors import InputError

_SUFFIXES = (".html", ".htm", ".html.gz", ".htm.gz")


def find_saved_pages(paths: Iterable[Path]) -> list[Path]:
    """List the saved pages that `paths` refer to.

    Args:
        paths: Files, which are returned unchanged, and directories, which are searched recursively.

    Returns:
        The files, sorted by name within each directory.

    Raises:
        InputError: A path does not exist, or a directory contains no page.
    """
    files = []
    for path in paths:
        if not path.exists():
            raise InputError(f"{path}: no such file or directory")
        if not path.is_dir():
            files.append(path)
        elif pages := sorted(file for file in path.rglob("*") if _is_result_page_file(file, path)):
            files.extend(pages)
        else:
            raise InputError(f"{path} contains no .html or .html.gz file")
    return files


def read_saved_page(path: Path) -> bytes:
    """Read a saved page.

    Args:
        path: An HTML file, which is decompressed if its name ends in `.gz`.

    Returns:
        The bytes of the page.

    Raises:
        InputError: The gzip data is invalid, or the page exceeds `MAX_PAGE_BYTES`.
    """
    try:
        with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
            page = file.read(MAX_PAGE_BYTES + 1)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path} is not a complete gzip file: {error}") from error
    if len(page) > MAX_PAGE_BYTES:
        raise InputError(
            f"{path} is larger than the limit for a page ({MAX_PAGE_BYTES // 2**20} MiB)"
        )
    return page


def _is_result_page_file(file: Path, directory: Path) -> bool:
    """Exclude the frames of NAME.html, which a browser saves in NAME_files."""
    if not file.name.lower().endswith(_SUFFIXES) or file.name.startswith(".") or not file.is_file():
        return False
    owner = file.parent.name.removesuffix("_files")
    if file.parent == directory or owner == file.parent.name:
        return True
    return not any((file.parent.parent / f"{owner}{suffix}").exists() for suffix in _SUFFIXES)
