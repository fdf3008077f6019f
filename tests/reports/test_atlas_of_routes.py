"""The atlas of a release with one table, and of odd releases."""

import json
import shutil
from collections import Counter
from itertools import pairwise

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest

import trajanon as ta
from tests.publication.test_outside import travellers, zones
from tests.reports.pages import (
    HOSTILE,
    all_rows,
    click,
    figure,
    names_in,
    rows_of,
    table_in,
    tips_of,
)
from tests.support import eastward, read, run, sequences, track
from trajanon.reports import atlas


@pytest.fixture(scope="module")
def releases(city, tmp_path_factory):
    """For each method, public/ alone, with an atlas that was built after private/ had gone."""
    trips, folders = ta.read_trips(city, timezone="UTC"), {}
    for method in ("kam-rec", "links", "ends"):
        folder, radius = tmp_path_factory.mktemp(method) / "out", 2000 if method == "ends" else 900
        result = ta.anonymize(trips, k=3, method=method, max_radius=radius, time_slots="6:30,10,19")
        result.write(folder, reports=False)
        shutil.rmtree(folder / "private")
        assert run("atlas", folder).exit_code == 0
        folders[method] = folder / "public"
    return folders


@pytest.mark.parametrize("method", ["kam-rec", "links"])
def test_visits_and_flows_are_those_of_the_layers(releases, method, open_page):
    public = releases[method]
    page, names = open_page(public / "atlas.html"), names_in(public)
    cells = gpd.read_file(public / "release.gpkg", layer="cells").set_index("name").visits
    assert {name: figure(n) for name, n in all_rows(page, "#places")} == cells[cells > 0].to_dict()
    assert ("Routes" in page.inner_text("#tabs")) == (method == "kam-rec")
    assert "begin" not in page.inner_text("#findings")

    page = open_page(public / "atlas.html", "view=links&hours=10:00-19:00")
    flows = gpd.read_file(public / "release.gpkg", layer="flows").query("slot == '10:00-19:00'")
    due = {
        f"{names[str(f.from_cell)]} → {names[str(f.to_cell)]}": f.count for f in flows.itertuples()
    }
    assert {name: figure(n) for name, n in all_rows(page, "#links")} == due
    kept = json.loads((public / "release.json").read_text())["coverage"][1]["moves_kept"]
    assert f"About {kept:.0%} of the moves" in page.inner_text("#links")


def test_ends_give_places_and_pairs(releases, open_page):
    public, starts, ends, pairs = releases["ends"], Counter(), Counter(), Counter()
    page, names = open_page(public / "atlas.html"), names_in(public)
    for row in table_in(public, "trajectories").itertuples():
        first, last = (names[row.cells.split()[at]] for at in (0, -1))
        starts[first] += row.count
        ends[last] += row.count
        pairs[f"{first} (within)" if first == last else f"{first} → {last}"] += row.count
    assert {name: list(map(figure, own)) for name, *own in all_rows(page, "#places")} == {
        name: [starts[name], ends[name]] for name in starts | ends
    }
    click(page, "#tabs a:has-text('From and to')")
    assert {name: figure(n) for name, n in all_rows(page, "#pairs")} == pairs


def test_clusters_are_groups_of_records(releases, open_page):
    page = open_page(releases["kam-rec"] / "atlas.html", "view=routes&show=clusters")
    routes = table_in(releases["kam-rec"], "trajectories").groupby("cells")["count"].sum()
    moves, middles = routes * routes.index.str.count(" "), page.evaluate("data.clusters.middles")
    free = {route: set(pairwise(route.split())) for route in routes.index if " " in route}
    assert len(middles) > 1
    for middle, row in zip(middles, rows_of(page, "#clusters"), strict=True):
        own = free[middle]
        members = [r for r, other in free.items() if 5 * len(own & other) >= 2 * len(own | other)]
        assert list(map(figure, row[1:])) == [routes[members].sum(), moves[members].sum()]
        free = {route: other for route, other in free.items() if route not in members}
    click(page, "#clusters a")
    assert sum(figure(row[1]) for row in all_rows(page, "#members")) == figure(
        rows_of(page, "#clusters")[0][1]
    )


def test_the_rhythm_is_the_rounded_totals_by_the_hour(releases, open_page):
    page = open_page(releases["links"] / "atlas.html", "view=when")
    coverage = json.loads((releases["links"] / "release.json").read_text())["coverage"]
    assert [float(row[1]) for row in rows_of(page, "#rhythm")] == [
        float(f"{slot['trips'] / hours:.2g}")
        for slot, hours in zip(coverage, (3.5, 9, 11.5), strict=True)
    ]


def opened(result, folder, open_page, address=""):
    result.write(folder / "out")
    return open_page(folder / "out/public/atlas.html", address)


def test_ready_sequences_get_lists_and_a_matrix(tmp_path, open_page):
    table = pd.DataFrame({"user_id": list("abcd"), "cells": ['<i>a,"b B C'] * 2 + ["B D"] * 2})
    page = opened(ta.anonymize(table, k=2), tmp_path, open_page)
    assert not page.locator("#map").count()
    assert rows_of(page, "#places")[0] == ["B", "4"]
    assert page.inner_text("#period") == "The period is not stated"
    click(page, "#places a")
    click(page, "#picked a:has-text('links')")
    assert rows_of(page, "#picked") == [['<i>a,"b', "2"], ["C", "2"], ["D", "2"]]
    assert page.locator("#matrix tbody tr").count() == 4
    click(page, "#tabs a:has-text('Routes')")
    click(page, "#routes a")
    assert ["B → C", "2", "2"] in rows_of(
        open_page(tmp_path / "out/private/assessment.html"), "#flows"
    )


def test_a_release_whose_trips_only_pass_through_is_drawn(tmp_path, open_page):
    result = ta.anonymize(travellers([(-900, 2_900)]), k=5, method="ends", zones=zones())
    page = opened(result, tmp_path, open_page)
    assert rows_of(page, "#places") == [["Outside", "5", "5"]]
    click(page, "#places a")
    click(page, "#picked a:has-text('from here')")
    assert rows_of(page, "#destinations") == [["Outside", "5"]]
    texts = [
        text.get_text() for axes in ta.plot_release(tmp_path / "out").axes for text in axes.texts
    ]
    assert "Trips from or to outside have none" in texts


def test_totals_do_not_pass_for_all_trips_where_groups_are_unnamed(tmp_path, open_page):
    table = sequences("AB", "AB", "CD", "EF").assign(mode=["bike", "bike", "van", "van"])
    page = opened(ta.anonymize(table, k=2, by="mode", method="links"), tmp_path, open_page)
    assert "About 2 trips are counted" in page.inner_text("#lead")
    assert "is not named, and not counted" in page.inner_text("#lead")
    assert "A sum over slots lacks" in page.text_content("#words")


def test_an_arrow_between_right_to_left_names_points_at_the_second(tmp_path, open_page):
    result = ta.anonymize(sequences(["חיפה", "אילת"], ["חיפה", "אילת"]), k=2)
    lefts = (
        opened(result, tmp_path, open_page, "view=links")
        .locator("#links tbody a")
        .evaluate(
            """cell => ["חיפה", "אילת"].map(name => {
            const range = new Range(), at = cell.textContent.indexOf(name);
            range.setStart(cell.firstChild, at);
            range.setEnd(cell.firstChild, at + name.length);
            return range.getBoundingClientRect().left;
        })"""
        )
    )
    assert lefts[0] < lefts[1]


def line():
    return pd.concat(track(name, eastward(12, north=north)) for north, name in enumerate("abc"))


def test_a_jump_is_marked(tmp_path, open_page):
    result = ta.anonymize(read(line()), k=3, grid=100, method="links", interpolate=False)
    page = opened(result, tmp_path, open_page, "view=links")
    assert page.locator("#map .arrow[stroke-dasharray]").count() == len(tips_of(page, "arrow")) > 0
    assert "do not touch" in page.inner_text("#legend")


def test_a_map_across_the_antimeridian_is_in_one_piece(tmp_path, open_page):
    fixes = line()
    fixes["lon"] = (fixes.lon - np.median(fixes.lon)) % 360 - 180
    result = ta.anonymize(fixes, k=3, grid=500, method="links", title=HOSTILE)
    assert result.release.cells.seed_lon.min() < -179 < 179 < result.release.cells.seed_lon.max()
    page = opened(result, tmp_path, open_page, "view=links")
    page.click("#whole")
    assert len(tips_of(page, "arrow")) == len(result.release.flows)
    assert page.evaluate("atlasMap.map.getZoom()") > 10
    ta.plot_release(result.release).savefig(tmp_path / "map.svg")


def test_a_table_that_would_grow_too_large_keeps_the_busiest_and_says_so(
    tmp_path, open_page, monkeypatch
):
    monkeypatch.setattr(atlas, "MOST_BYTES", 36)
    page = opened(
        ta.anonymize(sequences("AB", "AB", "CD", "CD", "CD"), k=2),
        tmp_path,
        open_page,
        "view=links",
    )
    assert rows_of(page, "#links") == [["C → D", "3"]]
    assert "only the 1 busiest of the 2 rows of flows.csv" in page.inner_text("#cut")
