"""No single person shows in the cells or the records, however they move."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import trajanon as ta
from tests.support import MORNING, assert_same_release, eastward, read, track

TOWN = (-35, 42)


def daily(person, metres, days, **options):
    starts = (MORNING + pd.Timedelta(days=day) for day in range(days))
    return pd.concat(track(person, metres, start=start, **options) for start in starts)


def test_one_commuters_200_identical_trips_publish_nothing():
    commuter = daily("commuter", eastward(12), 200)
    # Others stroll along the way, so there are cells, but no one shares the route.
    strollers = [
        track(f"{at}-{n}", [(at, n), (at + 30, n)], trip="t")
        for at in range(0, 3_400, 300)
        for n in range(3)
    ]
    others = [track(f"other{n}", eastward(6, north=5_000 + n)) for n in range(3)]
    audit = ta.anonymize(read(commuter, *strollers, *others), k=3, max_radius=200).audit
    own = audit[audit.user_id == "commuter"]
    assert len(own) == 200
    assert own.original.str.count(" ").min() >= 5
    assert (own.published == "").all()


def test_no_setting_is_advised_where_only_more_people_would_help():
    others = [track(f"other{n}", eastward(12, north=n)) for n in range(1, 5)]
    trips = read(daily("commuter", eastward(12), 50), *others)
    with pytest.warns(ta.DataWarning, match="made most of the trips.*No setting changes that"):
        ta.anonymize(trips, k=5, grid=500)


@pytest.mark.parametrize("max_radius", [500, None])
@pytest.mark.parametrize("name", ["a loner", "zz loner"])
def test_a_lone_person_50_km_away_changes_no_cell_and_no_record(city, max_radius, name):
    random = np.random.default_rng(0)
    places = [random.uniform(-4_000, 4_000, (9, 2)) + np.array([-50_000, 0]) for _ in range(300)]
    loner = pd.concat(
        track(name, metres, np.arange(9) * 300, "1", TOWN, MORNING + pd.Timedelta(hours=2 * hour))
        for hour, metres in enumerate(places)
    )
    with_loner = ta.anonymize(
        read(city.astype({"trip_id": str}), loner), k=5, max_radius=max_radius
    )
    assert (with_loner.audit.user_id == name).sum() == 300
    assert_same_release(with_loner, ta.anonymize(read(city), k=5, max_radius=max_radius))


def test_200_stays_at_one_spot_pull_a_seed_no_more_than_one(city):
    errand = [(1_230, 770), (1_530, 770), *[(1_830, 770)] * 8, (1_830, 1_070)]
    town = city.drop(columns="trip_id")
    once, often = (
        ta.tessellate(
            read(town, daily("x", errand, days, centre=TOWN)), max_radius=500, min_people=5
        )
        for days in (1, 200)
    )
    rows, again = (pa.concat_tables(cells.seed_rows()) for cells in (once, often))
    assert "x" in rows["user_id"].to_pylist()
    assert rows == again
    pd.testing.assert_frame_equal(once.to_geodataframe(), often.to_geodataframe())


def test_a_label_that_one_person_used_is_not_in_the_release():
    data = pd.DataFrame({"user_id": ["a", "b", "c"], "cells": ["x y", "x y", "home y"]})
    assert ta.anonymize(data, k=2).release.labels.to_pylist() == ["x", "y"]


def test_a_loner_does_not_tip_the_origin_between_two_towns_of_one_size():
    # Each town lies astride a whole degree, with half of its people starting on either side.
    towns = [
        track(f"{lon}-{n}", [(x * (-1) ** n, n) for x in (-400, -390, 400)], centre=(lon, 50))
        for lon in (10, 12)
        for n in range(6)
    ]
    loner = track("loner", eastward(3, north=19_000), centre=(12, 50))
    assert_same_release(
        *(ta.anonymize(read(*towns, *more), k=3, max_radius=300) for more in ([], [loner]))
    )
