"""Run the `rankdrift` command on a fake clock, with the delays of a live site.

The clock is a file, so that a test's server can read and advance it. It advances only when the
crawler waits. Requests still go to loopback.
"""

import asyncio
import os
import sys
import time
from importlib import import_module
from pathlib import Path

CLOCK_VARIABLE = "TEST_CLOCK_FILE"


class FakeClock:
    def __init__(self, path):
        self.path = Path(path)

    def get_time(self):
        return float(self.path.read_text())

    def set_time(self, seconds):
        temporary_path = self.path.with_suffix(".tmp")
        temporary_path.write_text(str(seconds))
        temporary_path.replace(self.path)

    def advance_time(self, seconds):
        self.set_time(self.get_time() + seconds)


def install_clock(clock):
    real_sleep, real_monotonic = asyncio.sleep, time.monotonic

    def fake_sleep(seconds, *args):
        caller = sys._getframe(1).f_globals["__name__"]
        # The browser polls a real page, so it needs real time.
        if caller.startswith("rankdrift.") and not caller.startswith("rankdrift.crawler.browser."):
            clock.advance_time(seconds)
            seconds = 0
        return real_sleep(seconds, *args)

    def fake_call_later(seconds, function, slot):
        # A download slot's timer advances the clock only if a request is waiting for it.
        if not slot.queue:
            return None
        clock.advance_time(seconds)
        return real_call_later(0, function, slot)

    downloader = import_module("scrapy.core.downloader")
    real_call_later = downloader.call_later
    downloader.call_later, downloader.monotonic = fake_call_later, clock.get_time
    asyncio.BaseEventLoop.time = lambda loop: real_monotonic()
    asyncio.sleep, time.sleep, time.monotonic = fake_sleep, clock.advance_time, clock.get_time


def main():
    install_clock(FakeClock(os.environ[CLOCK_VARIABLE]))
    for name in ("spiders.site", "spiders.search", "saved_links"):
        import_module(f"rankdrift.crawler.{name}").is_loopback = lambda url: False
    import_module("rankdrift.cli").main()


if __name__ == "__main__":
    main()
