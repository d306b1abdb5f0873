"""Layout and isolation checks for HTML pages, run in real Chromium."""

import shutil
from contextlib import contextmanager
from dataclasses import dataclass, field
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import Page, sync_playwright

PHONE_WIDTH, LAPTOP_WIDTH = 390, 1280
WIDTHS = (PHONE_WIDTH, LAPTOP_WIDTH)
MIN_FONT_SIZE_PX = 10

_CHART_ERRORS_SCRIPT = """
minFontSize => [...document.querySelectorAll('svg.chart')].flatMap(chart => {
    const frame = chart.getBoundingClientRect();
    if (!frame.width) return [];
    const scale = frame.width / chart.viewBox.baseVal.width;
    const texts = [...chart.querySelectorAll('text')].filter(text => text.textContent.trim());
    const boxes = texts.map(text => text.getBoundingClientRect());
    const errors = [];
    texts.forEach((text, i) => {
        const box = boxes[i];
        const addError = message =>
            errors.push(`${chart.ariaLabel}: "${text.textContent}" ${message}`);
        if (parseFloat(getComputedStyle(text).fontSize) * scale < minFontSize)
            addError('is too small');
        if (box.left < frame.left - 3 || box.right > frame.right + 3
            || box.top < frame.top - 3 || box.bottom > frame.bottom + 3) addError('is cut off');
        boxes.slice(0, i).forEach((other, j) => {
            const overlapX = Math.min(box.right, other.right) - Math.max(box.left, other.left);
            const overlapY = Math.min(box.bottom, other.bottom) - Math.max(box.top, other.top);
            // A text's box is taller than its glyphs.
            if (overlapX > 1 && overlapY > 5 * scale)
                addError(`overlaps "${texts[j].textContent}"`);
        });
    });
    return errors;
})"""


@contextmanager
def launch_chromium():
    """Yield the Chromium on PATH, or skip the test if there is none."""
    executable = shutil.which("chromium") or shutil.which("chromium-browser")
    if executable is None:
        pytest.skip("there is no chromium on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=executable)
        yield browser
        browser.close()


@dataclass
class PageVisit:
    page: Page
    console_errors: list = field(default_factory=list)
    external_requests: list = field(default_factory=list)
    dialogs: list = field(default_factory=list)

    def get_overflow_px(self):
        """Return the horizontal overflow in pixels."""
        return self.page.evaluate(
            "document.documentElement.scrollWidth - document.documentElement.clientWidth"
        )

    def find_errors(self):
        """Return a message for each error on the current page, or []."""
        overflow = self.get_overflow_px()
        return [
            *(f"console error: {error}" for error in self.console_errors),
            *(f"external request: {url}" for url in self.external_requests),
            *(f"a script ran: {message}" for message in self.dialogs),
            *([f"the page scrolls {overflow} px sideways"] if overflow > 0 else []),
            *self.page.evaluate(_CHART_ERRORS_SCRIPT, MIN_FONT_SIZE_PX),
        ]


@contextmanager
def open_page(browser, url, width=LAPTOP_WIDTH):
    """Open `url`. Requests to another origin or file are recorded and aborted."""
    context = browser.new_context(viewport={"width": width, "height": 850})
    visit = PageVisit(context.new_page())
    page_url = urlsplit(url)

    def filter_request(route):
        request_url = urlsplit(route.request.url)
        if request_url[:2] == page_url[:2] and (
            page_url.scheme != "file" or request_url.path == page_url.path
        ):
            route.continue_()
        else:
            visit.external_requests.append(route.request.url)
            route.abort()

    def record_console_error(message):
        if message.type == "error":
            visit.console_errors.append(message.text)

    def record_dialog(dialog):
        visit.dialogs.append(dialog.message)
        dialog.dismiss()

    context.route("**/*", filter_request)
    visit.page.on("console", record_console_error)
    visit.page.on("pageerror", lambda error: visit.console_errors.append(str(error)))
    visit.page.on("dialog", record_dialog)
    try:
        visit.page.goto(url)
        yield visit
    finally:
        context.close()
