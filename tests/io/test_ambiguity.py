"""What could be read in two ways is refused, and the flag in the message settles it."""

import re
import shlex

import pandas as pd
import pytest

import trajanon as ta
from tests.io.writers import in_metres, lines, points, saved, town
from tests.support import inspected, refusal, run

TOWN = town()
APRIL = TOWN.assign(timestamp=TOWN.timestamp - pd.Timedelta(days=40))
TRUTH = {"people": 9, "trips": 18, "fixes": len(TOWN)}


def spelled(fixes, pattern):
    return fixes.assign(timestamp=fixes.timestamp.dt.strftime(pattern))


def table(fixes, **style):
    return lambda folder: saved(folder / "a.csv", fixes.to_csv(index=False, **style))


def two_layers(folder):
    points(TOWN).to_file(folder / "a.gpkg", layer="may")
    points(TOWN[:9]).to_file(folder / "a.gpkg", layer="june")
    return folder / "a.gpkg"


def two_sheets(folder):
    with pd.ExcelWriter(folder / "a.xlsx") as book:
        for name, fixes in (("may", TOWN), ("june", TOWN[:9])):
            spelled(fixes, "%F %T").to_excel(book, sheet_name=name, index=False)
    return folder / "a.xlsx"


def points_and_lines(folder):
    return saved(folder / "a.geojson", pd.concat([points(TOWN), lines(TOWN)]).to_json(default=str))


days = (TOWN.timestamp - pd.Timestamp("1899-12-30", tz="UTC")) / pd.Timedelta(days=1)
pacific = TOWN.assign(lon=TOWN.lat, lat=TOWN.lon + 110)
CASES = {
    "03/04/2024": (table(spelled(APRIL, "%d/%m/%Y %H:%M")), "--time-format day-first"),
    "two-digit years": (table(spelled(TOWN, "%y/%m/%d %H:%M")), "--time-format year-first"),
    "days or seconds": (table(TOWN.assign(timestamp=days)), "--time-format excel"),
    "two people": (table(TOWN.assign(device_id=TOWN.trip_id)), "--user-column user_id"),
    "metres": (table(in_metres(TOWN)), "--crs EPSG:25832"),
    "either order": (table(TOWN.iloc[:, :4], header=False), "--x-column 3 --y-column 4"),
    "swapped": (table(pacific), "--x-column lat --y-column lon"),
    "two pairs": (
        table(
            TOWN.rename(columns={"lon": "gps_lon", "lat": "gps_lat"}).assign(
                stop_lon=1.5, stop_lat=2.5
            )
        ),
        "--x-column gps_lon --y-column gps_lat",
    ),
    "accelerations": (
        table(TOWN.rename(columns={"lon": "gps_lon", "lat": "gps_lat"}).assign(x=0.1, y=9.8)),
        "--x-column gps_lon --y-column gps_lat",
    ),
    "a bike and a member": (
        table(TOWN.rename(columns={"user_id": "member"}).assign(bike_id=TOWN.trip_id)),
        "--user-column member",
    ),
    "two times": (
        table(TOWN.rename(columns={"timestamp": "measured"}).assign(uploaded=TOWN.timestamp.max())),
        "--time-column measured",
    ),
    "some offsets": (
        table(pd.concat([spelled(TOWN[:50], "%F %T"), spelled(TOWN[50:], "%F %TZ")])),
        "--timezone UTC",
    ),
    "no dates": (table(spelled(TOWN, "%T")), '--time-format "%H:%M:%S"'),
    "two layers": (two_layers, "--layer may"),
    "two sheets": (two_sheets, "--layer may"),
    "points and lines": (points_and_lines, "--layer points"),
}


@pytest.mark.parametrize("name", CASES)
def test_the_flag_that_the_refusal_suggests_settles_it(name, tmp_path):
    write, flag = CASES[name]
    path = write(tmp_path)
    done = run("inspect", path)
    assert done.exit_code == 2
    assert flag in done.stderr
    assert not re.search(r"Zoë|1372662403|10\.2|50\.1", done.stderr)
    person = ("--user-column", 1) if name == "either order" else ()
    assert TRUTH.items() <= inspected(path, *shlex.split(flag), *person).items()


def test_one_file_with_a_day_past_12_settles_the_order_for_all(tmp_path):
    saved(tmp_path / "a.csv", spelled(APRIL, "%d/%m/%Y %H:%M").to_csv(index=False))
    saved(tmp_path / "b.csv", spelled(TOWN, "%d/%m/%Y %H:%M").to_csv(index=False))
    assert inspected(tmp_path)["start"] == "2024-04-03T08:00:00"


def test_mixed_date_orders_are_refused_at_the_odd_line(tmp_path):
    fixes = spelled(TOWN, "%d/%m/%Y %H:%M")
    fixes.loc[7, "timestamp"] = "05/13/2024 08:07"
    assert 'a.csv, line 9, in "timestamp" mixes day-first' in refusal(table(fixes)(tmp_path))


def test_a_crs_that_does_not_fit_is_refused():
    assert "do not fit EPSG:25832" in refusal(TOWN, crs="EPSG:25832")
    assert "do not fit EPSG:25832" in refusal(
        in_metres(TOWN), crs="EPSG:25832", x_column="Y", y_column="X"
    )
    assert "do not fit EPSG:4326" in refusal(in_metres(TOWN), crs="EPSG:4326")


def test_flags_override_what_would_be_detected(tmp_path):
    decoys = TOWN.set_axis(["who", "wann", "b", "a", "leg"], axis=1)
    decoys = decoys.assign(user_id="x", trip_id="y", timestamp="2000-01-01", lon=1.0, lat=2.0)
    path = saved(
        tmp_path / "a.csv", "lon~lat\n" + decoys.to_csv(index=False, sep="~", decimal=","), "cp850"
    )
    flags = "--user-column WHO --trip-column leg --time-column wann --x-column b --y-column a "
    flags += "--separator ~ --decimal , --encoding cp850 --header-row 2"
    found = inspected(path, *flags.split())
    assert TRUTH.items() <= found.items()
    assert found["start"] == "2024-05-13T08:00:00Z"
    assert found["bbox"] == [TOWN.lon.min(), TOWN.lat.min(), TOWN.lon.max(), TOWN.lat.max()]


@pytest.mark.parametrize(
    "option",
    [
        "crs",
        "timezone",
        "time_format",
        "encoding",
        "separator",
        "time_column",
        "from_date",
        "person_from",
    ],
)
def test_a_bad_value_names_the_keyword_in_python_and_the_flag_on_the_command_line(option, tmp_path):
    path, flag = table(TOWN)(tmp_path), "--" + option.removesuffix("_date").replace("_", "-")
    with pytest.raises(ta.InputError) as raised:
        ta.read_trips(path, **{option: "nonsense"})
    assert raised.value.parameters[0] == option
    assert "--" not in str(raised.value).replace(str(path), "")
    on_the_command_line = run("inspect", path, flag, "nonsense").stderr
    assert flag in on_the_command_line
    assert "`" not in on_the_command_line
