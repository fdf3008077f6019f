"""The atlas in a real browser, with each of its numbers held against the public tables."""

import base64
import json
import re
import shutil
from collections import Counter
from itertools import pairwise

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely

import trajanon as ta
from tests.publication.test_outside import travellers, zones
from tests.reports.pages import figure, rows_of, tips_of
from tests.support import GEOD, eastward, read, run, sequences, track
from trajanon.core.parameters import METHOD
from trajanon.reports import atlas

HOSTILE = "</script><b>$x^$"
PIXEL = "R0lGODlhAQABAAAAACH5BAEKAAEALAAAAAABAAEAAAICTAEAOw=="


@pytest.fixture(scope="module")
def releases(city, tmp_path_factory):
    """For each method, public/ alone, with an atlas that was built after private/ had gone."""
    fixes = city.assign(mode=np.where(city.trip_id // 100 % 3, "private car", "bike"))
    trips, folders = ta.read_trips(fixes, by="mode", timezone="UTC"), {}
    for method in METHOD.choices:
        folder, radius = tmp_path_factory.mktemp(method) / "out", 2000 if method == "ends" else 900
        result = ta.anonymize(trips, k=3, method=method, max_radius=radius, time_slots="6:30,10,19")
        result.write(folder, reports=False)
        shutil.rmtree(folder / "private")
        assert run("atlas", folder).exit_code == 0
        folders[method] = folder / "public"
    return folders


class Tables:
    """What the public files say of the slots whose names match."""

    def __init__(self, public, slots=""):
        records = pd.read_csv(public / "trajectories.csv", dtype={"cells": str})
        flows = gpd.read_file(public / "release.gpkg", layer="flows")
        coverage = json.loads((public / "release.json").read_text())["coverage"]
        self.coverage = [entry for entry in coverage if slots in entry["slot"]]
        self.records = records[records.slot.str.contains(slots)]
        self.routes = self.records.groupby("cells")["count"].sum()
        flows = flows[flows.slot.str.contains(slots)]
        self.flows = Counter()
        for flow in flows.itertuples():
            self.flows[f"Cell {flow.from_cell} → Cell {flow.to_cell}"] += flow.count
        self.jumps = {
            f"Cell {f.from_cell} → Cell {f.to_cell}" for f in flows[flows.jump].itertuples()
        }
        self.arriving, self.leaving, self.staying = Counter(), Counter(), Counter()
        for cells, count in self.routes.items():
            names = [f"Cell {cell}" for cell in cells.split()]
            self.staying[names[0]] += count * (len(names) == 1)
            for origin, target in pairwise(names):
                self.leaving[origin] += count
                self.arriving[target] += count
        self.between = {k: n for k, n in self.flows.items() if len(set(k.split(" → "))) == 2}


def assert_top(rows, counts):
    assert [figure(row[1]) for row in rows] == sorted(counts.values(), reverse=True)[:8]
    assert all(counts[row[0].removesuffix(" (jump)")] == figure(row[1]) for row in rows)


@pytest.mark.parametrize("method", METHOD.choices)
def test_the_map_and_its_tables_show_the_numbers_of_the_slots_picked(releases, method, open_page):
    page, is_ends, drawn = open_page(releases[method] / "atlas.html"), method == "ends", []
    page.click("#whole")
    choices = [
        ("", None, None),
        ("car", "#group", "private car"),
        ("car 06", "#hours", "06:30-10:00"),
    ]
    for slots, selector, value in choices:
        if selector:
            page.select_option(selector, value)
        tables, arrows = Tables(releases[method], slots), tips_of(page, "#arrows .arrow")
        assert {tip[0]: figure(tip[1]) for tip in arrows} == tables.between
        assert {tip[0] for tip in tips_of(page, "#arrows .jump")} == (
            set() if is_ends else tables.jumps
        )
        counts = (tables.leaving if is_ends else tables.leaving | tables.arriving) + tables.staying
        assert +Counter({tip[0]: figure(tip[1]) for tip in tips_of(page, ".cell")}) == counts
        visits, places = (
            (tables.leaving | tables.arriving) + tables.staying,
            rows_of(page, "#places"),
        )
        assert [visits[row[0]] for row in places] == sorted(visits.values(), reverse=True)[:8]
        assert all(figure(row[1]) == counts[row[0]] for row in places)
        assert_top(rows_of(page, "#links"), tables.between)

        total = tables.records["count"].sum() if is_ends else tables.leaving.total()
        trips = sum(entry["trips"] for entry in tables.coverage)
        said = re.findall(r"About ([\d,]+) trips.*shows ([\d,]+)", page.inner_text("#lead"))[0]
        assert list(map(figure, said)) == [pytest.approx(trips, rel=0.05), total]
        shown = tables.records.groupby("slot")["count"].sum()
        kept = [
            min(shown.get(e["slot"], 0) / e["trips"], 1) if is_ends else e["moves_kept"]
            for e in tables.coverage
        ]
        rows = rows_of(page, "#slots")
        assert [row[:2] for row in rows] == [
            [e["slot"], f"{e['trips']:,}"] for e in tables.coverage
        ]
        percents = [int(row[2].rstrip("%")) for row in rows]
        assert percents == pytest.approx(
            [100 * share for share in kept], abs=2.5 if is_ends else 1e-9
        )
        legend = page.text_content("#kept").replace("Under 5%", "0%")
        share, *spread = map(int, re.findall(r"(\d+)%", legend))
        weights = [entry["trips"] for entry in tables.coverage]
        assert share == pytest.approx(np.average(percents, weights=weights), abs=2.51)
        assert set(spread or [share]) == {min(percents), max(percents)}
        drawn.append(page.locator("#map").screenshot())
    assert len(set(drawn)) == 3


def test_all_slots_together_are_the_visits_of_the_layer(releases, open_page):
    page = open_page(releases["kam-rec"] / "atlas.html")
    cells = gpd.read_file(releases["kam-rec"] / "release.gpkg", layer="cells")
    tips = tips_of(page, ".cell")
    assert [figure(tip[1]) for tip in tips] == cells.visits.tolist()
    assert {tip[1] for tip in tips if not figure(tip[1])} == {"None or withheld"}


def test_a_click_on_a_cell_shows_where_its_traffic_came_from_and_went(releases, open_page):
    page, tables = open_page(releases["kam-split"] / "atlas.html"), Tables(releases["kam-split"])
    name, before = rows_of(page, "#places")[0][0], page.locator("#map").screenshot()
    cell = name.removeprefix("Cell ")
    box = page.locator(".label", has_text=re.compile(f"^{cell}$")).first.bounding_box()
    page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    assert page.inner_text("#place h2") == name
    assert page.locator("#map").screenshot() != before
    links = {tuple(link.split(" → ")): count for link, count in tables.between.items()}
    assert_top(
        rows_of(page, "#place table:nth-of-type(1)"),
        {a: n for (a, b), n in links.items() if b == name},
    )
    assert_top(
        rows_of(page, "#place table:nth-of-type(2)"),
        {b: n for (a, b), n in links.items() if a == name},
    )

    page.click("#whole")
    expected = Counter()
    for cells, count in tables.routes.items():
        route = cells.split()
        for at, (a, b) in enumerate(pairwise(route) if cell in route else ()):
            expected[f"Cell {a} → Cell {b}", at < route.index(cell)] += count
    arrows = tips_of(page, "#arrows .arrow")
    assert {(tip[0], "on the way" in tip[1]): figure(tip[1]) for tip in arrows} == expected
    page.click("#place > button")
    assert page.is_visible("#places")


def test_main_routes_and_clusters_are_records(releases, open_page):
    page, routes = open_page(releases["kam-rec"] / "atlas.html"), Tables(releases["kam-rec"]).routes
    moves = routes * routes.index.str.count(" ")
    named = [tip[0].replace(" › ", " ") for tip in tips_of(page, "#routes tbody tr")]  # noqa: RUF001
    assert moves[named].tolist() == moves.nlargest(6).tolist()
    assert [list(map(figure, row[1:])) for row in rows_of(page, "#routes")] == [
        [moves[r], routes[r]] for r in named
    ]
    page.click("#routes tbody tr")
    assert sum(figure(tip[1]) for tip in tips_of(page, "#arrows .arrow")) == moves[named[0]]

    free = {route: set(pairwise(route.split())) for route in routes.index if " " in route}
    middles = tips_of(page, "#clusters tbody tr")
    assert len(middles) > 1
    for (middle,), row in zip(middles, rows_of(page, "#clusters"), strict=True):
        own = free[middle.replace(" › ", " ")]  # noqa: RUF001
        members = [r for r, other in free.items() if 5 * len(own & other) >= 2 * len(own | other)]
        assert list(map(figure, row[1:])) == [
            moves[members].sum(),
            routes[members].sum(),
            len(members),
        ]
        free = {route: other for route, other in free.items() if route not in members}


def test_the_rhythm_is_the_rounded_totals_by_the_hour(releases, open_page):
    page = open_page(releases["kam-cut"] / "atlas.html")
    page.select_option("#group", "bike")
    hours = {"06:30-10:00": 3.5, "10:00-19:00": 9, "19:00-06:30": 11.5}
    rates = {
        entry["slot"][5:]: float(f"{entry['trips'] / hours[entry['slot'][5:]]:.2g}")
        for entry in Tables(releases["kam-cut"], "bike").coverage
    }
    assert {tip[0]: float(tip[1].split()[1]) for tip in tips_of(page, "#rhythm rect")} == rates
    page.click("#rhythm rect")
    assert page.input_value("#hours") == "06:30-10:00"


def test_the_matrix_has_the_trips_between_ends(releases, open_page):
    page, tables = open_page(releases["ends"] / "atlas.html"), Tables(releases["ends"])
    rows = rows_of(page, "#matrix")
    names = [row[0] for row in rows]
    assert [list(map(figure, row[1:])) for row in rows] == [
        [tables.flows[f"{a} → {b}"] + tables.staying[a] * (a == b) for b in names] for a in names
    ]
    arrivals = tables.arriving + tables.staying
    assert all(figure(row[2]) == arrivals[row[0]] for row in rows_of(page, "#places"))


@pytest.mark.parametrize("method", METHOD.choices)
def test_it_claims_only_what_its_method_supports(releases, method, open_page):
    page = open_page(releases[method] / "atlas.html")
    shown = (page.inner_text("#stage") + page.inner_text("#cards")).lower()
    assert ("origin" in shown) == ("desire" in shown) == (method == "ends")
    assert ("main routes" in shown) == (method in ("kam-rec", "kam-cut"))
    assert ("pieces of trips" in shown) == (method == "kam-split")
    assert "Two releases of the same people" in page.inner_text("#words")


def line(**options):
    tracks = (track(name, eastward(12, north=north)) for north, name in enumerate("abc"))
    return ta.anonymize(
        read(*(fixes.assign(mode=HOSTILE) for fixes in tracks), by="mode"), k=3, **options
    )


def test_the_scale_bar_and_the_legends_arrows_are_true(tmp_path, open_page):
    result = line(grid=1000, method="links")
    result.write(tmp_path / "out")
    page, cells = open_page(tmp_path / "out/public/atlas.html"), result.release.cells
    first, second = (page.locator(".cell").nth(at).bounding_box() for at in (0, 1))
    pixels = np.hypot(first["x"] - second["x"], first["y"] - second["y"])
    metres = GEOD.inv(cells.seed_lon[0], cells.seed_lat[0], cells.seed_lon[1], cells.seed_lat[1])[2]
    length, unit = page.text_content("#scale").split()
    bar = page.locator("#scale path").evaluate("bar => bar.getBBox().width * bar.getScreenCTM().a")
    assert float(length) * (1000 if unit == "km" else 1) / bar == pytest.approx(
        metres / pixels, rel=0.01
    )

    def width(selector):
        corners = np.array(
            [p.split(",") for p in page.locator(selector).first.get_attribute("points").split()],
            float,
        )
        return np.linalg.norm(corners[0] - corners[-1])

    assert page.locator("#legend .arrow + text").first.text_content() == "2"
    assert width("#legend .arrow") / width("#arrows .arrow") == pytest.approx(2 / 3, abs=0.02)


def test_the_map_is_not_cut_off_in_a_narrow_window(releases, open_page):
    page = open_page(releases["links"] / "atlas.html")
    for width in (800, 1000, 1120):
        page.set_viewport_size({"width": width, "height": 900})
        hidden = page.locator("#frame").evaluate(
            "map => map.offsetWidth - map.parentNode.clientWidth"
        )
        assert hidden <= 0


def test_the_basemap_loads_only_once_it_is_switched_on(releases, open_page):
    page, asked = open_page(releases["links"] / "atlas.html"), []

    def answer(route):
        asked.append(route.request.url)
        route.fulfill(body=base64.b64decode(PIXEL), content_type="image/gif")

    page.route("https://tile.openstreetmap.org/**", answer)
    page.click("#closer")
    assert not asked
    with page.expect_response("**/*.png"):
        page.check("#basemap")
    for url in asked:
        level, column, row = map(int, re.findall(r"\d+", url))
        lat = np.degrees(np.arctan(np.sinh(np.pi * (1 - 2 * row / 2**level))))
        assert (column / 2**level * 360 - 180, lat) == pytest.approx((-35, 42), abs=0.4)
    assert "OpenStreetMap contributors" in page.inner_text("#credit")
    page.uncheck("#basemap")
    assert not page.locator("image").count()


def test_users_text_stays_text_in_both_pages_and_on_the_map(tmp_path, open_page):
    boxes = shapely.box([10.1, 10.21, 10.22], 50, [10.21, 10.22, 10.3], 50.2)
    zones = gpd.GeoDataFrame({"name": [HOSTILE, "<!--", "Sé"]}, geometry=boxes, crs=4326)
    stated = dict.fromkeys(("title", "source", "licence", "period"), HOSTILE)
    result = line(zones=zones, zone_name="name", **stated)
    result.write(tmp_path / "out")
    page = open_page(tmp_path / "out/public/atlas.html")
    page.select_option("#group", HOSTILE)
    assert page.title() == page.inner_text("h1") == HOSTILE
    assert {row[0] for row in rows_of(page, "#places")} == set(zones.name)
    assert not page.locator("b", has_text="$x").count()
    page = open_page(tmp_path / "out/private/assessment.html")
    assert HOSTILE in page.inner_text("#sign-off")
    assert not page.locator("b, script").count()
    ta.plot_release(result.release, slot=HOSTILE).savefig(tmp_path / "map.svg")


def test_ready_sequences_get_tables_and_charts(tmp_path, open_page):
    table = pd.DataFrame({"user_id": list("abcd"), "cells": ["<i>a B C"] * 2 + ["B D"] * 2})
    ta.anonymize(table, k=2).write(tmp_path / "out")
    page = open_page(tmp_path / "out/public/atlas.html")
    assert not page.locator("#map, i").count()
    assert rows_of(page, "#places")[0] == ["B", "4"]
    assert page.locator("#links .bar span").count() == 3
    page.click("#places tbody tr")
    assert rows_of(page, "#place") == [["<i>a", "2"], ["C", "2"], ["D", "2"]]
    assert ["B → C", "2", "2"] in rows_of(
        open_page(tmp_path / "out/private/assessment.html"), "#flows"
    )


def test_a_release_whose_trips_only_pass_through_is_drawn(tmp_path, open_page):
    ta.anonymize(travellers([(-900, 2_900)]), k=5, method="ends", zones=zones()).write(
        tmp_path / "out"
    )
    page = open_page(tmp_path / "out/public/atlas.html")
    assert "None or withheld" in page.inner_text("#links")
    page.click("#places button:has-text('Outside')")
    assert "5 trips begin here. 5 trips end here" in page.inner_text("#place")
    assert page.locator("#map .cell").count() == 2
    assert "from or to outside have none" in page.text_content("#kept")
    figure = ta.plot_release(tmp_path / "out")
    figure.savefig(tmp_path / "map.png")
    texts = [text.get_text() for axes in figure.axes for text in axes.texts]
    assert "Trips from or to outside have none" in texts


def test_totals_do_not_pass_for_all_trips_where_slots_are_unnamed(tmp_path, open_page):
    table = sequences("AB", "AB", "CD", "EF").assign(mode=["bike", "bike", "van", "van"])
    ta.anonymize(table, k=2, by="mode", method="links").write(tmp_path / "out")
    page = open_page(tmp_path / "out/public/atlas.html")
    assert "2 trips are in the slots shown. About 100% of this slot's" in page.inner_text("#lead")
    assert "or a group with nothing published" in page.inner_text("header")
    assert "A sum over slots lacks" in page.inner_text("#words")


def test_a_cell_where_trips_only_end_says_so(tmp_path, open_page):
    line(grid=1000, method="ends").write(tmp_path / "out")
    page = open_page(tmp_path / "out/public/atlas.html")
    assert sorted(row[1:] for row in rows_of(page, "#places")) == [
        ["3", "none or withheld"],
        ["none or withheld", "3"],
    ]
    assert "3 trips end here" in [tip[2] for tip in tips_of(page, ".cell")]


def test_an_arrow_between_right_to_left_names_points_at_the_second(tmp_path, open_page):
    ta.anonymize(sequences(["חיפה", "אילת"], ["חיפה", "אילת"]), k=2).write(tmp_path / "out")
    cell = open_page(tmp_path / "out/public/atlas.html").locator("#links td").first
    lefts = cell.evaluate(
        """cell => ["חיפה", "אילת"].map(name => {
            const range = new Range(), at = cell.textContent.indexOf(name);
            range.setStart(cell.firstChild, at);
            range.setEnd(cell.firstChild, at + name.length);
            return range.getBoundingClientRect().left;
        })"""
    )
    assert lefts[0] < lefts[1]


def test_the_keyboard_picks_a_place_and_moves_the_map(releases, open_page):
    page = open_page(releases["links"] / "atlas.html")
    page.locator("#places button").first.press("Enter")
    assert page.evaluate("document.activeElement.textContent") == "Close"
    before = page.locator(".chosen").bounding_box()["x"]
    page.locator("#map").press("ArrowLeft")
    assert page.locator(".chosen").bounding_box()["x"] > before


def test_a_jump_is_marked(tmp_path, open_page):
    line(grid=100, method="links", interpolate=False).write(tmp_path / "out")
    page = open_page(tmp_path / "out/public/atlas.html")
    assert page.locator("#arrows .jump").count() == page.locator("#arrows .arrow").count() > 0
    assert "Jump" in page.text_content("#legend")


def test_a_page_that_would_grow_too_large_keeps_the_busiest_and_says_so(
    tmp_path, open_page, monkeypatch
):
    monkeypatch.setattr(atlas, "MOST_FLOWS", 1)
    monkeypatch.setattr(atlas, "MOST_ROUTE_NUMBERS", 7)
    ta.anonymize(sequences("AB", "AB", "CD", "CD", "CD"), k=2).write(tmp_path / "out")
    page = open_page(tmp_path / "out/public/atlas.html")
    assert (rows_of(page, "#links"), len(rows_of(page, "#routes"))) == ([["C → D", "3"]], 1)
    assert page.is_visible("#cut")
