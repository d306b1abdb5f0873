"""Time whole processes. A child's peak memory starts from its parent's, so import little here."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryFile
from typing import NamedTuple

RANKDRIFT = [sys.executable, "-m", "rankdrift"]


class Measurement(NamedTuple):
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:.0f} MB"


def build_script_command(name: str, *arguments: object) -> list[str]:
    return [sys.executable, str(Path(__file__).resolve().with_name(name)), *map(str, arguments)]


def measure_command(
    command: Sequence[object], until: Callable[[], object] | None = None
) -> Measurement:
    """Run a command to its end or, for a server, until `until` returns."""
    started = time.perf_counter()
    with TemporaryFile() as errors:
        process = subprocess.Popen(
            list(map(str, command)), stdout=subprocess.DEVNULL, stderr=errors
        )
        if until:
            until()
            seconds = time.perf_counter() - started
            process.terminate()
        _, status, usage = os.wait4(process.pid, 0)
        if not until:
            seconds = time.perf_counter() - started
            if status:
                errors.seek(0)
                sys.exit(f"Failed: {command}\n{errors.read().decode()}")
    return Measurement(seconds, usage.ru_maxrss / 1024)
