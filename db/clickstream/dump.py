"""Read a clickstream dump in constant memory.

A dump has the tab-separated columns prev, curr, type and n, in no particular row order.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from io import BufferedReader, BytesIO
from typing import NamedTuple

lazy import numpy as np
lazy from isal import igzip, isal_zlib
lazy from numpy.typing import NDArray

_BLOCK_BYTES = 256 * 1024
_WORD_BYTES = 8
_HASH_BITS = 17
_HASH_FACTORS = (0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F)
_LINE = re.compile(r"([^\t]*)\t([^\t]*)\t(link|external|other)\t([0-9]{1,15})")
_FORMAT_ERROR = (
    "it is truncated or not a clickstream dump; expected the tab-separated columns prev, curr, "
    "type and n"
)
_HEADER = re.compile(rb"(?:\xef\xbb\xbf)?(?:prev\tcurr\ttype\tn\r?\n)?")

type DumpLine = tuple[str, str, str, int]


class DumpError(Exception):
    """The data is truncated, damaged or in another format."""


class ReferralRow(NamedTuple):
    """A row of `referral_rows`."""

    title: str
    search_referrals: int | None
    link_referrals: int | None
    other_referrals: int | None


class DumpRow(NamedTuple):
    """A row of `dump_rows`."""

    language: str
    month: str
    sha256: str
    size_bytes: int
    line_count: int
    has_every_title: bool


def iter_blocks(stream: BufferedReader | BytesIO) -> Iterator[bytes]:
    """Decompress a dump in blocks of complete lines, each of which ends with a line feed.

    Args:
        stream: The seekable dump, with or without gzip compression.

    Raises:
        DumpError: The dump is invalid, which may be detected only after its last block.
    """
    is_gzip = stream.read(2) == b"\x1f\x8b"
    stream.seek(0)
    content = igzip.IGzipFile(fileobj=stream, mode="rb") if is_gzip else stream
    has_lines = False
    try:
        while block := content.read(_BLOCK_BYTES) + content.readline(_BLOCK_BYTES):
            if not has_lines:
                block = _HEADER.sub(b"", block, count=1)
            if b"\r" in block:
                block = block.replace(b"\r\n", b"\n")
            if block.endswith(b"\n\n") or not block.endswith(b"\n"):
                block = block.rstrip(b"\n") + b"\n"
            if block != b"\n":
                has_lines = True
                yield block
    except (EOFError, igzip.BadGzipFile, isal_zlib.error) as error:  # type: ignore[misc]
        raise DumpError(f"the gzip data is truncated or damaged ({error})") from error
    if not has_lines:
        raise DumpError("it has no lines")


def parse_line(line: bytes) -> DumpLine:
    """Return the fields of one line, or raise DumpError."""
    if not (match := _LINE.fullmatch(line.decode(errors="replace"))):
        raise DumpError(f"{_FORMAT_ERROR}, not {line[:80]!r}")
    return match[1], match[2], match[3], int(match[4])


def filter_dump(
    stream: BufferedReader | BytesIO, titles: Collection[str]
) -> tuple[list[DumpLine], int]:
    """Select the lines that lead to any of `titles`.

    Only lines whose `curr` has the hash of a title are parsed. A CSV reader, even Arrow's, is
    slower because it converts every field.

    Args:
        stream: The seekable dump, with or without gzip compression.
        titles: Article titles, with spaces.

    Returns:
        The matching lines as the dump spells them, and the dump's line count.

    Raises:
        DumpError: The dump is invalid.
    """
    fields = {field for title in titles for field in _encode_title(title)}
    is_title_hash = np.zeros(2**_HASH_BITS, bool)
    _, title_hashes = _index_block("".join(f"\t{field}\t\t\n" for field in fields).encode())
    is_title_hash[title_hashes] = True
    lines: list[DumpLine] = []
    line_count = 0
    for block in _prefetch_blocks(iter_blocks(stream)):
        ends, hashes = _index_block(block)
        line_count += len(ends)
        is_candidate = is_title_hash.take(hashes)
        is_candidate[[0, -1]] = True  # A sample of each block, to validate the format.
        for end in ends[is_candidate].tolist():
            line = parse_line(block[block.rfind(b"\n", 0, end) + 1 : end])
            if line[1] in fields:
                lines.append(line)
    return lines, line_count


def _prefetch_blocks(blocks: Iterator[bytes]) -> Iterator[bytes]:
    """Yield `blocks`, while a thread decompresses the next one."""
    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(next, blocks, b"")
        while block := future.result():
            future = pool.submit(next, blocks, b"")
            yield block


def _index_block(block: bytes) -> tuple[NDArray[np.intp], NDArray[np.int64]]:
    """Return each line's end offset, and a hash of the first and last 8 bytes of its `curr`."""
    padding = b" " * _WORD_BYTES
    data = np.frombuffer(b"".join((padding, block, padding)), np.uint8)
    separators = np.flatnonzero(data <= ord("\n"))
    if data.take(separators).tobytes() != b"\t\t\t\n" * -(-len(separators) // 4):
        raise DumpError(_FORMAT_ERROR)
    starts, ends = separators[0::4] + 1, separators[1::4]
    # The 8 bytes at every offset. The shifts discard those beyond a shorter field.
    words = np.ndarray(len(data) - _WORD_BYTES + 1, "<u8", data, strides=(1,))
    shifts = (8 * np.maximum(_WORD_BYTES - (ends - starts), 0)).astype(np.uint64)
    first, last = words[starts] << shifts, words[ends - _WORD_BYTES] >> shifts
    hashes = (first ^ first >> 32) * _HASH_FACTORS[0] + last * _HASH_FACTORS[1]
    return separators[3::4] - _WORD_BYTES, (hashes >> (64 - _HASH_BITS)).view(np.int64)


def sum_referrals(lines: Iterable[DumpLine], titles: Iterable[str] = ()) -> list[ReferralRow]:
    """Sum the visits to each title by the class of referrer.

    Args:
        lines: Lines of one dump.
        titles: Titles that get a row even if no line leads to them.

    Returns:
        One row per title, in title order.
    """
    totals: dict[str, Counter[str]] = defaultdict(Counter, {title: Counter() for title in titles})
    for prev, curr, kind, count in lines:
        referrer = "search" if prev == "other-search" else "link" if kind == "link" else "other"
        totals[_decode_title(curr)][referrer] += count
    return [
        ReferralRow(title, counts.get("search"), counts.get("link"), counts.get("other"))
        for title, counts in sorted(totals.items())
    ]


def _encode_title(title: str) -> set[str]:
    """Return the spellings of `title`. Since 2024-04, one with a quote is wrapped and escaped."""
    if min(title, default=" ") < " ":
        return set()  # A title from a malformed URL; its control characters would split a line.
    bare = title.replace(" ", "_")
    escaped = [text.replace('"', r"\"") for text in (bare, bare.replace("\\", "\\\\"))]
    wrapped = [f'"{text}"' for text in escaped if '"' in text]
    return {field for field in (bare, *wrapped) if _decode_title(field) == title}


def _decode_title(field: str) -> str:
    if r"\"" in field and field[0] == field[-1] == '"':
        field = re.sub(r'\\(["\\])', r"\1", field[1:-1])
    return field.replace("_", " ")
