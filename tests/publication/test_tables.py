"""The tables of a publication: against their definition, the truth, and an attack."""

import json
from collections import Counter, defaultdict
from itertools import pairwise
from statistics import median

import numpy as np
import pandas as pd
import pytest
import shapely
from scipy.optimize import linprog
from scipy.spatial import KDTree

import trajanon as ta
from tests.io.trip_tables import DOCKS, RIDES, zones_around
from tests.naive import publication as naive
from tests.support import MORNING, eastward, python, read, run, sequences, shared, track
from trajanon.synthetic import city as synthetic

pytestmark = pytest.mark.filterwarnings("ignore::trajanon.DataWarning")


@pytest.mark.parametrize(("k", "options"), [(2, {"grid": 1_500}), (6, {"split_weekend": True})])
def test_every_row_is_as_defined(city, k, options):
    result = ta.publish(city, k=k, timezone="UTC", tables="links,places,od", **options)
    due, base = naive.rows_of(result.audit, k), min(k, 5)
    shown = {}
    for name in ("links", "places", "od"):
        for row in getattr(result.release, name).drop(columns="geometry").to_dict("records"):
            shown[name, *map(str, list(row.values())[:3])] = row
    assert shown.keys() == due.keys()
    for key, row in due.items():
        assert shown[key]["count"] % base == 0
        assert abs(shown[key]["count"] - row.pop("count")) < base
        for name, value in row.items():
            step = 0.1 if name == "km" else 1
            assert shown[key][name] == pytest.approx(value, abs=0.501 * step, nan_ok=True)
    assert (result.audit["from_area"] != "").mean() >= 0.95


def test_speeds_and_travel_times_are_near_the_truth(monkeypatch):
    result = ta.publish(ta.synthetic_city(people=500), k=50, max_radius=700, tables="links,od")
    # The same week without noise, and five times as slow, so that it has a fix every 3 seconds.
    roads = synthetic.build_roads()
    monkeypatch.setattr(synthetic, "build_roads", lambda: roads._replace(seconds=5 * roads.seconds))
    for name in ("_GPS_NOISE", "_JUMP_RATE", "_DOORSTEP"):
        monkeypatch.setattr(synthetic, name, 0)
    truth, release = ta.synthetic_city(people=500), result.release
    plane, seeds = release.cell_map.plane(), release.cell_map.seeds_in_metres()
    xy = plane.to_metres(truth["lon"].to_numpy().copy(), truth["lat"].to_numpy().copy())
    cell, seconds = KDTree(seeds).query(xy)[1], truth["timestamp"].astype("int64").to_numpy() / 5
    audit = result.audit.set_index(result.audit["trip_id"].astype(int))
    true = defaultdict(lambda: defaultdict(list))
    for trip, at in truth.groupby("trip_id").indices.items():
        for move, speed in naive.speeds_of(xy[at], seconds[at], cell[at]):
            true[move][trip // 100].append(speed)
        if trip in audit.index:
            pair = audit.at[trip, "from_area"], audit.at[trip, "to_area"]
            true[pair][trip // 100].append(np.ptp(seconds[at]) / 60)
    counted = Counter(move for way in audit["original"] for move in pairwise(map(int, way.split())))
    for table, figure in ((release.links, "speed_kmh"), (release.od, "minutes")):
        keys, astray = list(map(tuple, table.iloc[:, 1:3].to_numpy().tolist())), 0
        for key, shown in zip(keys, table[figure], strict=True):
            due = median(map(median, true[key].values()))
            if abs(shown - due) > 0.1 * due:
                # Where a road passes the corner of three cells, noise gives a link other trips.
                assert counted[key] > 1.5 * sum(map(len, true[key].values()))
                astray += 1
        assert len(keys) > 40
        assert astray < 0.03 * len(keys)


def test_one_fast_driver_with_100_trips_moves_no_speed():
    others = [track(f"p{n}", eastward(12, north=100 + n)) for n in range(8)]
    days = (MORNING + pd.Timedelta(days=day) for day in range(100))
    fast = [track("fast", eastward(12, north=99), np.arange(12) * 10, start=day) for day in days]
    without, with_fast = (
        ta.publish(read(*others, *more), k=5, grid=500, tables="links").release.links
        for more in ([], fast)
    )
    assert set(without["speed_kmh"]) == set(with_fast["speed_kmh"]) == {18}
    assert with_fast["count"].max() <= 10


def test_a_tracker_that_catches_up_after_a_tunnel_gives_no_link_a_speed():
    way = np.array(eastward(30, north=100))
    way[10:16] = way[9]
    trips = read(*(track(f"p{n}", np.add(way, n), np.arange(30) * 20) for n in range(6)))
    speeds = ta.publish(trips, k=5, grid=200, tables="links").release.links["speed_kmh"]
    assert (speeds.max(), speeds.isna().any()) == (54, True)


def test_a_figure_needs_k_people_who_give_it():
    rides = RIDES.assign(end_time=RIDES["end_time"].where(RIDES["rider"].isin(["p1", "p2"])))
    od = ta.publish(rides.drop(columns=["seconds", "minutes"]), k=3).release.od
    assert len(od) > 5
    assert od[["minutes", "km"]].isna().all(axis=None)


def pinned_counts(release):
    """The withheld links and places that the sums over all tables fix to one value above zero."""
    routes, links, places = release["routes"], release["links"], release["places"]
    cells = sorted({*"ABCDEFH"})
    unknowns = [(a, b) for a in cells for b in cells if a != b and {a, b} in TOUCHING]
    unknowns += [(cell, kind) for cell in cells for kind in ("start", "end")]
    shown, slack = {**links, **places}, release["slack"]
    least = defaultdict(int)
    for route, count in routes.items():
        for move in pairwise(route):
            least[move] += count
    bounds = [
        (max(shown[u] - slack, least[u], K), shown[u] + slack) if u in shown else (0, K - 1)
        for u in unknowns
    ]
    # What arrives in a cell or starts there, leaves it or ends there.
    sums = [
        [(b == c or (a, b) == (c, "start")) - (a == c and b != "start") for a, b in unknowns]
        for c in cells
    ]
    pinned = []
    for at, unknown in enumerate(unknowns):
        goal = np.eye(len(unknowns))[at]
        low, high = (
            s * linprog(s * goal, A_eq=sums, b_eq=[0] * len(cells), bounds=bounds).fun
            for s in (1, -1)
        )
        if unknown not in shown and low > 0.01 and np.ceil(low - 1e-6) == np.floor(high + 1e-6):
            pinned.append(unknown)
    return pinned


K = 5
TOUCHING = [set(pair) for pair in ("AB", "BC", "CD", "DE", "CF", "EH")]


def attacked(extra, slack):
    """A road ABCDE. Four people turn off to the farm F, and each person makes one trip."""
    trips = ["ABCDE"] * (17 + extra) + ["EDCBA"] * 11 + ["ABC"] * 6 + ["CDE"] * 7 + ["CBA"] * 8
    trips += ["ABCF"] * 4 + ["EDC"] * (9 + extra // 2)
    release = ta.publish(sequences(*trips), k=K).release
    return pinned_counts(
        {
            "routes": {tuple(r.cells.split()): r[-1] for r in release.trajectories.itertuples()},
            "links": {(r[2], r[3]): r[4] for r in release.links.itertuples()},
            "places": {(r[2], r[3]): r[4] for r in release.places.itertuples()},
            "slack": slack,
        }
    )


@pytest.mark.parametrize("extra", range(8))
def test_sums_over_all_tables_pin_no_withheld_count_unless_rounding_is_off(extra, monkeypatch):
    assert attacked(extra, slack=4) == []
    monkeypatch.setattr("trajanon.products.tabulating.rounded", lambda counts, *_: counts)
    monkeypatch.setattr("trajanon.publication.result._refuse", lambda _: None)
    assert ("C", "F") in attacked(extra, slack=0)


def test_rows_of_the_same_trips_are_rounded_alike():
    for people in range(6, 15):
        release = ta.publish(sequences(*["ABCDEFGH"] * people), k=5).release
        assert len({*release.links["count"], *release.places["count"]}) == 1


def test_a_thin_bin_joins_its_neighbour_whether_it_is_empty_or_not():
    def bins(*hours):
        starts = [MORNING.normalize() + pd.Timedelta(hours=h, minutes=5) for h in hours]
        fixes = [track(f"p{n}", eastward(4, north=n), start=at) for n, at in enumerate(starts)]
        table = ta.publish(read(*fixes, timezone="UTC"), k=3, grid=500).release.profiles
        assert table["to"].isna().sum() == 2
        return table.loc[table["measure"] == "hour", ["from", "to"]].to_numpy().tolist()

    assert bins(7, 7, 7, 8, 8, 8, 17, 17, 17) == [[0, 8], [8, 9], [9, 24]]
    assert bins(3, 7, 7, 7, 8, 8, 8, 17, 17, 17, 23) == [[0, 8], [8, 9], [9, 24]]


def test_what_the_input_does_not_allow_is_named_or_refused(city):
    with pytest.warns(ta.DataWarning, match="no table of links, as only the two ends"):
        result = ta.publish(RIDES.assign(distance_km=2.34), k=3)
    assert (result.release.table_names, result.release.method) == (
        ["places", "od", "profiles"],
        None,
    )
    assert set(result.release.od["km"]) == {2.3}
    for lacking in ("links", "trajectories"):
        with pytest.raises(ta.InputError, match="only places, od, profiles"):
            getattr(result.release, lacking)
    with pytest.raises(ta.InputError, match="Take it out of `tables`"):
        ta.publish(RIDES, k=3, tables="links,od")
    with pytest.raises(ta.InputError, match="makes none"):
        ta.publish(RIDES, k=3, method="ends")
    with pytest.raises(ta.InputError, match="`k` has no default"):
        ta.publish(RIDES)
    with pytest.warns(ta.DataWarning, match="no hours and weekdays"):
        profiles = ta.publish(city, k=5, grid=2_000, tables="profiles").release.profiles
    assert set(profiles["measure"]) == {"km", "minutes"}


def test_zones_are_joined_by_their_parents_and_names_stay_text(tmp_path):
    zones = zones_around(DOCKS).assign(
        title="=1+1", town=["<b>West", "<b>West", "East", "East", None]
    )
    options = {"zones": zones, "zone_name": "title", "zone_parent": "town"}
    result = ta.publish(RIDES, k=12, **options)
    assert result.write(tmp_path / "out").passed
    areas = result.release.areas.set_index("area")
    assert sorted(areas["name"][areas["parent"][:5]]) == [
        "<b>West",
        "<b>West",
        "East",
        "East",
        "The whole area",
    ]
    assert "'=1+1" in (tmp_path / "out/public/areas.csv").read_text()
    assert "<b>West" not in (tmp_path / "out/public/atlas.html").read_text()
    again = ta.publish(RIDES, k=12, cells_from=tmp_path / "out/public").release
    assert again.areas["name"].tolist() == areas["name"].tolist()


def test_a_grid_lists_no_square_for_one_persons_sake(city):
    loner = track("loner", eastward(9, north=40_000), trip=0, centre=(-35, 42))
    cells = [
        ta.publish(pd.concat(parts), k=5, grid=1_000, tables="od").release.cells["cell_id"].tolist()
        for parts in ([city], [city, loner])
    ]
    assert cells[0] == cells[1]


def test_the_data_package_describes_every_table(tmp_path):
    ta.publish(RIDES, k=3, title="Bikes").write(tmp_path / "out", reports=False)
    public = tmp_path / "out/public"
    package = json.loads((public / "datapackage.json").read_text())
    described = {
        r["path"]: [f["name"] for f in r["schema"]["fields"]] for r in package["resources"]
    }
    assert described == {f.name: list(pd.read_csv(f).columns) for f in public.glob("*.csv")}


def test_areas_are_whole_districts(city_trips):
    areas = ta.publish(city_trips, k=5, max_radius=700, tables="places").release.areas.dropna()
    parts = shapely.get_parts(areas.geometry.to_numpy())
    assert len(parts) <= 1.02 * len(areas)
    holes = [shapely.Polygon(ring).area for part in parts for ring in part.interiors]
    assert all(hole > 1e-9 for hole in holes)


def test_a_real_city_passes_the_outside_check_with_little_blur(tmp_path):
    fixes, tool = shared("data/gps/porto.csv.gz"), shared("tools/check_release.py")
    flags = ("-k", 16, "--max-radius", 500, "--timezone", "Europe/Lisbon", "--no-reports", "--json")
    od = json.loads(run("publish", fixes, "-o", tmp_path / "out", *flags).stdout)["tables"]["od"]
    assert (od["kept"] >= 0.95, od["blur"] <= 0.95 * 537) == (True, True)
    found = json.loads(python("-B", tool, tmp_path / "out", "-k", 16, "--points", fixes).stdout)
    assert found["faults"] == []


def test_dates_alone_give_no_minutes_and_one_person_decides_no_measure():
    days = RIDES["start_time"].dt.floor("D")
    rides = RIDES.drop(columns="minutes").assign(start_time=days, end_time=days, distance_km=np.nan)
    rides.loc[::9, "end_time"] += pd.Timedelta(days=1)
    rides.loc[0, ["start_time", "distance_km"]] = RIDES.loc[0, "start_time"], 2.0
    result = ta.publish(rides, k=3)
    assert result.summary["facts"]["measures"] == ["weekday"]
    assert (len(result.release.od) > 0, result.release.od["minutes"].count()) == (True, 0)
