"""The promises, for every method with slots, groups, limits and each kind of cells."""

import json
from collections import Counter, defaultdict
from itertools import pairwise

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from hypothesis import given, settings, strategies as st

import trajanon as ta
from tests.naive.sequences import lies_in
from tests.products.strategies import small_cities
from tests.support import eastward, python, read, run, shared, track
from trajanon.core.parameters import METHOD

every_method = pytest.mark.parametrize("method", METHOD.choices)
STARTS = {
    "2024-05-17 06:59": "weekday 19:00-07:00",
    "2024-05-17 07:00": "weekday 07:00-19:00",
    "2024-05-18 12:00": "weekend 07:00-19:00",
}


@settings(max_examples=120)
@given(small_cities(), st.sampled_from(METHOD.choices), st.booleans(), st.data())
def test_crowd_and_truth_hold_in_every_slot(city, method, small_counts, data):
    most = data.draw(st.sampled_from([None, 1, 2]))
    rows = [
        (
            f"p{person}",
            " ".join(map(str, trip)),
            *data.draw(st.tuples(st.sampled_from(["a", "a", "b"]), st.sampled_from(list(STARTS)))),
        )
        for trip, person in zip(*city, strict=True)
    ]
    rows += [(person, "8 9", "a", "2024-05-17 07:00") for person in ("x", "y")]
    table = pd.DataFrame(rows, columns=["user_id", "cells", "mode", "left"])
    result = ta.anonymize(
        ta.read_sequences(table, by="mode", time_column="left"), k=2, method=method,
        time_slots=[7, 19], split_weekend=True, max_repeats=most, allow_small_counts=small_counts,
    )  # fmt: skip
    audit, owners = result.audit, defaultdict(list)
    assert Counter(zip(audit.user_id, audit.original, audit.slot, strict=True)) == Counter(
        (person, cells, f"{mode} {STARTS[left]}") for person, cells, mode, left in rows
    )
    for trip in audit[audit.published != ""].itertuples():
        pieces, original = (
            [piece.split() for piece in trip.published.split("|")],
            trip.original.split(),
        )
        assert all(
            lies_in(piece, original) and len(piece) >= min(len(original), 2) for piece in pieces
        )
        if len(pieces) > 1:
            assert Counter(m for p in pieces for m in pairwise(p)) <= Counter(pairwise(original))
        for piece in pieces:
            owners[trip.slot, " ".join(piece)].append(trip.user_id)
    for (slot, cells), own in owners.items():
        holders = [
            people for (other_slot, other), people in owners.items()
            if other_slot == slot and small_counts and lies_in(cells.split(), other.split())
        ]  # fmt: skip
        assert len(set(own).union(*holders)) >= 2
        assert max(Counter(own).values()) <= (most or len(own))
    public = result.release.trajectories.set_index(["slot", "cells"])["count"].to_dict()
    rounding = 1 if method in ("links", "ends") else 0
    assert public == pytest.approx({r: len(own) for r, own in owners.items()}, abs=rounding)
    assert public["a weekday 07:00-19:00", "8 9"] == 2


def districts(fixes, across=7):
    """Boxes over most of the fixes, in a projected CRS and in no order."""
    (west, east), (south, north) = (fixes[axis].quantile([0.01, 0.99]) for axis in ("lon", "lat"))
    xs, ys = np.linspace(west, east, across + 1), np.linspace(south, north, across + 1)
    boxes = [shapely.box(a, c, b, d) for a, b in pairwise(xs) for c, d in pairwise(ys)]
    codes = [f"{number:03d}" for number in range(len(boxes))]
    columns = {"nr": codes, "title": [f"Sé {code}" for code in codes]}
    zones = gpd.GeoDataFrame(columns, geometry=boxes, crs=4326).sample(frac=1, random_state=0)
    return zones.to_crs(zones.estimate_utm_crs())


@every_method
@pytest.mark.parametrize("cells", ["max_radius", "grid", "zones"])
def test_a_city_verifies_with_every_option(city, method, cells, tmp_path):
    fixes = city.assign(mode=np.where(city.trip_id // 100 % 3, "car", "bike"))
    chosen = {cells: 2000} if cells != "zones" else {"zones": districts(city), "zone_id": "nr"}
    result = ta.anonymize(
        fixes, k=3, method=method, by="mode", timezone="Atlantic/Azores", time_slots="6:30,15",
        split_weekend=True, max_repeats=2, unit="device", **chosen,
    )  # fmt: skip
    assert result.write(tmp_path / "out").unchecked == ()
    assert ta.verify(tmp_path / "out" / "public").passed
    assert {"bike weekday 06:30-15:00", "car weekday 15:00-06:30"} <= set(result.release.flows.slot)
    assert ta.attack_release(tmp_path / "out", knowledge=2)["passed"]
    assert b"mode" not in b"".join(
        p.read_bytes() for p in (tmp_path / "out/public").glob("*.[cjt]*")
    )


def test_zones_keep_their_codes_and_names_and_all_are_listed(city, city_trips):
    zones = districts(city)
    release = ta.anonymize(city_trips, k=5, zones=zones, zone_id="nr", zone_name="title").release
    joined = release.cells.merge(zones.to_crs(4326), left_on="code", right_on="nr")
    assert len(joined) == len(zones)
    assert (joined.name == joined.title).all()
    assert (
        shapely.hausdorff_distance(joined.geometry_x.values, joined.geometry_y.values).max() < 1e-4
    )
    assert (release.cells.visits == 0).any()


def test_under_ends_links_are_pairs_of_ends():
    trips = read(*(track(name, eastward(12, north=north)) for north, name in enumerate("ab")))
    boxes = shapely.box([10.21, 10.22, 10.23], 50, [10.22, 10.23, 10.3], 50.2)
    zones = gpd.GeoSeries(boxes, crs=4326).to_frame("geometry")
    result = ta.anonymize(trips, k=2, method="ends", zones=zones)
    assert result.links.to_numpy().tolist() == [["all", "outside", "2", 2, 2]]
    assert (result.utility["flow_error"], result.utility["moves_kept"]) == (0, None)


def test_a_grid_shows_no_square_of_one_person_and_does_not_move_for_them():
    crowd = [track(name, eastward(12, north=north)) for north, name in enumerate("abc")]
    loner = track("z", [(-7000, -9000), (-6000, -9000)])
    first, second = (
        ta.anonymize(read(*t), k=3, grid=1000).release for t in (crowd, [*crowd, loner])
    )
    pd.testing.assert_frame_equal(first.cells, second.cells)
    sides = first.cells.to_crs(first.cells.estimate_utm_crs()).area ** 0.5
    assert sides.tolist() == pytest.approx([1000] * len(sides), rel=0.002)


@pytest.mark.parametrize("method", ["kam-split", "ends"])
def test_squares_and_zones_verify_across_the_antimeridian(method, tmp_path):
    way = [(east - 2000, 0) for east, _ in eastward(14)]
    trips = read(
        *(track(n, way, np.arange(14) * (60 + s), centre=(180, -17.3)) for s, n in enumerate("ab"))
    )
    boxes = shapely.box([179.9, 179.99, -180], -17.4, [179.99, 180, -179.9], -17.2)
    for name, cells in (("grid", 700), ("zones", gpd.GeoDataFrame(geometry=boxes, crs=4326))):
        assert (
            ta.anonymize(trips, k=2, method=method, **{name: cells}).write(tmp_path / name).passed
        )


def test_what_the_user_states_is_published_as_stated(city_trips, tmp_path):
    stated = {
        "title": 'Small counts are allowed </script> Slot "all": about 7 trips',
        "source": "Câmara  Municipal\n" + "long-" * 40,
        "licence": "=CC BY 4.0",
        "period": "März 2024",
    }
    ta.anonymize(city_trips, k=5, max_radius=900, unit="vehicle", **stated).write(tmp_path / "out")
    manifest = json.loads((tmp_path / "out/public/release.json").read_bytes())
    readme = (tmp_path / "out/public/README.txt").read_text("utf-8")
    assert {key: manifest[key] for key in [*stated, "unit"]} == {**stated, "unit": "vehicle"}
    assert all(text in readme for text in [*stated.values(), "5 different vehicles"])
    assert "5 different vehicles" in run("verify", tmp_path / "out").stdout


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--time-slots", "7,10"], "the times are in UTC"),
        (["--split-weekend"], "--timezone Europe/Lisbon"),
        (["--time-slots", "7"], "two different hours"),
        (["--time-slots", "0,24"], "two different hours"),
        (["--time-slots", "7,25"], "from 0 to 24"),
        (["--time-slots", "7,9", "--time-column", "none"], "needs times"),
        (["--by", "mode"], "no such column"),
        (["--time-slots", "6.30,18"], "as in 6:30"),
        (["--by", "trip_id", "--trip-column", "none", "--grid", 900], "merge small groups"),
        (["--by", "lon"], "No column of longitudes"),
        (["--grid", 500, "--max-radius", 500], "Give one"),
        (["--zone-name", "title"], "needs --zones"),
        (["--unit", "vehicle", "--person-from", "trip"], "Leave out --unit"),
        (["--title", "a\x1b[2Jb"], "not text"),
        (["--max-repeats", 0], "at least 1"),
    ],
)
def test_bad_usage_gets_one_message_and_no_folder(city_file, tmp_path, flags, message):
    done = run("anonymize", city_file, "-o", tmp_path / "out", "-k", 5, *flags)
    assert (done.exit_code, message in done.stderr) == (2, True), done.stderr
    assert not list(tmp_path.iterdir())


@every_method
@pytest.mark.parametrize(
    ("name", "zone", "cells"),
    [("porto", "Europe/Lisbon", "zones"), ("san_francisco", "America/Los_Angeles", "grid")],
)
def test_real_taxis_pass_the_outside_check(name, zone, cells, method, tmp_path):
    path, checker = shared(f"data/gps/{name}.csv.gz"), shared("tools/check_release.py")
    chosen = {"grid": 1000} if cells == "grid" else {"zones": districts(pd.read_csv(path))}
    options = {"time_slots": [7, 10, 16, 20], "timezone": zone, "max_repeats": 3, **chosen}
    ta.anonymize(path, k=8, method=method, **options).write(tmp_path / "out", reports=False)
    done = python("-B", checker, tmp_path / "out", "-k", 8, "--public-cells")
    assert done.returncode == 0, done.stdout + done.stderr
