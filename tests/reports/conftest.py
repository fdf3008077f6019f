import shutil

import pytest
from playwright.sync_api import sync_playwright

QUIET = ("--disable-background-networking", "--disable-component-update", "--disable-quic")


@pytest.fixture(scope="module")
def browser():
    names = ("chromium", "chromium-browser", "google-chrome")
    if not (path := next(filter(None, map(shutil.which, names)), None)):
        pytest.skip("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def open_page(browser):
    """Opens a file. A console error or a request that no test answers itself fails the test."""
    context, problems = browser.new_context(viewport={"width": 1360, "height": 1000}), []

    def refuse(route):
        problems.append(route.request.url)
        route.abort()

    def opened(path):
        page = context.new_page()
        page.set_default_timeout(20_000)
        page.on("console", lambda message: problems.append(message.text))
        page.on("pageerror", problems.append)
        page.goto(path.as_uri())
        return page

    context.route(lambda url: not url.startswith("file:"), refuse)
    yield opened
    context.close()
    assert problems == []
