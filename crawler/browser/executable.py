"""Locate a Chromium executable."""

import asyncio
import os
import shlex
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

lazy from playwright.async_api import async_playwright

from rankdrift.errors import UnavailableSourceError

_BROWSER_VARIABLE = "RANKDRIFT_BROWSER"
_EXECUTABLE_NAMES = (
    *("chromium", "chromium-browser"),
    *("google-chrome", "google-chrome-stable", "chrome"),
)


def find_browser(setting: str | None = None) -> str:
    """Search `setting`, RANKDRIFT_BROWSER, PATH and Playwright's installation, in that order.

    Args:
        setting: The study's `search.browser`, a path or a command name.

    Returns:
        The path of the executable.

    Raises:
        UnavailableSourceError: No browser is installed, or a configured one is not executable.
    """
    install_command = shlex.join([sys.executable, "-m", "playwright", "install", "chromium"])
    settings = {"search.browser": setting, _BROWSER_VARIABLE: os.environ.get(_BROWSER_VARIABLE)}
    for name, value in settings.items():
        if not value:
            continue
        if executable := shutil.which(os.path.expanduser(value)):  # noqa: PTH111 (keeps "./")
            return executable
        raise UnavailableSourceError(
            f"{name}: {value} is not an executable. Correct it, or remove it and "
            f"install a browser with: {install_command}"
        )
    if executable := next(filter(None, map(shutil.which, _EXECUTABLE_NAMES)), None):
        return executable
    if Path(executable := _get_playwright_executable()).is_file():
        return executable
    raise UnavailableSourceError(
        f"No Chromium or Chrome was found. Install one with: {install_command}\n"
        f'Or set its path in {_BROWSER_VARIABLE}, or as browser = "…" under [search].'
    )


@cache
def _get_playwright_executable() -> str:
    async def query_driver() -> str:
        async with async_playwright() as playwright:
            return playwright.chromium.executable_path

    # The driver needs a loop of its own (see event_loop.py), and the caller's may be running.
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(asyncio.run, query_driver(), loop_factory=asyncio.EventLoop).result()
