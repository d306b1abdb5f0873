"""Detect a text file's encoding, enforce its size limits, and read it in blocks of lines."""

import codecs
import io
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

lazy from charset_normalizer import from_bytes

from rankdrift.errors import InputError
from rankdrift.tabular.files import InputFile

MAX_ROW_CHARS = 1024**2
_BLOCK_SIZE = 4 * 1024**2
SAMPLE_SIZE = 256 * 1024
_DETECTION_BYTES = 2048  # The detector samples longer input, and can miss its non-ASCII text.
_ENCODING_NAMES = {"utf_16": "UTF-16", "cp932": "cp932", "euc_jp": "EUC-JP", "cp1252": "cp1252"}
_ASCII_LINES = re.compile(rb"\A(?:[\x00-\x7f]*[\n\r])?")
_NON_ASCII_WORD = re.compile(r"[A-Za-z]{0,8}[^\x00-\x7f](?:[A-Za-z]|[^\x00-\x7f]){0,11}")


class TextFile:
    """The decoded content of a file.

    Args:
        file: The file, which may be compressed with gzip.
        encoding: A Python codec name, or None to detect the encoding.

    Raises:
        InputError: The encoding is unknown or undetectable, or the file exceeds a size limit.
    """

    def __init__(self, file: InputFile, encoding: str | None) -> None:
        self.file = file
        block = self._read_first_non_ascii_block()
        self.encoding = encoding or self._detect_encoding(block)
        try:
            text = io.TextIOWrapper(io.BytesIO(block), self.encoding, "replace").read()
        except LookupError, UnicodeError:
            raise InputError(f"--encoding {encoding} is not a known text encoding.") from None
        words = islice(_NON_ASCII_WORD.finditer(text.removeprefix("\ufeff")), 100)
        self._words = list(dict.fromkeys(word[0] for word in words))[:3]

    def describe(self, format_name: str) -> str:
        """Return the encoding, `format_name`, and a few words by which to check the encoding."""
        words = ", ".join(map(repr, self._words))
        return f"{self.encoding} {format_name}" + (f" ({words})" if words else "")

    def _read_first_non_ascii_block(self) -> bytes:
        """Return the lines from the first one that is not ASCII, at any offset."""
        with self.file.open_decompressed() as stream:
            while (block := stream.read(SAMPLE_SIZE)) and block.isascii():
                self.file.check_size(stream.tell())
            stream.seek(stream.tell() - len(block) + len(_ASCII_LINES.findall(block)[0]))
            block = stream.read(_DETECTION_BYTES)
            # Complete the last character. A UTF-16 line break is two bytes, so it cannot end there.
            is_utf_16 = block.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
            return block if is_utf_16 else block + stream.readline(_BLOCK_SIZE)

    def _detect_encoding(self, block: bytes) -> str:
        # UTF-8 is the default, not a guess: the detector reads some valid UTF-8 as cp932.
        with suppress(UnicodeDecodeError):
            block.decode()
            return "UTF-8"
        match = from_bytes(block, cp_isolation=list(_ENCODING_NAMES), threshold=math.inf).best()
        if match is None:
            raise InputError(
                f"{self.file.path} is not text in UTF-8, UTF-16, cp932, EUC-JP or cp1252. "
                "Specify its encoding with --encoding, or save it as CSV UTF-8."
            )
        return _ENCODING_NAMES[match.encoding]

    def _create_long_row_error(self) -> InputError:
        return InputError(
            f"{self.file.path} has a row longer than the limit of {MAX_ROW_CHARS:,} characters."
        )

    def iter_blocks(self, size: int = _BLOCK_SIZE) -> Iterator[str]:
        """Yield blocks of complete lines, about `size` characters each, with \\n line endings."""
        with self.file.open_decompressed() as stream:
            text = io.TextIOWrapper(stream, self.encoding)
            try:
                while block := text.read(size):
                    block = (block + text.readline(MAX_ROW_CHARS + 1)).removeprefix("\ufeff")
                    self._validate_block(block)
                    self.file.check_size(stream.tell())
                    yield block if block.endswith("\n") else f"{block}\n"
            except UnicodeError as error:
                raise InputError(
                    f"{self.file.path} is not all {self.encoding} text. "
                    "Specify its encoding with --encoding, or save it as CSV UTF-8."
                ) from error

    def _validate_block(self, block: str) -> None:
        if "\0" in block:
            raise InputError(
                f"{self.file.path} is not a table: it contains binary data. "
                "If it is UTF-16 without a byte order mark, give --encoding utf-16-le."
            )
        start = 0
        while len(block) - start > MAX_ROW_CHARS:
            start = block.rfind("\n", start, start + MAX_ROW_CHARS + 1) + 1
            if start == 0:
                raise self._create_long_row_error()
