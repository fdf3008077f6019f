"""The confidential report in a real browser, held against the folder that it speaks of."""

import hashlib
import json
import re
import stat
import subprocess
from itertools import pairwise

import geopandas as gpd
import pandas as pd
import pytest
import shapely

import trajanon as ta
from tests.reports.pages import HOSTILE, rows_of, serious_findings
from tests.support import sequences
from trajanon.publication.assessment import risk as assessment


def test_the_sign_off_states_the_hashes_and_the_risk_of_the_folder(city_release, open_page):
    path = city_release / "private" / "assessment.html"
    page = open_page(path)
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert page.inner_text("body").startswith("CONFIDENTIAL")
    assert page.inner_text("#result h2") == "Result: this release can be signed"
    assert "from 2024-03-04 to 2024-03-10" in page.inner_text("#facts")
    assert "passenger" in page.inner_text("#unprotected")
    assert [row[0] for row in rows_of(page, "#tests")] == [
        "Singling out",
        "Linkability",
        "Inference",
    ]
    assert "no statement of compliance" in page.inner_text("#sign-off")
    assert dict(rows_of(page, "#hashes")) == {
        f"public/{file.name}": hashlib.sha256(file.read_bytes()).hexdigest()
        for file in (city_release / "public").iterdir()
    }
    told = page.inner_text("#files .note .hash")
    found = subprocess.check_output(["sh", "-c", told], cwd=city_release / "public", text=True)
    assert found.split()[0] == page.inner_text("#fingerprint")
    trips = ta.attack_release(city_release)["by_trip"]
    for row, known in zip(rows_of(page, "#risk"), (1, 2, 4), strict=True):
        assert row[2:] == as_shown(trips[f"before_{known}"], trips[f"after_{known}"], 5)


def as_shown(before, after, k):
    return [
        *(f"{(side == 1).mean():.1%}" for side in (before, after)),
        *(f"{(side > 1 / k).mean():.1%}" for side in (before, after)),
        *(f"1 in {1 / side.max():.0f}" for side in (before, after)),
        f"{(after > 0).mean():.1%}",
    ]


def chance(entries, trips, k=1):
    """Each trip's highest, from its entries' `trip`, `slot`, `user_id` and `row`."""
    people = entries.groupby(["slot", "row"]).user_id.transform("nunique")
    return (1 / people[people >= k]).groupby(entries.trip).max().reindex(range(trips), fill_value=0)


def entries_of(audit, rows):
    return (
        audit.assign(trip=audit.index, row=list(rows))
        .explode("row")
        .dropna(subset="row")
        .reset_index()
    )


def moves_in(audit):
    return entries_of(audit, (list(map(" ".join, pairwise(own.split()))) for own in audit.original))


def test_each_table_gets_the_attack_that_fits_it(publication, open_page, size):
    page = open_page(publication / "private/assessment.html", size=size, bypass_csp=True)
    audit = pd.read_csv(publication / "private/audit.csv", dtype=str, keep_default_na=False)
    passed = pd.read_csv(publication / "private/streets.csv", dtype=str)
    passed["trip"] = passed.groupby(["user_id", "trip_id", "trip_key"], sort=False).ngroup()
    ends = zip(audit.from_cell, audit.to_cell, strict=True)
    pairs, areas = (
        entries_of(audit, (audit[f"from_{own}"] + ">" + audit[f"to_{own}"]).replace(">", None))
        for own in ("cell", "area")
    )
    entries = {
        "links": moves_in(audit),
        "places": entries_of(audit, ([f"{a}>", f">{b}"] * bool(a) for a, b in ends)),
        "streets": passed.assign(row=passed.street_id + passed.direction),
    }
    due = {
        name: as_shown(chance(own, len(audit)), chance(own, len(audit), 3), 3)
        for name, own in entries.items()
    }
    due["od"] = as_shown(chance(pairs, len(audit)), chance(areas, len(audit), 3), 3)
    shown = {row[0]: row[2:] for row in rows_of(page, "#risk")}
    assert set(shown) == {row[0] for row in rows_of(page, "#kept")} == {*due, "routes", "profiles"}
    assert {name: shown[name] for name in due} == due
    assert "sign only on the condition" in page.inner_text("#result")
    assert "A crowd of 3 is small" in page.inner_text("#result")
    assert HOSTILE in page.inner_text("#sign-off")
    assert not page.locator("b, script").count()
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]
    assert serious_findings(page) == []


def test_moves_are_attacked_by_a_move(city_trips, tmp_path, open_page):
    result = ta.anonymize(city_trips, k=5, max_radius=500, method="links", unit="vehicle")
    result.write(tmp_path / "out")
    page, audit = open_page(tmp_path / "out/private/assessment.html"), result.audit
    moves = pd.concat(
        [
            moves_in(audit),
            entries_of(
                audit,
                audit.original.where(~audit.original.str.contains(" ") & (audit.original != "")),
            ),
        ],
        ignore_index=True,
    )
    (row,) = rows_of(page, "#risk")
    assert row[:2] == ["links", "a move from one place to the next"]
    assert row[2:-1] == as_shown(chance(moves, len(audit)), chance(moves, len(audit), 5), 5)[:-1]
    assert "The ids are vehicles" in page.inner_text("#result")
    assert page.inner_text("#unprotected").startswith("Passengers")


def test_ids_that_travel_like_taxis_are_not_taken_for_people_unasked(tmp_path, open_page):
    trips = sequences(*["AB"] * 60, people=list(range(5)) * 12)
    trips["timestamp"] = pd.date_range("2024-05-02", periods=60, freq="10min")
    trips = ta.read_sequences(trips, time_column="timestamp")
    for unit, result in ((None, "about 12 trips a day"), ("person", "can be signed")):
        ta.anonymize(trips, k=5, unit=unit).write(tmp_path / "out", overwrite=True)
        assert result in open_page(tmp_path / "out/private/assessment.html").inner_text("#result")


def test_it_names_the_starts_that_give_away_an_end(tmp_path, open_page):
    ta.anonymize(sequences(*["AB"] * 9, "AC", *["DB"] * 5, *["DC"] * 5, "EF"), k=5).write(
        tmp_path / "out"
    )
    page = open_page(tmp_path / "out/private/assessment.html")
    assert rows_of(page, "#inference") == [["A → B", "all", "9", "90.0%"]]
    assert f"For {9 / 21:.1%} of the trips" in page.inner_text("#tests")


def test_a_start_that_gives_away_an_area_is_named_too(tmp_path, open_page):
    zones = gpd.GeoDataFrame(
        {"name": ["Home", "Ward A", "Ward B"], "code": list("HAB")},
        geometry=[shapely.box(x, 41, x + 0.01, 41.01) for x in (-8.7, -8.6, -8.59)],
        crs=4326,
    )
    trips = pd.DataFrame({"user_id": range(8), "start_lon": -8.695, "start_lat": 41.005})
    trips = trips.assign(end_lon=[-8.595, -8.585] * 4, end_lat=41.005)
    ta.publish(trips, k=5, zones=zones, zone_id="code", tables="od").write(tmp_path / "out")
    page = open_page(tmp_path / "out/private/assessment.html")
    ((pair, _, count, share),) = rows_of(page, "#inference")
    assert (pair.split(" → ")[0], count, share) == ("Home", "8", "100.0%")
    assert "Ward" in pair
    assert "For 100.0% of the trips" in page.inner_text("#tests")


def test_truth_and_moves_that_skip_a_cell_are_explained_together(tmp_path, open_page):
    ta.anonymize(sequences("ABCD", "ABxCD"), k=2).write(tmp_path / "out")
    page = open_page(tmp_path / "out/private/assessment.html")
    assert "16.7% of the routes' moves join two cells" in page.inner_text("#promises #skipping")


def test_the_evidence_has_its_maps_and_the_measures(city_release, city_result, open_page):
    page = open_page(city_release / "private" / "assessment.html")
    pictures = page.locator("img").evaluate_all(
        "all => all.map(one => [one.naturalWidth, one.src])"
    )
    assert len({source for width, source in pictures if width > 500}) == 5
    measures = {row[0]: row[1] for row in rows_of(page, "#utility")}
    assert len(measures) == len(city_result.utility)
    assert measures["Moves kept"] == f"{city_result.utility['moves_kept']:.1%}"
    busiest = city_result.links.loc[city_result.links.true_count.idxmax()]
    assert rows_of(page, "#flows")[0][1:] == [str(busiest.true_count), str(busiest.published_count)]
    dropped = city_result.summary["dropped"]
    assert all(
        [f"Dropped: {why}", f"{n:,}"] in rows_of(page, "#read") for why, n in dropped.items()
    )


def test_the_longest_sign_off_prints_on_one_page(city, tmp_path, open_page):
    trips = ta.read_trips(city[:30_000], person_from="trip", timezone="Atlantic/Azores")
    ta.publish(
        trips, k=3, max_radius=700, time_slots=range(0, 24, 4), streets=ta.synthetic_streets(),
        source="Source " * 40, max_repeats=9, title="A long title " * 40, period="May " * 40,
    ).write(tmp_path / "out")  # fmt: skip
    page = open_page(tmp_path / "out/private/assessment.html")
    assert page.locator("#result p").count() == 3
    page.evaluate("document.querySelectorAll('section:not(#sign-off)').forEach(s => s.remove())")
    assert len(re.findall(rb"/Type /Page\b", page.pdf(prefer_css_page_size=True))) == 1


def test_it_says_whom_small_counts_expose(tmp_path, open_page):
    trips = sequences(*["ABCDEF"] * 3, "ABCxEF")
    ta.anonymize(trips, k=3, allow_small_counts=True).write(tmp_path / "out")
    page = open_page(tmp_path / "out/private/assessment.html")
    assert rows_of(page, "#risk")[-1][1:] == [
        "a place that its route skips",
        "25.0%",
        "25.0%",
        "1 in 1",
    ]
    assert "do not sign" in page.inner_text("#result")
    assert "singles out 1 of the trips" in page.inner_text("#result")
    assert "Small counts are allowed" in open_page(tmp_path / "out/public/atlas.html").inner_text(
        "body"
    )


def risk_of(trips, folder):
    ta.anonymize(trips, k=2).write(folder)
    return json.loads((folder / "private" / "summary.json").read_text())["risk"]


def test_the_largest_share_of_one_person(tmp_path):
    trips = sequences(*["AB"] * 4, *["CD"] * 6, people=[0, 0, 0, 1, 0, 0, 0, 1, 1, 2])
    expected = {"largest_share": 1 / 2, "held": 1, "count": 2}
    assert risk_of(trips, tmp_path / "out")["dominance"] == expected


def test_a_sample_before_is_held_against_everyone_and_after_is_whole(tmp_path, monkeypatch):
    monkeypatch.setattr(assessment, "MOST_TRIPS_BEFORE", 3)
    risk = risk_of(sequences(*["AB"] * 8), tmp_path / "out")
    known_two = risk["linking"][1]
    assert known_two["before"]["trips_by_probability"] == [[pytest.approx(1 / 8), 3]]
    assert known_two["after"]["trips_by_probability"] == [[pytest.approx(1 / 8), 8]]


def test_attacks_that_were_made_in_spare_time_give_the_same_risk(tmp_path, monkeypatch):
    monkeypatch.setattr(assessment, "MOST_TRIPS_BEFORE", 5)
    trips = sequences(*["ABCD"] * 4, *["ABC"] * 3, "ABD", "DC")
    plain, prepared = (ta.anonymize(trips, k=2) for _ in range(2))
    steps = list(prepared._study.preparations())
    assert len(steps) > 2
    for step in steps:
        step()
    assert prepared._study.risk() == plain._study.risk() == prepared._study.risk()
    assert prepared.utility == plain.utility


def test_a_long_attack_is_not_begun_in_spare_time(monkeypatch):
    monkeypatch.setattr(assessment, "MOST_TRIPS_BEFORE", 5)
    trips = pd.DataFrame({"user_id": range(6), "cells": " ".join(map(str, range(400)))})
    attack = ta.anonymize(trips, k=2)._study._attack
    for step in attack.preparations():
        step()
    assert sorted(attack._before) == sorted(attack._after) == [1, 2]
