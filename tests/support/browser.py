"""A page of ours in the system's Chromium, with real clicks and keys."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright


@contextmanager
def opened(file, width=1280, height=800, **options):
    """Fails if the page throws, or asks for anything but itself."""
    chromium, problems = shutil.which("chromium"), []
    assert chromium, "Run scripts/test, which installs Chromium."
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--host-resolver-rules=MAP * ~NOTFOUND"])
        page = browser.new_page(viewport={"width": width, "height": height}, **options)
        page.on("pageerror", lambda error: problems.append(error.stack))
        page.on("request", lambda request: request.url.startswith(file.as_uri()) or problems.append(request.url))
        page.goto(file.as_uri())
        try:
            yield page
        finally:
            browser.close()
            assert not problems


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def ids(page, selector=".box[data-id]"):
    return page.locator(selector).evaluate_all("(all) => all.map((one) => one.dataset.id)")


def box(page, symbol):
    return page.locator(f'.box[data-id="{symbol}"]').first


def find(page, text):
    page.keyboard.press("/")
    page.fill("#search", text)
    page.keyboard.press("Enter")


def show_all(page):
    while (more := page.locator(".more-rows:visible")).count():
        more.first.click()


def is_within(inner, outer):
    return all(
        outer[start] - 0.5 <= inner[start] and inner[start] + inner[size] <= outer[start] + outer[size] + 0.5
        for start, size in (("x", "width"), ("y", "height"))
    )
