import json

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st

import trajanon as ta
from tests.io.trip_tables import DOCKS, RIDES
from tests.support import MORNING, run, track
from trajanon import noise

# At this epsilon, the chance of any noise at all is under e^-1000.
EXACT = {"epsilon": 1e6, "zone_id": "code"}
ACROSS = [(500, 0), (1_500, 0), (2_500, 0)]


@st.composite
def crowds(draw):
    """Raw fixes with jumps, gaps, stays, lone fixes, missing times and copied tracks."""
    random, tracks = np.random.default_rng(draw(st.integers(0, 10**6))), []
    for person in range(draw(st.integers(2, 5))):
        count = int(random.choice([1, 2, 15, 40]))
        metres = np.cumsum(random.normal(0, 450, (count, 2)) * [1, 0.3], axis=0) + np.array(
            [2_000, 0]
        )
        metres[random.random(count) < 0.05] += 90_000
        seconds = np.cumsum(random.choice([0, 60, 60, 60, 60, 3_000, 30_000], count))
        trips = random.choice([np.arange(count), np.arange(count) // 7]) + 100 * person
        fixes = track(f"p{person}", metres.tolist(), seconds, trips)
        fixes.loc[random.random(count) < random.choice([0, 0, 0.1, 1]), "timestamp"] = pd.NaT
        is_copy = tracks and random.random() < 0.3
        tracks.append(tracks[-1].assign(user_id=f"p{person}") if is_copy else fixes)
    return pd.concat(tracks, ignore_index=True)


@settings(max_examples=60)
@given(
    fixes=crowds(),
    kind=st.sampled_from([noise.flows, noise.od, noise.visits]),
    most=st.sampled_from([1, 3, 50]),
    slots=st.sampled_from([None, "6,12,18"]),
    is_grid=st.booleans(),
)
def test_one_person_changes_the_counts_by_their_own_and_no_more(
    fixes, kind, most, slots, is_grid, zones, ledger
):
    cells = {"grid": 1_500, "bounds": "10.19,50.08,10.27,50.12"} if is_grid else {"zones": zones}

    def counts(rows):
        # Somebody far away keeps the table from being refused as one row a person.
        rows = pd.concat([rows, track("far", [(9e4, 0), (9e4, 99)], trip=[998, 999])])
        trips = ta.read_trips(rows, timezone="Europe/Berlin", independent=True)
        options = {"max_per_person": most, "time_slots": slots, "ledger": ledger, **cells}
        return kind(trips, epsilon=1e6, **options).table["count"]

    everyone = counts(fixes)
    for _, own in fixes.groupby("user_id"):
        change = everyone - counts(fixes.drop(own.index))
        assert change.abs().sum() <= most
        assert change.equals(counts(own))


def test_what_is_counted(zones, ledger):
    fixes = pd.concat([track("a", ACROSS), track("b", ACROSS[::-1]), track("c", ACROSS[:2])])

    def counts(kind):
        table = kind(fixes, zones=zones, max_per_person=9, ledger=ledger, **EXACT).table
        assert set(table["slot"]) == {"all"}
        return dict(zip(table.filter(like="cell").sum(axis=1), table["count"], strict=True))

    assert counts(noise.flows) == {"AB": 2, "BA": 1, "BC": 1, "CB": 1, "CD": 0, "DC": 0}
    assert counts(noise.visits) == {"A": 3, "B": 3, "C": 2, "D": 0}
    pairs = counts(noise.od)
    assert (len(pairs), sorted(pair for pair in pairs if pairs[pair])) == (25, ["AB", "AC", "CA"])


def test_the_cut_favours_no_hour_and_ignores_the_order_of_rows(zones, ledger):
    days = [MORNING + pd.Timedelta(hours=hour, minutes=1) for hour in (0, 9, 24, 33)]
    fixes = pd.concat(
        track(f"p{person}", ACROSS[:: 1 - 2 * (at % 2)], start=start + pd.Timedelta(seconds=person))
        for person in range(150)
        for at, start in enumerate(days)
    )
    options = {"zones": zones, "max_per_person": 2, "ledger": ledger, **EXACT}
    result, shuffled = (
        noise.od(rows, **options) for rows in (fixes, fixes.sample(frac=1, random_state=0))
    )
    there, back = result.table["count"][result.table["count"] > 0]
    assert (there + back, result.private["people_cut"]) == (300, 150)
    assert 120 < there < 180
    assert result.table.equals(shuffled.table)


def test_slots_follow_the_time_zone_that_is_given(zones, ledger):
    fixes = pd.concat([track("a", ACROSS), track("b", ACROSS[::-1])])
    options = {"epsilon": 1e6, "max_per_person": 9, "zones": zones, "ledger": ledger}

    def counts(data, timezone):
        return noise.flows(data, time_slots=[0, 12], timezone=timezone, **options).table["count"]

    trips = ta.read_trips(fixes, timezone="Etc/GMT-12", independent=True)
    assert counts(fixes, "Etc/GMT-12").equals(counts(trips, None))
    assert not counts(fixes, "UTC").equals(counts(trips, None))
    with pytest.raises(ta.InputError, match="read already"):
        counts(trips, "UTC")


def test_every_key_gets_noise_and_the_margins_cover(ledger):
    cells = {"grid": 250, "bounds": (10.3, 50, 10.4, 50.1), "split_weekend": True}
    trips = ta.read_trips(track("a", ACROSS), timezone="UTC", independent=True)
    with pytest.warns(ta.DataWarning, match="only noise"):
        result = noise.flows(trips, epsilon=0.5, max_per_person=10, ledger=ledger, **cells)
    assert set(result.table["slot"]) == {"weekday", "weekend"}
    assert len(result.table) > 20_000
    # Six standard errors.
    assert (result.table["count"].abs() <= result.about["margin"]).mean() == pytest.approx(
        0.951, abs=0.009
    )


def test_what_could_leak_is_refused_and_costs_nothing(
    city, city_trips, city_release, zones, ledger
):
    fitted = ta.tessellate(city_trips, min_people=5)
    for source, cells, message in (
        (city, {"zones": fitted}, "fitted to the data"),
        (city, {"zones": fitted.to_geodataframe()}, "fitted to the data"),
        (city, {"zones": city_release / "public/release.gpkg"}, "fitted to the data"),
        (city, {"grid": 500}, "needs `bounds`"),
        (city, {"grid": 500, "bounds": "3,2,1,0"}, "west, south"),
        (city, {}, "public cells"),
        (city_trips, {"zones": zones}, "independent=True"),
        (
            track("a", ACROSS).assign(timestamp=[1.7e9, 1.8e9, 1.9e9]),
            {"zones": zones},
            "`time_format`",
        ),
    ):
        with pytest.raises(ta.InputError, match=message):
            noise.flows(source, epsilon=1, max_per_person=5, ledger=ledger, **cells)
    assert noise.read_ledger(ledger).spent == 0
    with pytest.raises(ta.InputError, match="without `independent"):
        ta.anonymize(ta.read_trips(city, independent=True), k=5)


def test_the_command_writes_nothing_exact(city_file, ledger, tmp_path):
    grid = ("--grid", 3_000, "--bounds", "-35.12,41.9,-34.88,42.1", "--ledger", ledger)
    command = ("dp", "flows", city_file, *grid, "--epsilon", 2, "--max-per-person", 20)
    done = run(*command, "-o", tmp_path / "a/flows.csv")
    assert "PRIVATE" in done.stdout
    run(*command, "-o", tmp_path / "b/flows.csv")
    first, second = (pd.read_csv(tmp_path / name / "flows.csv") for name in "ab")
    assert list(first) == ["slot", "from_cell", "to_cell", "count"]
    assert (first["count"] != second["count"]).mean() > 0.9
    assert set(gpd.read_file(tmp_path / "a/flows.cells.geojson")["cell"]) == set(first["to_cell"])

    pd.read_csv(city_file)[:500].to_csv(tmp_path / "few.csv", index=False)
    run("dp", "flows", tmp_path / "few.csv", *command[3:], "-o", tmp_path / "c/flows.csv")
    assert len({(tmp_path / name / "flows.about.json").read_text() for name in "abc"}) == 1
    assert run(*command, "-o", tmp_path / "a/flows.csv").exit_code == 2
    assert "fitted" in run(*command, "-o", tmp_path / "d.csv", "--max-radius", 500).stderr
    assert json.loads(run("dp", "ledger", "show", ledger, "--json").stdout)["spent"] == 6


def test_trips_can_be_the_unit_and_stations_the_cells(ledger):
    rides = ta.Input(RIDES.drop(columns="rider"), person_from="trip", stations=DOCKS)
    with pytest.warns(ta.DataWarning, match="Trips are protected, not people"):
        result = noise.od(rides, epsilon=1e6, ledger=ledger)
    counts = result.table.set_index(["from_cell", "to_cell"])["count"]
    assert (
        counts[counts != 0].to_dict()
        == RIDES.value_counts(["start_station_id", "end_station_id"]).to_dict()
    )
    assert (result.about["unit"], result.about["max_per_person"]) == ("trip", 1)
    assert noise.read_ledger(ledger).charges[0]["unit"] == "trip"


def test_only_stated_groups_are_counted(zones, ledger):
    modes = {"a": "bus", "b": "bus", "c": "private jet"}
    fixes = pd.concat(track(person, ACROSS).assign(mode=mode) for person, mode in modes.items())
    options = {"zones": zones, "max_per_person": 1, "ledger": ledger, **EXACT}
    table = noise.od(
        fixes, by="mode", groups="bus,tram", split_weekend=True, timezone="UTC", **options
    ).table
    sums = table.groupby("slot")["count"].sum().to_dict()
    assert sums == {"bus weekday": 2, "bus weekend": 0, "tram weekday": 0, "tram weekend": 0}
    with pytest.raises(ta.InputError, match="`by` and `groups` go together"):
        noise.od(fixes, by="mode", **options)


def test_a_dry_run_shows_the_noise_of_the_real_one_and_spends_nothing(zones, ledger, tmp_path):
    zones.to_file(tmp_path / "zones.gpkg")
    flags = ("--zones", tmp_path / "zones.gpkg", "--epsilon", 1, "--max-per-person", 4, "--json")
    flags += ("--ledger", ledger, "-o", tmp_path / "od.csv", "--no-reports")
    planned = json.loads(run("dp", "od", tmp_path / "in.csv", *flags, "--dry-run").stdout)
    assert (noise.read_ledger(ledger).spent, (tmp_path / "od.csv").exists()) == (0, False)
    track("a", ACROSS).to_csv(tmp_path / "in.csv", index=False)
    real = json.loads(run("dp", "od", tmp_path / "in.csv", *flags).stdout)
    assert [planned[key] for key in ("margin", "threshold")] == [real["margin"], real["threshold"]]
    assert planned["counts"] == len(pd.read_csv(tmp_path / "od.csv"))
