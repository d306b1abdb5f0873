"""Results on stdout, notices and progress on stderr, with control characters replaced."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from io import TextIOWrapper

lazy from rich.console import Console
lazy from rich.progress import Progress

lazy from rankdrift.core.json_codec import encode_json

# Control characters in a crawled title could otherwise inject terminal escape sequences.
_CONTROL_REPLACEMENTS = {
    code: "\ufffd" for code in (*range(32), *range(127, 160)) if chr(code) not in "\n\t"
}
_PROGRESS_INTERVAL_SECONDS = 10

ProgressCallback = Callable[[int, int], None]
"""Called with (done, total)."""


def configure_output_encoding() -> None:
    """Use UTF-8 for files and pipes in any locale, and escape unencodable characters."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, TextIOWrapper):
            encoding = stream.encoding if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")


def print_output(text: str = "") -> None:
    """Print a result to stdout.

    Args:
        text: Control characters other than newline and tab become U+FFFD.
    """
    print(text.translate(_CONTROL_REPLACEMENTS))


def print_notice(text: str) -> None:
    """Print a notice to stderr, and flush it.

    Args:
        text: Control characters other than newline and tab become U+FFFD.
    """
    print(text.translate(_CONTROL_REPLACEMENTS), file=sys.stderr, flush=True)


def print_json(value: object) -> None:
    """Print one line of UTF-8 JSON to stdout.

    Args:
        value: Any value that `encode_json` serializes, including NumPy types. NaN becomes null.
    """
    sys.stdout.flush()
    sys.stdout.buffer.write(encode_json(value) + b"\n")
    sys.stdout.buffer.flush()


@contextmanager
def show_progress(label: str) -> Iterator[ProgressCallback]:
    """Show progress on stderr: a transient bar on a TTY, otherwise a line every 10 seconds.

    Args:
        label: The name of the task.

    Yields:
        The callback that updates the progress. Nothing is shown until it is called.
    """
    if sys.stderr.isatty():
        with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
            task = bar.add_task(label, visible=False)
            yield lambda done, total: bar.update(task, completed=done, total=total, visible=True)
        return

    last_print_time = time.monotonic()

    def print_progress_line(done: int, total: int) -> None:
        nonlocal last_print_time
        if time.monotonic() - last_print_time >= _PROGRESS_INTERVAL_SECONDS:
            last_print_time = time.monotonic()
            print_notice(f"{label}: {done:,} of {total:,}")

    yield print_progress_line
