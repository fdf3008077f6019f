"""Month after month: the recipe, the cells of an earlier release, and the comparison."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest

import trajanon as ta
from tests.io.trip_tables import RIDES
from tests.support import contents, run, sequences

pytestmark = pytest.mark.filterwarnings("ignore::trajanon.DataWarning")
QUICK = ("--no-reports",)


def succeed(*arguments):
    done = run(*arguments)
    assert done.exit_code == 0, done.stderr
    return done


@pytest.fixture(scope="module")
def june_fixes():
    return ta.synthetic_city(people=150, seed=2)


@pytest.fixture(scope="module")
def may(city_file, tmp_path_factory):
    folder = tmp_path_factory.mktemp("months") / "may"
    flags = ("-k", 5, "--timezone", "UTC", "--time-slots", "6:30,15", "--max-speed", 150)
    succeed("publish", city_file, "-o", folder, *flags, "--min-stay", 30, "--period", "May", *QUICK)
    return folder


def test_a_recipe_gives_the_same_bytes(may, city_file, tmp_path):
    succeed(
        "publish",
        city_file,
        "-o",
        tmp_path / "again",
        "--recipe",
        may / "private/recipe.toml",
        *QUICK,
    )
    assert contents(tmp_path / "again") == contents(may)


def test_a_flag_overrides_the_recipe_even_with_its_default(may, city_file, tmp_path):
    flags = ("--recipe", may, "--min-stay", 20, "--grid", 2_000, "--tables", "places", "--json")
    found = json.loads(succeed("publish", city_file, "-o", tmp_path / "out", *flags, *QUICK).stdout)
    due = {
        "k": 5,
        "min_stay": 20,
        "max_speed": 150,
        "grid": 2_000,
        "time_slots": ["06:30", "15:00"],
    }
    assert due.items() <= found["parameters"].items()


def test_saved_parameters_replay_a_run(city):
    first = ta.anonymize(city, k=5, grid=2_000, time_slots=[6.5, 15], timezone="UTC", max_speed=99)
    again = ta.anonymize(city, **json.loads(json.dumps(first.summary["parameters"])))
    pd.testing.assert_frame_equal(first.audit, again.audit)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("k = 5\nmax_raduis = 5", 'key "max_raduis", which is no setting. Is it "max_radius"'),
        ("k = 1", 'wrong "k". It is 1, but it must be'),
        ('k = 5\ntables = ["flows"]', 'wrong "tables"'),
        ("k = 5\nzones = 3", 'wrong "zones"'),
        ('k = 5\nzones = ""', "`zones` was a table in memory"),
        ("k: 5", "is not TOML"),
        ("grid = 500", "`k` has no default"),
    ],
)
def test_a_wrong_recipe_is_refused_by_its_key(text, message, tmp_path):
    (tmp_path / "recipe.toml").write_text(text)
    with pytest.raises(ta.InputError, match=message):
        ta.publish(RIDES, recipe=tmp_path / "recipe.toml")


def test_a_recipe_keeps_the_order_of_dates_and_refuses_last_months_name(tmp_path):
    def saved(name, days):
        start = (RIDES["start_time"] + pd.Timedelta(days=days)).dt.strftime("%d/%m/%Y %H:%M")
        RIDES.drop(columns="end_time").assign(start_time=start).to_csv(tmp_path / name, index=False)
        return tmp_path / name

    ta.publish(saved("may.csv", 0), k=3, period="May").write(tmp_path / "may", reports=False)
    with pytest.raises(ta.InputError, match="Give the new `period`"):
        ta.publish(saved("june.csv", 21), recipe=tmp_path / "may")
    june = ta.publish(tmp_path / "june.csv", recipe=tmp_path / "may", period="June")
    assert june.audit["start"].str.startswith("2024-06-03").all()


def test_a_recipe_pins_a_grid_near_a_half_degree(tmp_path):
    west, east = (
        RIDES.assign(start_lon=RIDES.start_lon + by, end_lon=RIDES.end_lon + by)
        for by in (0.15, 0.45)
    )
    ta.publish(west, k=3, grid=500).write(tmp_path / "west", reports=False)
    origins = [
        ta.publish(east, **options).release.cell_map.plane().lon
        for options in ({"recipe": tmp_path / "west"}, {"k": 3, "grid": 500})
    ]
    assert origins == [10, 11]


def test_the_next_month_has_the_same_cells_and_can_be_compared(may, june_fixes, tmp_path):
    june_fixes.to_csv(tmp_path / "june.csv", index=False)
    june, public = tmp_path / "june", shutil.copytree(may / "public", tmp_path / "public")
    flags = ("--recipe", may / "private/recipe.toml", "--period", "June", *QUICK)
    succeed("publish", tmp_path / "june.csv", "-o", june, "--cells-from", public, *flags)
    assert (june / "public/areas.csv").read_bytes() == (public / "areas.csv").read_bytes()
    assert not (june / "private/seeds.csv").exists()
    succeed("compare", public, june, "-o", tmp_path / "change")
    change = pd.read_csv(tmp_path / "change/change.csv", dtype={"clear": str})
    assert ",".join(change.columns) == "table,slot,from,to,before,after,change,clear"
    assert set(change["table"]) == {"links", "places", "od", "profiles"}
    unknown = change[change["before"].isna() | change["after"].isna()]
    assert (len(unknown) > 0, unknown["change"].count(), set(unknown["clear"])) == (
        True,
        0,
        {"false"},
    )
    assert (change["clear"] == "true").mean() < 0.02
    assert "Before is" in (tmp_path / "change/atlas.html").read_text()
    assert "no part of a comparison" in run("compare", may, june, "-o", june, "--overwrite").stderr

    succeed("publish", tmp_path / "june.csv", "-o", tmp_path / "own", *flags, "--tables", "links")
    assert "different cells" in run("compare", may, tmp_path / "own", "-o", tmp_path / "no").stderr


@pytest.mark.parametrize("options", [{}, {"grid": 300}])
def test_stations_and_squares_are_taken_over_too(options, tmp_path):
    early = RIDES[(RIDES["start_station_id"] != "15") & (RIDES["end_station_id"] != "15")]
    first = ta.publish(early, k=3, **options)
    first.write(tmp_path / "may", reports=False)
    later = ta.publish(RIDES, k=3, cells_from=tmp_path / "may/public")
    assert later.write(tmp_path / "june", reports=False).passed
    assert later.release.cells.geom_equals_exact(first.release.cells, 1e-9).all()
    assert "outside" in set(later.release.places["cell"])
    assert "od" in set(ta.compare(tmp_path / "may", tmp_path / "june").table["table"])
    with pytest.raises(ta.InputError, match="give different cells"):
        ta.publish(RIDES, k=3, cells_from=tmp_path / "may", max_radius=700)


@pytest.mark.parametrize("halved", ["trip_id", "user_id"])
def test_chance_is_seldom_clear_and_half_the_traffic_is(halved, tmp_path):
    city, random = ta.synthetic_city(people=2_400), np.random.default_rng(7)
    draw = {
        name: random.random(len(city))[pd.factorize(city[name])[0]]
        for name in city.filter(like="_id")
    }
    is_early = draw[halved] < 0.5
    fewer = ~is_early & (random.random(len(city))[pd.factorize(city["trip_id"])[0]] < 0.5)
    options = {"k": 16, "tables": "links"}
    ta.publish(city[is_early], max_radius=700, **options).write(tmp_path / "a", reports=False)
    clear = []
    for name, rows in (("b", ~is_early), ("c", fewer)):
        ta.publish(city[rows], cells_from=tmp_path / "a", **options).write(
            tmp_path / name, reports=False
        )
        clear.append(
            ta.compare(tmp_path / "a", tmp_path / name).table.nlargest(100, "before")["clear"].sum()
        )
    assert clear[0] <= 5
    assert clear[1] >= 90


def test_a_change_in_a_part_of_the_city_is_clear_and_shows_between_districts(tmp_path):
    city = ta.synthetic_city(people=1_200)
    trips = city.drop_duplicates("trip_id")
    west = trips["trip_id"][trips["lon"] < trips["lon"].median()]
    options = {"k": 8, "tables": "links,places,od"}
    ta.publish(city, max_radius=900, **options).write(tmp_path / "a", reports=False)
    later = city[~city["trip_id"].isin(west.sample(frac=0.75, random_state=0))]
    ta.publish(later, cells_from=tmp_path / "a/public", **options).write(
        tmp_path / "b", reports=False
    )
    change = ta.compare(tmp_path / "a", tmp_path / "b")
    links = change.table.query("table == 'links' and before >= 200").dropna()
    assert links.query("after < 0.4 * before")["clear"].mean() > 0.9
    assert not links.query("after > 0.9 * before")["clear"].any()
    known = change.districts.dropna()
    assert known["before"].sum() > 0.7 * len(trips)
    assert known["clear"].sum() >= 3
    assert (known.query("clear")["change"] < 0).all()


def test_another_clock_is_published_and_noticed(city, tmp_path):
    for name, zone in (("a", "UTC"), ("b", "Asia/Tokyo")):
        result = ta.publish(city[:9_000], k=3, grid=4_000, tables="profiles", timezone=zone)
        result.write(tmp_path / name, reports=False)
    assert "Asia/Tokyo" in (tmp_path / "b/public/README.txt").read_text()
    with pytest.warns(ta.DataWarning, match="differ in `timezone`"):
        ta.compare(tmp_path / "a", tmp_path / "b")


def test_what_the_recipe_sets_is_named_in_an_error(tmp_path):
    dated = ta.Input(RIDES, from_date="2024-05-01", to_date="2024-05-31")
    ta.publish(dated, k=3).write(tmp_path / "may", reports=False)
    june = RIDES.assign(**{c: RIDES[c] + pd.Timedelta(days=31) for c in ("start_time", "end_time")})
    with pytest.raises(ta.InputError, match=r"The recipe sets .*`from_date` and `to_date`"):
        ta.publish(june, recipe=tmp_path / "may")
    assert len(ta.publish(ta.Input(june, from_date="2024-06-01"), recipe=tmp_path / "may").audit)
    (tmp_path / "moved.toml").write_text('k = 3\ncells_from = "april"')
    with pytest.raises(ta.InputError, match=r"recipe's `cells_from` is .*april, which is gone"):
        ta.publish(june, recipe=tmp_path / "moved.toml")


def test_a_row_of_areas_is_not_clear_for_giving_its_trips_to_finer_rows(tmp_path):
    rides = pd.concat([RIDES] * 12, ignore_index=True).drop(columns=["trip_id", "end_time"])
    rides["rider"] = [f"p{n}" for n in range(len(rides))]
    for name, k in (("coarse", 400), ("fine", 110)):
        ta.publish(rides, k=k, grid=500, tables="od").write(tmp_path / name, reports=False)
    assert not ta.compare(tmp_path / "coarse", tmp_path / "fine").table["clear"].any()


def test_routes_are_not_compared(tmp_path):
    ta.anonymize(sequences(*["ABC"] * 4), k=3).write(tmp_path / "a", reports=False)
    with pytest.raises(ta.InputError, match="no table in common"):
        ta.compare(tmp_path / "a", tmp_path / "a")


@pytest.fixture(scope="module")
def earlier_links(city, tmp_path_factory):
    folder = tmp_path_factory.mktemp("earlier") / "may"
    ta.publish(city, k=5, tables="links").write(folder, reports=False)
    return {"k": 5, "tables": "links", "cells_from": folder}


AGAIN = {
    "as it was": lambda fixes: fixes,
    "less one person": lambda fixes: fixes[fixes["user_id"] != fixes["user_id"].iloc[0]],
    "with other ids": lambda fixes: fixes.assign(user_id="x" + fixes["user_id"]),
    "as trips": lambda fixes: ta.Input(fixes, person_from="trip"),
    "on another clock": lambda fixes: ta.Input(fixes, timezone="Asia/Tokyo"),
    "read as local": lambda fixes: ta.Input(
        fixes.assign(timestamp=fixes["timestamp"].dt.tz_localize(None)), timezone="Asia/Tokyo"
    ),
}


@pytest.mark.parametrize("how", AGAIN)
def test_trips_that_the_earlier_release_holds_are_refused(city, earlier_links, how):
    with pytest.raises(ta.InputError, match="can be subtracted"):
        ta.publish(AGAIN[how](city), **earlier_links)


def test_the_same_habits_a_week_later_and_other_people_that_week_pass(city, earlier_links):
    later = city.assign(timestamp=city["timestamp"] + pd.Timedelta(days=7))
    for data in (later, ta.synthetic_city(people=100, seed=5)):
        assert len(ta.publish(data, **earlier_links).release.links)


def test_a_recipes_dates_are_named_first_when_they_leave_nothing(city, tmp_path):
    (tmp_path / "recipe.toml").write_text("k = 5\nfrom_date = 2020-01-01\nto_date = 2020-01-31")
    with pytest.raises(
        ta.InputError, match=r"^No trip starts .* Give other dates. The recipe sets"
    ):
        ta.publish(city, recipe=tmp_path / "recipe.toml")
    with pytest.raises(TypeError, match=r"Input\(source, from_date=\.\.\.\)"):
        ta.publish(city, k=5, from_date="2024-03-04")
