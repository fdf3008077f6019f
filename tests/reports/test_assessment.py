"""The confidential report in a real browser, held against the folder that it speaks of."""

import hashlib
import json
import re
import stat

import pytest

import trajanon as ta
from tests.reports.pages import rows_of
from tests.support import sequences
from trajanon.publication.assessment import risk as assessment


def test_the_sign_off_states_the_hashes_and_the_risk_of_the_folder(city_release, open_page):
    path = city_release / "private" / "assessment.html"
    page = open_page(path)
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert page.inner_text("body").startswith("CONFIDENTIAL")
    assert page.inner_text("#verdict").startswith("Passed")
    assert "trips from 2024-03-04 to 2024-03-10" in page.inner_text("#facts")
    assert dict(rows_of(page, "#hashes")) == {
        f"public/{file.name}": hashlib.sha256(file.read_bytes()).hexdigest()
        for file in (city_release / "public").iterdir()
    }
    trips = ta.attack_release(city_release)["by_trip"]
    for row, known in zip(rows_of(page, "#risk"), (1, 2, 4), strict=True):
        sides = trips[f"before_{known}"], trips[f"after_{known}"]
        assert row[1:] == [
            *(f"{(side == 1).mean():.1%}" for side in sides),
            *(f"{(side > 1 / 5).mean():.1%}" for side in sides),
            *(f"1 in {1 / side.max():.0f}" for side in sides),
        ]
    assert rows_of(page, "#linking")[4][2] == f"{trips.before_4.quantile(0.5, 'lower'):.3f}"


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
    ta.anonymize(
        trips, k=5, max_radius=700, allow_small_counts=True, time_slots=range(0, 24, 4),
        split_weekend=True, max_repeats=9, title="A long title " * 40, period="May " * 40,
    ).write(tmp_path / "out")  # fmt: skip
    page = open_page(tmp_path / "out/private/assessment.html")
    assert page.locator("#sign-off .warning").count() >= 2
    page.evaluate("document.querySelectorAll('section:not(#sign-off)').forEach(s => s.remove())")
    assert len(re.findall(rb"/Type /Page\b", page.pdf(prefer_css_page_size=True))) == 1


def test_it_says_whom_small_counts_expose(tmp_path, open_page):
    trips = sequences(*["ABCDEF"] * 3, "ABCxEF")
    ta.anonymize(trips, k=3, allow_small_counts=True).write(tmp_path / "out")
    page = open_page(tmp_path / "out/private/assessment.html")
    assert rows_of(page, "#risk")[-1] == ["a skipped cell", "25.0%", "25.0%", "1 in 1"]
    assert "singles out 1" in page.inner_text("#sign-off #skips")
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
