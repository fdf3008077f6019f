"""The atlas of a publication in a real browser, at two sizes, held against its tables."""

import json
import re

import geopandas as gpd
import numpy as np
import pytest

from tests.reports.pages import (
    HOSTILE,
    all_rows,
    choose,
    click,
    figure,
    go,
    names_in,
    rows_of,
    serious_findings,
    span,
    table_in,
    tips_of,
)
from tests.support import GEOD

VIEWS = ("places", "od", "links", "streets", "routes", "when", "groups")
SLOTS = [("", ""), ("private car 06:30", "&group=private+car&hours=06:30-10:00")]
each_choice = pytest.mark.parametrize(("slots", "address"), SLOTS)


@pytest.fixture
def public(publication):
    return publication / "public"


@each_choice
def test_places(atlas, public, slots, address):
    page, names = atlas(f"view=places{address}"), names_in(public)
    sums = table_in(public, "places", slots).pivot_table("count", "cell", "kind", "sum", 0)
    due = {names[cell]: [row.start, row.end] for cell, row in sums.iterrows()}
    rows = all_rows(page, "#places")
    assert {name: list(map(figure, counts)) for name, *counts in rows} == due
    assert [figure(row[1]) for row in rows] == sorted(sums.start, reverse=True)
    circles = tips_of(page, "circle")
    assert circles
    assert all(list(map(figure, counts)) == due[name] for name, *counts in circles)
    assert rows[0][0] in page.inner_text("#findings li")
    assert rows[0][1] in page.inner_text("#findings li")


@each_choice
def test_links(atlas, public, slots, address):
    page, names = atlas(f"view=links{address}"), names_in(public)
    links = table_in(public, "links", slots).groupby(["from_cell", "to_cell"])
    due = {
        f"{names[a]} → {names[b]}": [f"{own['count'].sum():,}", *span(own.speed_kmh)]
        for (a, b), own in links
    }
    assert {name: rest for name, *rest in all_rows(page, "#links")} == due
    page.click("#whole")
    assert {tip[0]: tip[1] for tip in tips_of(page, "arrow")} == {
        name: f"Moves: {own[0]}" for name, own in due.items()
    }


def test_a_places_arrows_say_what_its_lists_say(atlas, public):
    links, names = table_in(public, "links"), names_in(public)
    cell = links.groupby("to_cell").from_cell.nunique().idxmax()
    page = atlas(f"view=links&place={cell}")
    into, out = (all_rows(page, own) for own in ("#arriving", "#leaving"))
    listed = {f"{name} → {names[cell]}": figure(count) for name, count, *_ in into}
    listed |= {f"{names[cell]} → {name}": figure(count) for name, count, *_ in out}
    assert {tip[0]: figure(tip[1]) for tip in tips_of(page, "arrow")} == listed
    assert sum(figure(row[1]) for row in into) == links["count"][links.to_cell == cell].sum()


def ancestors(public):
    parent = table_in(public, "areas").set_index("area").parent

    def above(area):
        return [area, *above(parent[area])] if area else []

    return {area: above(area) for area in parent.index}


@each_choice
def test_nested_areas_are_added_up_to_the_level_on_screen(atlas, public, slots, address):
    page, names, above = atlas(f"view=od{address}"), names_in(public), ancestors(public)
    od, ids = table_in(public, "od", slots), {name: area for area, name in names.items()}
    sizes = page.locator("#level option").evaluate_all("all => all.map(one => one.value)")
    assert len(sizes) > 2
    for size in sizes[-2::-2]:
        go(
            page,
            lambda size=size: page.evaluate(f"location.hash = 'view=od{address}&level={size}'"),
        )
        page.click("#whole")
        level = {ids[tip[0]] for tip in tips_of(page, "area")}
        assert len(level) == int(size)
        assert all(len(level & set(own)) == 1 for area, own in above.items() if area.isdigit())
        holder = {
            area: next(iter({*level, "outside"} & set(own)), None) for area, own in above.items()
        }
        rolled = od.assign(a=od.from_area.map(holder), b=od.to_area.map(holder))
        sums = rolled.groupby(["a", "b"])
        assert {name: rest for name, *rest in all_rows(page, "#pairs")} == {
            f"{names[a]} (within)" if a == b else f"{names[a]} → {names[b]}": [
                f"{own['count'].sum():,}",
                *span(own.minutes),
                *span(own.km),
            ]
            for (a, b), own in sums
        }
        sums = sums["count"].sum()
        beyond = od["count"].sum() - sums.sum()
        assert (f"{beyond:,} more trips" in page.inner_text("#pairs")) == bool(beyond)
        if not len(sums):
            assert "Nothing is published here" in page.inner_text("#pairs")
            continue
        matrix = all_rows(page, "#matrix")[1:]
        areas = [ids[row[0].partition(". ")[2]] for row in matrix]
        assert [list(map(figure, row[1:])) for row in matrix] == [
            [sums.get((a, b), 0) for b in areas] for a in areas
        ]

        click(page, "#matrix tbody th a")
        own = rolled[rolled.a == areas[0]]
        wider = od["count"][od.from_area.isin(above[areas[0]][1:])].sum()
        due = own.b.map(names).fillna("Somewhere in " + own.to_area.map(names))
        shown = {name: figure(count) for name, count, *_ in all_rows(page, "#destinations")}
        assert shown == own.groupby(due)["count"].sum().to_dict()
        assert (f"{wider:,} such trips" in page.inner_text("#picked")) == bool(wider)


def test_the_matrix_leads_to_the_map_and_the_map_back(atlas):
    page = atlas("view=od")
    cell = page.locator("#matrix tbody tr:first-child td:nth-child(3) a")
    count = cell.inner_text()
    go(page, cell.click)
    assert page.inner_text("#picked dd") == page.inner_text("#matrix .picked") == count
    assert sum(figure(row[1]) for row in all_rows(page, "#rows")) == figure(count)
    assert page.locator("#map .outlined").count() == 2
    assert page.locator("#map").evaluate("map => map.getBoundingClientRect().top < innerHeight")
    other = page.locator("#map .arrow").first
    name, trips = other.evaluate("arrow => arrow.item.tip()")
    go(page, lambda: other.dispatch_event("click"))
    assert rows_of(page, "#pairs")[-1][0] == page.inner_text("#picked h3") == name
    assert figure(page.inner_text("#matrix .picked")) == figure(trips)


@each_choice
def test_streets(atlas, public, slots, address):
    page, table = atlas(f"view=streets{address}"), table_in(public, "streets", slots)
    layer = gpd.read_file(public / "release.gpkg", layer="streets").drop_duplicates("street_id")
    layer, sums = layer.set_index("street_id"), table.groupby("street_id")["count"].sum()
    rows = all_rows(page, "#streets")
    assert {row[0]: figure(row[1]) for row in rows} == sums.groupby(layer.name).max().to_dict()
    assert rows[0][0] in page.inner_text("#findings")
    click(page, "#streets tbody a")
    picked = re.search(r"street=(\w+)", page.url)[1]
    own, line = table[table.street_id == picked], layer.geometry[picked]
    assert page.locator("#picked dd").all_inner_texts() == [
        f"{sums[picked]:,}",
        *span(own.speed_kmh),
    ]
    bearing = GEOD.inv(*line.coords[0], *line.coords[-1])[0] + 180 * (own.direction == "backward")
    winds = np.array(
        ["north", "north-east", "east", "south-east", "south", "south-west", "west", "north-west"]
    )
    due = zip(winds[np.rint(bearing / 45).astype(int) % 8], own["count"], strict=True)
    shown = [(row[0].split()[-1], figure(row[1])) for row in all_rows(page, "#directions")]
    assert sorted(shown) == sorted(due)

    page.locator("#map").scroll_into_view_if_needed()
    box = page.locator("#map .path").last.bounding_box()
    go(page, lambda: page.evaluate(f"location.hash = 'view=streets{address}'"))
    go(page, lambda: page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2))
    assert f"street={picked}" in page.url
    assert page.inner_text("#streets .picked a") == rows[0][0]


def test_a_chosen_route_stays_when_the_slot_changes(atlas, public):
    page, names, table = atlas("view=routes"), names_in(public), table_in(public, "trajectories")
    sums = table.groupby("cells")["count"].sum()
    sums = sums[sums.index.str.contains(" ")]
    due = [
        [f"{names[own.split()[0]]} → {names[own.split()[-1]]}", f"{n:,}", f"{n * own.count(' '):,}"]
        for own, n in sums.items()
    ]
    assert sorted(all_rows(page, "#routes")) == sorted(due)
    route = table.groupby("cells").slot.nunique()[sums.index].idxmin()
    page = atlas(f"view=routes&route={route}")
    stops = [names[cell] for cell in route.split()]
    assert page.locator("#picked ol li").all_inner_texts() == stops
    assert figure(page.inner_text("#picked dd")) == sums[route]
    hours = {"06:30-10:00", "10:00-19:00"} - set(table.slot[table.cells == route].str[-11:])
    choose(page, "#hours", hours.pop())
    assert page.locator("#picked ol li").all_inner_texts() == stops
    assert "Nothing is published for this" in page.inner_text("#picked")


@each_choice
def test_when_how_long_and_how_far(atlas, public, slots, address):
    page, table = atlas(f"view=when{address}"), table_in(public, "profiles", slots)
    for measure, own in table.groupby("measure"):
        own = own.assign(
            low=own["from"].astype(float), high=own.to.replace("", "inf").astype(float)
        )
        sums = own.groupby(["low", "high"])["count"].sum()
        page.click(f"#{measure} summary")
        rows = all_rows(page, f"#{measure}")
        assert [figure(row[1]) for row in rows] == sums.tolist()
        low, high = sums.index[0]
        if measure in ("km", "minutes"):
            assert rows[0][0] == f"{low:g} to {high:g}"
        areas = page.locator(f"#{measure} .bars > div").evaluate_all(
            "bars => bars.map(bar => [...bar.querySelectorAll('i')].reduce((sum, part) => "
            "sum + parseFloat(part.style.height), 0) * bar.style.flexGrow)"
        )
        if len(areas) == len(sums):
            assert np.array(areas) / sum(areas) == pytest.approx(sums / sums.sum(), abs=1e-3)
    assert page.inner_text("#weekday .bars span") == "Mon"


def test_modes_totals_and_dates(atlas, public):
    page, coverage = (
        atlas("view=groups"),
        json.loads((public / "release.json").read_text())["coverage"],
    )
    due = {
        g: sum(s["trips"] for s in coverage if s["slot"].startswith(g))
        for g in ("private car", HOSTILE)
    }
    total = sum(due.values())
    assert rows_of(page, "#groups") == [[g, f"{n:,}", f"{n / total:.0%}"] for g, n in due.items()]
    assert rows_of(page, "#slots") == [
        [s["slot"], f"{s['trips']:,}", f"{s['moves_kept']:.0%}"] for s in coverage
    ]
    assert f"About {total:,} trips" in page.inner_text("#total")
    assert page.inner_text("#period") == "Trips made in March 2024"
    assert page.locator("#findings li").count() == 4


def test_the_address_holds_the_choices_so_links_and_back_work(atlas):
    page = atlas()

    def shown():
        return page.inner_text("main"), page.input_value("#hours"), page.input_value("#group")

    steps = [
        lambda: page.select_option("#hours", "10:00-19:00"),
        page.locator("#tabs a", has_text="Links").click,
        page.locator("#links tbody a").nth(2).click,
        lambda: page.select_option("#group", HOSTILE),
    ]
    seen = []
    for step in steps:
        seen.append(page.locator("#panel").inner_text() + str(shown()[1:]))
        go(page, step)
    assert len(set(seen)) == len(seen)
    assert atlas(page.url.partition("#")[2]).inner_text("#panel") == page.inner_text("#panel")
    for before in reversed(seen):
        go(page, page.go_back)
        assert page.inner_text("#panel") + str(shown()[1:]) == before

    choose(page, "#hours", "10:00-19:00")
    before = page.inner_text("#panel"), shown()[1:]
    page.goto("about:blank")
    page.go_back()
    assert (page.inner_text("#panel"), shown()[1:]) == before


def test_an_address_that_makes_no_sense_gives_the_first_view(atlas):
    page = atlas("view=x&hours=y&place=z&from=1&level=7")
    assert page.inner_text("#panel") == atlas().inner_text("#panel")
    for view in VIEWS:
        wrong = f"view={view}&street=-&route=1 x&cluster=9&show=clusters&from=outside&to=A1"
        go(page, lambda wrong=wrong: page.evaluate(f"location.hash = '{wrong}'"))


def test_a_list_that_is_cut_says_so_and_holds_what_is_picked(atlas, public):
    page, total = atlas(), table_in(public, "places").cell.nunique()
    assert page.inner_text("#places .cut") == f"The first 10 of {total}."
    last = page.locator("#map .circle").last
    name = last.evaluate("circle => circle.item.tip()[0]")
    go(page, lambda: last.dispatch_event("click"))
    assert rows_of(page, "#places")[10][0] == page.inner_text("#places .picked a") == name
    assert len(all_rows(page, "#places")) == total


def test_search_finds_names_whatever_their_accents(atlas):
    page = atlas("view=when")
    page.fill("#search", "(se)")
    assert {"Sé" in row[0] for row in all_rows(page, "#matches")} == {True}
    name = rows_of(page, "#matches")[0][0]
    go(page, lambda: page.press("#search", "Enter"))
    assert page.inner_text("#picked h3") == name
    assert page.locator("#map .outlined").count() == 1
    page.fill("#search", "market avenue")
    click(page, "#matches tr:has-text('street') a")
    assert page.inner_text("#picked h3") == "Market Avenue"
    page.fill("#search", "nowhere")
    assert "No name" in page.inner_text("#matches")


def test_each_table_downloads_as_its_file_and_a_list_with_its_names(atlas, public):
    page = atlas("view=streets")

    def downloaded(button):
        with page.expect_download() as waiting:
            button.click()
        return waiting.value.suggested_filename, waiting.value.path().read_bytes()

    files = dict(map(downloaded, page.locator("#files button").all()))
    assert files == {file.name: file.read_bytes() for file in public.glob("*.csv")}
    _, content = downloaded(page.locator("#streets button", has_text="Download"))
    lines = content.decode("utf-8-sig").splitlines()
    assert len(lines) == 1 + len(all_rows(page, "#streets"))
    assert sum(line.startswith(f"\"'={HOSTILE}") for line in lines) == 1


def test_every_view_fits_keeps_text_as_text_and_passes_axe(atlas, size):
    page = atlas(bypass_csp=True)
    assert page.title() == page.inner_text("h1") == HOSTILE
    page.fill("#search", "script")
    assert HOSTILE in page.inner_text("#matches")
    page.press("#search", "Escape")
    for view in VIEWS:
        go(page, lambda view=view: page.evaluate(f"location.hash = 'view={view}'"))
        if page.locator("#panel tbody a").count():
            click(page, "#panel tbody a")
            box = page.locator("#map").bounding_box()
            assert box["width"] <= page.viewport_size["width"]
            assert box["height"] < page.viewport_size["height"]
        assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]
        assert not page.locator("b", has_text="x$").count()
        assert serious_findings(page) == []


def test_labels_follow_the_zoom_and_the_ground_is_drawn(atlas):
    page = atlas()
    page.click("#whole")
    far = set(page.locator(".label").all_inner_texts())
    assert {"Northfield", "Southside"} <= far or page.viewport_size["width"] < 500
    assert not page.locator(".label.street").count()
    colours = page.locator("#map canvas").evaluate_all(
        """tiles => [...new Set(tiles.flatMap(tile => [...new Set(new Uint32Array(
            tile.getContext('2d').getImageData(0, 0, tile.width, tile.height).data.buffer))]))]"""
    )
    river, paper = 0xFFF0E2CD, 0xFFF8FBFC
    assert {river, paper} <= set(colours)
    page.evaluate("atlasMap.map.setZoom(15, {animate: false}) && null")
    assert page.locator(".label.street").count() > 1


def test_the_scale_bar_and_the_legends_widths_are_true(atlas, public):
    page = atlas("view=links")
    cells = gpd.read_file(public / "release.gpkg", layer="cells").set_index("cell_id")
    item, corners = page.locator("#map .arrow").last.evaluate(
        "arrow => [arrow.item, arrow.getAttribute('d').match(/-?\\d+/g).map(Number)]"
    )
    corners, ends = np.reshape(corners, (-1, 2)), cells.loc[[int(item["from"]), int(item["to"])]]
    metres = GEOD.line_length(ends.seed_lon, ends.seed_lat)
    pixels = np.linalg.norm(corners[1] - corners[0])
    pixels += 2 * min(4, 0.15 * pixels / 0.7)
    bar = page.locator(".leaflet-control-scale-line")
    length, unit = bar.inner_text().split()
    per_pixel = float(length) * (1000 if unit == "km" else 1) / bar.bounding_box()["width"]
    assert per_pixel == pytest.approx(metres / pixels, rel=0.08)
    key, most = page.locator("#legend .key").first, figure(tips_of(page, "arrow")[-1][1])
    width = key.locator("i").bounding_box()["height"]
    assert width / item["width"] == pytest.approx(figure(key.inner_text()) / most, abs=0.01)


def test_the_keyboard_reaches_everything(publication, open_page):
    page = open_page(publication / "public/atlas.html")

    def tab_to(selector):
        for _ in range(60):
            page.keyboard.press("Tab")
            if page.evaluate("selector => document.activeElement.matches(selector)", selector):
                return
        pytest.fail(f"{selector} is not reached")

    tab_to("#hours")
    go(page, lambda: page.keyboard.press("ArrowDown"))
    assert page.evaluate("document.activeElement.id") == "hours"
    tab_to("#tabs a:nth-child(3)")
    go(page, lambda: page.keyboard.press("Enter"))
    assert page.evaluate("document.activeElement.textContent") == "Links"
    tab_to("#map")
    before = page.evaluate("atlasMap.map.getCenter().lng")
    page.keyboard.press("ArrowRight")
    page.wait_for_function(f"() => atlasMap.map.getCenter().lng > {before}")
    tab_to("#links tbody a")
    go(page, lambda: page.keyboard.press("Enter"))
    assert page.evaluate("document.activeElement.textContent") == rows_of(page, "#links")[0][0]
    tab_to("#links .opener")
    page.keyboard.press("Enter")
    assert len(rows_of(page, "#links")) > 10


def test_a_phone_drags_and_pinches_the_map(publication, open_page):
    page = open_page(publication / "public/atlas.html", size="phone")
    page.locator("#map").scroll_into_view_if_needed()
    box, touch = page.locator("#map").bounding_box(), page.context.new_cdp_session(page)
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    def gesture(fingers):
        for step in range(6):
            points = [{"x": x + own, "y": y, "id": at} for at, own in enumerate(fingers(step))]
            kind = "touchMove" if step else "touchStart"
            touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    east, zoom = page.evaluate("[atlasMap.map.getCenter().lng, atlasMap.map.getZoom()]")
    gesture(lambda step: [-20 * step])
    page.wait_for_function(f"() => atlasMap.map.getCenter().lng > {east} + 0.01")
    gesture(lambda step: [-20 - 12 * step, 20 + 12 * step])
    page.wait_for_function(f"() => atlasMap.map.getZoom() > {zoom} + 1")


def test_it_prints_with_its_map_on_the_first_page(publication, open_page):
    page = open_page(publication / "public/atlas.html", "view=streets")
    before = page.evaluate("atlasMap.map.getBounds().toBBoxString()")
    assert len(re.findall(rb"/Type /Page\b", page.pdf(prefer_css_page_size=True))) <= 3
    assert page.evaluate("atlasMap.map.getBounds().toBBoxString()") == before
    page.set_viewport_size({"width": 695, "height": 1020})
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    page.emulate_media(media="print")
    legend = page.locator("#legend").bounding_box()
    assert legend["y"] + legend["height"] < 1020
    assert page.locator("#map").bounding_box()["width"] <= 695
    assert page.is_visible("text=Two releases of the same people")
    assert not page.is_visible("#zoom")


# How linear RGB looks without each kind of cone, after Machado, Oliveira and Fernandes (2009).
BLIND = [
    np.eye(3),
    [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
]


def test_colour_blind_readers_can_tell_the_classes_apart(publication, open_page):
    own = open_page(publication / "public/atlas.html").evaluate("COLOURS")
    scales = [own["volume"], own["shade"], [*own["speed"], own["none"]], own["kinds"]]
    for colours in (*scales, [own[name] for name in ("main", "second", "none")]):
        linear = (np.array([list(bytes.fromhex(each[1:])) for each in colours]) / 255) ** 2.2
        for eye in BLIND:
            to_xyz = np.array([[0.434, 0.376, 0.19], [0.213, 0.715, 0.072], [0.018, 0.109, 0.873]])
            x, y, z = np.cbrt(to_xyz @ (np.array(eye) @ linear.T).clip(0.009, 1))
            lab = np.column_stack([116 * y, 500 * (x - y), 200 * (y - z)])
            apart = np.linalg.norm(lab[:, None] - lab, axis=2)
            assert apart[np.triu_indices(len(lab), 1)].min() > 12, colours


def test_online_tiles_are_offered_only_on_a_website_and_only_when_asked(publication, open_page):
    path, asked = publication / "public/atlas.html", []
    page = open_page(path)
    assert not page.locator("#tiles").count()

    def answer(route):
        asked.append(route.request)
        route.fulfill(
            body='<svg xmlns="http://www.w3.org/2000/svg"/>', content_type="image/svg+xml"
        )

    page.route("https://city.example/", lambda route: route.fulfill(path=path))
    page.route("https://tile.openstreetmap.org/**", answer)
    page.goto("https://city.example/")
    page.click("#closer")
    assert (asked, page.is_visible("#credit")) == ([], False)
    with page.expect_response("**/*.png"):
        page.check("#tiles")
    level, column, row = map(int, re.findall(r"\d+", asked[0].url))
    lat = np.degrees(np.arctan(np.sinh(np.pi * (1 - 2 * row / 2**level))))
    assert (column / 2**level * 360 - 180, lat) == pytest.approx((-35, 42), abs=0.4)
    assert asked[0].headers["referer"] == "https://city.example/"
    assert "OpenStreetMap contributors" in page.inner_text("#credit")
