"""A Chromium with one tab. It identifies itself truthfully, and restarts after an error."""

import asyncio
import os
from contextlib import suppress
from functools import partial
from http import HTTPStatus
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from playwright.async_api import (
    BrowserContext,
    Error,
    Page,
    Playwright,
    Request,
    Route,
    async_playwright,
)

from rankdrift import __version__
from rankdrift.core.urls import is_loopback
from rankdrift.crawler.browser.executable import find_browser
from rankdrift.crawler.locales import get_language_tag
from rankdrift.db.study.model import Study

_MEDIA_RESOURCE_TYPES = ("image", "font", "media")
_MOBILE_DEVICE = "Pixel 7"
# Playwright retains every request of a tab until the tab is closed.
_MAX_PAGES_PER_TAB = 25
# Google's script check reloads the page, indefinitely if the check keeps failing.
_MAX_LOADS_PER_PAGE = 4
_START_TIMEOUT_SECONDS = 60
_CLOSE_TIMEOUT_SECONDS = 5


class BrowserStartError(Exception):
    """Chromium failed to start."""


def get_profile_directory() -> Path:
    """Return a path outside the study's directory, which is shared: a profile has cookies."""
    state_directory = os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state"
    return Path(state_directory, "rankdrift", "browser-profile")


def is_main_frame_navigation(request: Request) -> bool:
    return request.is_navigation_request() and request.frame.parent_frame is None


class Browser:
    def __init__(self, study: Study, *, attended: bool) -> None:
        self._study = study
        self._attended = attended
        self._playwright: Playwright | None = None
        self._context: BrowserContext | None = None
        self._tab: Page | None = None
        self._tab_page_count = self._load_count = 0
        self._mobile_user_agent: str | None = None
        self.is_user_active = False
        """True while the user solves a challenge, whose images must load."""

    @property
    def was_closed(self) -> bool:
        """Whether the user or a crash closed the tab, as opposed to `close`."""
        return self._tab is not None and self._tab.is_closed()

    async def acquire_tab(self) -> Page:
        """Return the tab for the next page, starting the browser if necessary."""
        if self.was_closed:
            await self.close()
        if self._context is None:
            self._context = await self._launch_context()
        if self._tab is None or self._tab_page_count >= _MAX_PAGES_PER_TAB:
            async with asyncio.timeout(_START_TIMEOUT_SECONDS):
                self._tab, self._tab_page_count = await self._create_tab(self._context), 0
        self._tab_page_count += 1
        self._load_count = 0
        return self._tab

    async def close(self) -> None:
        tab, context, playwright = self._tab, self._context, self._playwright
        self._playwright = self._context = self._tab = None
        # Closing would release requests pending in `_route_request`. Navigating aborts them.
        navigate_away = tab and partial(tab.goto, "about:blank")
        for close_step in (
            navigate_away,
            context and context.close,
            playwright and playwright.stop,
        ):
            if close_step:
                with suppress(Exception):  # it may have crashed or hung
                    await asyncio.wait_for(close_step(), _CLOSE_TIMEOUT_SECONDS)

    async def _launch_context(self) -> BrowserContext:
        try:
            self._playwright = await async_playwright().start()
            context = await self._playwright.chromium.launch_persistent_context(
                **self._build_launch_options(self._playwright)
            )
            await context.route("**/*", self._route_request)
        except (Error, OSError) as error:
            raise BrowserStartError(_describe_start_error(str(error))) from error
        return context

    def _build_launch_options(self, playwright: Playwright) -> dict[str, Any]:
        options: dict[str, Any] = {
            "user_data_dir": "",  # a temporary profile
            "executable_path": find_browser(self._study.search.browser),
            "headless": not self._attended,
            # Chromium cannot use its sandbox as root.
            "chromium_sandbox": not (hasattr(os, "geteuid") and os.geteuid() == 0),
            "locale": get_language_tag(self._study),
            "accept_downloads": False,
            "service_workers": "block",
            "timeout": 1000 * _START_TIMEOUT_SECONDS,
        }
        if self._attended:
            get_profile_directory().mkdir(mode=0o700, parents=True, exist_ok=True)
            options["user_data_dir"] = get_profile_directory()
        if self._study.search.device == "mobile":
            device = playwright.devices[_MOBILE_DEVICE]
            options |= {name: device[name] for name in ("viewport", "is_mobile", "has_touch")}
            self._mobile_user_agent = device["user_agent"]
        if is_loopback(google_origin := self._study.endpoints.google):
            # This also blocks unrouted requests: redirects, preconnects and Chromium's own.
            rules = f"MAP * ~NOTFOUND, EXCLUDE {urlsplit(google_origin).hostname}"
            options["args"] = [f"--host-resolver-rules={rules}", "--no-proxy-server"]
            # Only loopback pages load, so the demo can run where the sandbox is unavailable.
            options["chromium_sandbox"] = False
        return options

    async def _create_tab(self, context: BrowserContext) -> Page:
        has_initial_tab = self._tab is None and context.pages
        tab = context.pages[0] if has_initial_tab else await context.new_page()
        for other_tab in context.pages:
            if other_tab is not tab:
                await other_tab.close()
        tab.set_default_timeout(0)  # PageLoad has one deadline for all its steps
        devtools = await context.new_cdp_session(tab)
        user_agent = (
            self._mobile_user_agent or (await devtools.send("Browser.getVersion"))["userAgent"]
        )
        overrides = {
            "userAgent": f"{user_agent} rankdrift/{__version__}",
            "acceptLanguage": get_language_tag(self._study),
        }
        await devtools.send("Emulation.setUserAgentOverride", overrides)
        return tab

    async def _route_request(self, route: Route) -> None:
        with suppress(Error):  # the tab has navigated away
            is_load = is_main_frame_navigation(route.request) and not self.is_user_active
            self._load_count += is_load
            if is_load and self._load_count > _MAX_LOADS_PER_PAGE:
                await route.fulfill(status=HTTPStatus.NO_CONTENT)  # cancels the navigation
            else:
                await (
                    route.continue_() if self._is_request_allowed(route.request) else route.abort()
                )

    def _is_request_allowed(self, request: Request) -> bool:
        google_origin = self._study.endpoints.google
        if (
            is_loopback(google_origin)
            and urlsplit(request.url).netloc != urlsplit(google_origin).netloc
        ):
            return False
        if request.resource_type not in _MEDIA_RESOURCE_TYPES or self.is_user_active:
            return True
        return self._attended and urlsplit(request.frame.url).path != "/search"


def _describe_start_error(log: str) -> str:
    if "sandbox" in log.lower().replace("--no-sandbox", ""):
        return (
            "Chromium's sandbox does not work here. Install your system's own Chromium or Chrome, "
            "or set another browser in RANKDRIFT_BROWSER"
        )
    if "shared libraries" in log or "missing dependencies" in log:
        return "it lacks system libraries, which `playwright install-deps chromium` installs"
    if "ProcessSingleton" in log or "existing browser session" in log:
        return f"another window is using the profile in {get_profile_directory()}"
    return log.partition("\n")[0]
