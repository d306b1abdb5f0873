"""Storage of response bodies, each compressed once under its SHA-256 digest.

Consecutive result pages share most of their scripts and styles, so a large HTML page is compressed
with the preceding pages as a zstd prefix. Bodies must therefore be copied and deleted only through
this module, which compresses a page again if it would lose part of its prefix.
"""

import re
import sqlite3
from collections.abc import Collection
from compression import zstd
from contextlib import suppress
from hashlib import sha256

from rankdrift.core.json_codec import decode_json, encode_json

_MIN_PAGE_BYTES = 50_000
_MAX_PAGE_BYTES = 8_000_000
_PREFIX_PAGE_COUNT = 6
# This limits the cost of reading one page, and the number of pages that one damaged page affects.
_MAX_CHAIN_LENGTH = 24
_PAGE_OPTIONS: dict[int, int] = {
    zstd.CompressionParameter.compression_level: 9,
    zstd.CompressionParameter.enable_long_distance_matching: 1,
    zstd.CompressionParameter.window_log: 26,
}
_HTML_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*<(?:!doctype html|!--|html)", re.IGNORECASE)
# A snippet can quote the start of a data URL, but is shorter than this.
_INLINE_IMAGE = re.compile(rb"(data:image/[a-z+.-]+;base64,)[A-Za-z0-9+/]{400,}")
_COMPRESSOR = zstd.ZstdCompressor(level=3)
# The last pages that were read, by digest. They are usually the prefix of the next page.
_recent_pages: dict[str, bytes] = {}


class DamagedBodyError(Exception):
    """A stored body does not match its digest, for example after disk corruption."""


def save_body(connection: sqlite3.Connection, body: bytes) -> str:
    """Store `body` compressed, unless it is already stored.

    Args:
        connection: A connection in a transaction.
        body: A response body. A large HTML page is stored without the data of its inline images.

    Returns:
        The hexadecimal SHA-256 digest of the stored content, which is its key.
    """
    is_page = _MIN_PAGE_BYTES <= len(body) <= _MAX_PAGE_BYTES and _HTML_START.match(body)
    if is_page:
        body = _INLINE_IMAGE.sub(rb"\1", body)
    digest = sha256(body).hexdigest()
    if not is_page:
        connection.execute(
            "insert or ignore into bodies (sha256, size_bytes, zstd) values (?, ?, ?)",
            (digest, len(body), _COMPRESSOR.compress(body, _COMPRESSOR.FLUSH_FRAME)),
        )
    elif not _is_stored(connection, digest):
        depth, prefix = _select_prefix(connection)
        connection.execute(
            "insert into bodies (sha256, size_bytes, zstd) values (?, ?, ?)",
            (digest, len(body), _compress_page(body, prefix.values())),
        )
        connection.execute(
            "insert into body_prefixes (sha256, depth, prefix) values (?, ?, ?)",
            (digest, depth, encode_json(list(prefix)).decode()),
        )
    return digest


def read_body(connection: sqlite3.Connection, digest: str, schema: str = "main") -> bytes | None:
    """Read a stored body.

    Args:
        connection: An open connection.
        digest: The body's key.
        schema: The name of the attached database that has the body.

    Returns:
        The content, or None if it has been pruned.

    Raises:
        DamagedBodyError: The body, or a page of its prefix, does not match its digest.
    """
    # A prune in another process must not replace a page between the reads of its chain.
    connection.execute("savepoint read_body")
    try:
        if not _is_stored(connection, digest, schema):
            return None
        pages = {key: page for key, page in _recent_pages.items() if key != digest}
        body = _decompress_body(connection, digest, schema, pages)
    finally:
        connection.execute("release read_body")
    if _MIN_PAGE_BYTES <= len(body) <= _MAX_PAGE_BYTES:
        _recent_pages.clear()
        _recent_pages.update(list(pages.items())[-2 * _PREFIX_PAGE_COUNT :])
    return body


def copy_bodies(connection: sqlite3.Connection, digest_query: str) -> None:
    """Copy bodies from the attached database `other`, except those that are already stored.

    Args:
        connection: A connection in a transaction.
        digest_query: A select statement for the keys of the bodies.
    """
    selection = f"sha256 in ({digest_query}) and sha256 not in (select sha256 from main.bodies)"
    pages = connection.execute(
        f"select sha256, depth, prefix from other.body_prefixes where {selection} order by id"
    ).fetchall()
    connection.execute(
        f"""insert into main.bodies (sha256, size_bytes, zstd)
        select sha256, size_bytes, zstd from other.bodies where {selection}"""
    )
    connection.executemany(
        "insert into main.body_prefixes (sha256, depth, prefix) values (?, ?, ?)", pages
    )
    prefix_keys = {key for _, _, prefix in pages for key in decode_json(prefix)}
    missing_keys = {key for key in prefix_keys if not _is_stored(connection, key)}
    _remove_from_prefixes(connection, missing_keys, "other")


def delete_bodies(connection: sqlite3.Connection, digests: Collection[str]) -> None:
    """Delete bodies. All other bodies remain readable.

    Args:
        connection: A connection in a transaction.
        digests: The keys of the bodies.
    """
    _remove_from_prefixes(connection, set(digests), "main")
    connection.executemany("delete from bodies where sha256 = ?", ((key,) for key in digests))


def _remove_from_prefixes(connection: sqlite3.Connection, keys: set[str], schema: str) -> None:
    """Compress each page again whose prefix has one of `keys`, reading it from `schema`."""
    if not keys:
        return
    rows = connection.execute("select sha256, prefix from main.body_prefixes order by id")
    for digest, prefix_json in rows.fetchall():
        prefix_keys = decode_json(prefix_json)
        if digest in keys or keys.isdisjoint(prefix_keys):
            continue
        with suppress(DamagedBodyError):  # the page is already unreadable
            body = read_body(connection, digest, schema)
            assert body is not None
            prefix = _read_pages(connection, [key for key in prefix_keys if key not in keys])
            connection.execute(
                "update main.bodies set zstd = ? where sha256 = ?",
                (_compress_page(body, prefix.values()), digest),
            )
            connection.execute(
                "update main.body_prefixes set prefix = ? where sha256 = ?",
                (encode_json(list(prefix)).decode(), digest),
            )


def _is_stored(connection: sqlite3.Connection, digest: str, schema: str = "main") -> bool:
    query = f"select 1 from {schema}.bodies where sha256 = ?"
    return connection.execute(query, [digest]).fetchone() is not None


def _select_prefix(connection: sqlite3.Connection) -> tuple[int, dict[str, bytes]]:
    """Return the depth of the next page, and the pages of its prefix by digest."""
    query = "select sha256, depth + 1, prefix from body_prefixes order by id desc limit 1"
    for digest, depth, prefix in connection.execute(query).fetchall():
        if depth < _MAX_CHAIN_LENGTH:
            keys = [*decode_json(prefix), digest][-_PREFIX_PAGE_COUNT:]
            if pages := _read_pages(connection, keys):
                return depth, pages
    return 0, {}


def _read_pages(connection: sqlite3.Connection, digests: list[str]) -> dict[str, bytes]:
    """Return the readable pages among `digests`."""
    pages = {}
    for digest in digests:
        with suppress(DamagedBodyError):
            if page := read_body(connection, digest):
                pages[digest] = page
    return pages


def _build_prefix(pages: Collection[bytes]) -> tuple[zstd.ZstdDict, int] | None:
    return zstd.ZstdDict(b"".join(pages), is_raw=True).as_prefix if pages else None


def _compress_page(body: bytes, prefix: Collection[bytes]) -> bytes:
    return zstd.compress(body, options=_PAGE_OPTIONS, zstd_dict=_build_prefix(prefix))


def _decompress_body(
    connection: sqlite3.Connection, digest: str, schema: str, pages: dict[str, bytes]
) -> bytes:
    """Return a verified body. It and the pages of its prefix are added to the cache `pages`."""
    if digest in pages:
        return pages[digest]
    for compressed, prefix_json in connection.execute(
        f"""select zstd, ifnull(prefix, '[]') from {schema}.bodies
        left join {schema}.body_prefixes using (sha256) where sha256 = ?""",
        [digest],
    ).fetchall():
        prefix = [
            _decompress_body(connection, key, schema, pages) for key in decode_json(prefix_json)
        ]
        with suppress(zstd.ZstdError):
            body = zstd.decompress(compressed, zstd_dict=_build_prefix(prefix))
            if sha256(body).hexdigest() == digest:
                pages[digest] = body
                return body
    raise DamagedBodyError
