import shutil

import numpy as np
import pytest
from playwright.sync_api import sync_playwright

import trajanon as ta
from tests.reports.pages import HOSTILE, SIZES
from trajanon.synthetic.city import city_river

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
    contexts, problems = [], []

    def refuse(route):
        problems.append(route.request.url)
        route.abort()

    def opened(path, address="", size="desktop", **options):
        contexts.append(browser.new_context(**SIZES[size], **options))
        contexts[-1].route(lambda url: not url.startswith(("file:", "blob:")), refuse)
        page = contexts[-1].new_page()
        page.set_default_timeout(20_000)
        page.on("console", lambda message: problems.append(message.text))
        page.on("pageerror", problems.append)
        page.goto(path.as_uri() + f"#{address}" * bool(address))
        return page

    yield opened
    for context in contexts:
        context.close()
    assert problems == []


@pytest.fixture(params=list(SIZES))
def size(request):
    return request.param


@pytest.fixture(scope="session")
def town(city):
    """The settings of a publication with every table, and with markup wherever a user has a say."""
    districts, streets = ta.synthetic_districts(), ta.synthetic_streets()
    return {
        "data": city.assign(mode=np.where(city.trip_id // 100 % 3, "private car", HOSTILE)),
        "names": districts.replace({"Eastgate": HOSTILE, "Westwood": "Sé"}),
        "streets": streets.replace({"Ring Road": f"={HOSTILE} Road"}),
        "backdrop": city_river(),
        **{"k": 3, "by": "mode", "timezone": "UTC", "time_slots": "6:30,10,19"},
        **{"max_radius": 900, "street_mode": "car", "title": HOSTILE, "source": HOSTILE},
    }


@pytest.fixture(scope="session")
def publication(town, tmp_path_factory):
    folder = tmp_path_factory.mktemp("publication") / "out"
    ta.publish(**town).write(folder)
    return folder


@pytest.fixture
def atlas(publication, open_page, size):
    return lambda address="", **options: open_page(
        publication / "public/atlas.html", address, size, **options
    )
