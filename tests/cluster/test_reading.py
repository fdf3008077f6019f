"""However the rows fall into chunks, they are understood as they are in memory."""

import gzip
import zipfile

import dask.dataframe
import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from hypothesis import given, settings, strategies as st

import trajanon as ta
from tests.support import MORNING, eastward, refusal, track
from trajanon.io.formats.dialect import Dialect
from trajanon.io.formats.row_ranges import row_ranges
from trajanon.io.on_workers import chunks
from trajanon.io.sources import find_sources


def walks(people=6, fixes=30, **options):
    tracks = [track(f"p{n}", eastward(fixes, north=50 * n), **options) for n in range(people)]
    return pd.concat(tracks, ignore_index=True)


def assert_same_trips(here, there):
    assert not there.partitions.are_here
    assert sorted(there.log.notes) == sorted(here.log.notes)
    assert vars(there.log) | {"notes": ()} == vars(here.log) | {"notes": ()}
    assert repr(there) == repr(here)
    for first, second in ((here, there), (here.with_lone_fixes(), there.with_lone_fixes())):
        assert first.dropped == second.dropped
        pd.testing.assert_frame_equal(*(pd.DataFrame(t.index.columns()) for t in (first, second)))
        assert np.array_equal(
            [first.gathered().lon, first.gathered().lat],
            [second.gathered().lon, second.gathered().lat],
        )
        assert np.array_equal(first.gathered().time.instant, second.gathered().time.instant)


@pytest.fixture
def alike(on_both):
    def check(source, size=40, **options):
        here, there = on_both(lambda: ta.read_trips(source, **options), size)
        assert_same_trips(here, there)
        return there

    return check


@pytest.fixture
def refused_alike(on_both):
    def check(source, **options):
        def message():
            with pytest.raises(ta.InputError) as raised:
                ta.read_trips(source, **options)
            return str(raised.value)

        here, there = on_both(message)
        assert there == here
        return there

    return check


@pytest.fixture
def saved(tmp_path):
    def save(table):
        table.to_csv(tmp_path / "fixes.csv", index=False)
        return tmp_path / "fixes.csv"

    return save


def test_dirt_is_dropped_and_counted_alike(alike, on_both, saved):
    table = walks(12)
    table.loc[[3, 200], "user_id"] = None
    table.loc[[40, 300], ["lon", "lat"]] = 0
    table.loc[70, "lat"] += 1
    table.loc[table["user_id"].isin(["p4", "p9"]), "timestamp"] = pd.NaT
    lone = [track(name, [(0, 0)], start=MORNING + pd.Timedelta(days=1)) for name in ("p1", "q")]
    copies = [walks(3).assign(user_id=lambda t: mark + t["user_id"]) for mark in "az"]  # noqa: B023
    path = saved(pd.concat([table, table[100:110], *lone, *copies]).sample(frac=1, random_state=0))
    assert alike(path).dropped["copy under another id"] > 0
    here, there = on_both(lambda: ta.inspect(path))
    assert sorted(there.pop("notes")) == sorted(here.pop("notes"))
    assert there == here


@pytest.mark.parametrize("options", [{"person_from": "trip"}, {"from_date": "2030-01-01"}])
def test_lines_without_ids_are_numbered_through_their_file(alike, tmp_path, options):
    shapes = [
        shapely.linestrings(t["lon"].to_numpy(), t["lat"].to_numpy())
        for _, t in walks(12).groupby("user_id")
    ]
    shapes[:3] = shapely.points(shapely.get_coordinates(shapes[0])[:3])
    starts = pd.date_range("2029-12-25 08:10", periods=12)
    table = {"user_id": list("abc") * 4, "start_time": starts}
    gpd.GeoDataFrame(table, geometry=shapes, crs=4326).to_parquet(
        tmp_path / "lines.parquet", row_group_size=3
    )
    alike(tmp_path / "lines.parquet", size=3, layer="lines", **options)


def test_many_files_and_archives(alike, tmp_path):
    table = walks(5, 42).drop(columns="user_id")
    (tmp_path / "in").mkdir()
    with zipfile.ZipFile(tmp_path / "in" / "many.zip", "w") as archive:
        for row in range(len(table)):
            archive.writestr(f"p{row // 42}/{row}.csv", table[row : row + 1].to_csv(index=False))
        archive.writestr("p0/empty.csv", "")
    assert alike(tmp_path / "in", person_from="folder").people == 5
    (tmp_path / "one.csv.gz").write_bytes(gzip.compress(walks().to_csv().encode()))
    alike(tmp_path / "one.csv.gz")


def test_a_dask_dataframe_is_read_as_its_pandas_one(on_both):
    table = walks().assign(mode=lambda t: np.where(t.index % 30 < 12, "bus", "foot"))
    frame = dask.dataframe.from_pandas(table.sample(frac=1, random_state=0), 7, sort=False)
    sources = iter([table, frame])
    assert_same_trips(*on_both(lambda: ta.read_trips(next(sources), by="mode")))


@pytest.mark.parametrize("pattern", ["%d/%m/%Y %H:%M:%S", "%m/%d/%Y %H:%M:%S"])
def test_one_chunk_settles_the_order_of_dates_for_all(alike, saved, pattern):
    days = [walks(2, start=pd.Timestamp(f"2024-03-{day:02} 08:00")) for day in (2, 3, 25)]
    table = pd.concat(days).assign(timestamp=lambda t: t["timestamp"].dt.strftime(pattern))
    assert set(alike(saved(table)).index.start.to_pandas().month) == {3}


def test_mixed_orders_of_dates_are_refused(refused_alike, saved):
    table = walks(20, start=pd.Timestamp("2024-03-25 08:00"))
    table["timestamp"] = table["timestamp"].dt.strftime("%d/%m/%Y %H:%M:%S")
    table.loc[300, "timestamp"] = "03/25/2024 08:00:00"
    assert 'line 302, in "timestamp" mixes' in refused_alike(saved(table))


def test_what_is_judged_on_all_rows(alike, refused_alike, saved):
    table = walks(20).astype({"lat": object})
    table.loc[500:503, "lat"] = "north"
    assert alike(saved(table)).dropped["unreadable coordinates"] == 4
    table.loc[500:510, "lat"] = "north"
    assert "line 502," in refused_alike(saved(table))

    table = walks(6)
    table.loc[:59, "lon"] += 200
    assert alike(saved(table)).dropped["coordinates out of range"] == 60
    table.loc[60:129, "lon"] += 200
    assert "coordinates out of range" not in alike(saved(table)).dropped

    table = walks(6).assign(timestamp=lambda t: t["timestamp"].dt.strftime("%Y-%m-%dT%H:%M:%S"))
    table.loc[150:, "timestamp"] += "Z"
    assert "UTC offset" in refused_alike(saved(table))
    alike(saved(table), timezone="Europe/Lisbon")


def test_a_column_that_numbers_the_rows_is_no_person(alike, refused_alike, saved):
    table = walks().assign(user_id=lambda t: [f"n{row}" for row in t.index])
    assert "numbers the rows" in refused_alike(saved(table))
    # Its only repeats lie in different chunks.
    table = walks(60, 3).sort_values("timestamp", kind="stable")
    assert alike(saved(table), size=20).people == 60
    alike(saved(walks().assign(id=lambda t: t.index % 30)))


def test_a_broken_line_is_named_by_its_place_in_the_file(refused_alike, saved):
    path = saved(walks(20))
    lines = path.read_text().splitlines()
    lines[450] = "p1,10"
    path.write_text("\n".join(lines))
    assert "line 451," in refused_alike(path)


def test_times_in_two_units_are_refused(refused_alike, saved):
    table = walks().assign(timestamp=lambda t: 1_700_000_000 + 30 * t.index)
    table.loc[120:, "timestamp"] *= 1000
    assert "seconds and others milliseconds" in refused_alike(saved(table))


def test_dates_beside_numbers_are_refused(on_both, tmp_path):
    walks(5).to_parquet(tmp_path / "a.parquet")
    late = walks(2).assign(timestamp=lambda t: 1_700_000_000 + 30 * t.index)
    late.to_parquet(tmp_path / "b.parquet")
    for message in on_both(lambda: refusal(tmp_path), 40):
        assert 'has a time in "timestamp" that cannot be read' in message


def test_each_chunk_is_parsed_once_even_if_a_late_one_settles_the_plan(alike, saved, monkeypatch):
    parsed, parse = [], chunks.parse
    monkeypatch.setattr(
        chunks, "parse", lambda s, plan: parsed.append(len(s.table)) or parse(s, plan)
    )
    table = pd.concat(walks(2, start=pd.Timestamp(f"2024-03-{day:02} 08:00")) for day in (2, 25))
    alike(saved(table.assign(timestamp=table["timestamp"].dt.strftime("%m/%d/%Y %H:%M:%S"))))
    assert (len(parsed) > 1, sum(parsed)) == (True, len(table))


def test_trips_stay_usable_after_their_fixes_are_fetched(alike, saved):
    trips = alike(saved(walks()))
    assert len(trips.to_geodataframe()) == len(ta.generalize(trips, grid=500)) == 6
    assert not hasattr(trips, "lon")


@pytest.mark.parametrize(("kind", "first"), [("float64", 10**17), ("float32", 20_000_001)])
def test_rounded_ids_in_one_file_do_not_split_people(refused_alike, tmp_path, kind, first):
    table = walks().assign(user_id=lambda t: first + 2 * (t.index // 30) + 1)
    table[::2].to_parquet(tmp_path / "a.parquet")
    table[1::2].astype({"user_id": kind}).to_parquet(tmp_path / "b.parquet")
    assert "digits are lost" in refused_alike(tmp_path)


def test_one_chunk_settles_the_decimal_mark_for_all(alike, tmp_path):
    table = walks()
    points = gpd.points_from_xy(table.pop("lon"), table.pop("lat"), crs=4326).to_crs(32632)
    for name, rows, form in (("a", slice(90), "{:,.1f}"), ("b", slice(90, None), "{:,.0f}")):
        axes = {"x": map(form.format, points.x[rows]), "y": map(form.format, points.y[rows])}
        spelled = table[rows].assign(**{axis: list(text) for axis, text in axes.items()})
        spelled.to_parquet(tmp_path / f"{name}.parquet")
    assert alike(tmp_path, crs="EPSG:32632").gathered().lon == pytest.approx(
        walks()["lon"], abs=1e-4
    )


def test_one_chunk_settles_the_digits_of_the_clock_for_all(alike, saved):
    table = pd.concat([walks(4, start=pd.Timestamp("2024-03-25 00:10Z")), walks(4)])
    times = table.pop("timestamp").dt
    table = table.assign(date=times.strftime("%Y-%m-%d"), time=times.strftime("%H%M%S").astype(int))
    assert len(alike(saved(table), time_column="date,time")) == 8


def test_unused_categories_are_no_repeats(alike, tmp_path):
    table = walks().assign(trip_id=lambda t: pd.Categorical(t.index.astype(str)))
    table.to_parquet(tmp_path / "a.parquet", row_group_size=40)
    assert len(alike(tmp_path)) == 6


@settings(max_examples=60)
@given(
    st.lists(st.sampled_from(["a,b", '"a\nb",c', '"a""\r\n",b"', 'a"b,c', ',""']), min_size=1),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.integers(1, 30),
)
def test_text_is_cut_only_between_rows(tmp_path, rows, ending, size):
    lines = ['"title', *rows]
    text = "".join(line + ending for line in lines)
    (tmp_path / "t.csv").write_bytes(text.encode())
    with find_sources([tmp_path / "t.csv"]) as ((source,), _):
        ranges = row_ranges(source, Dialect("utf-8", ",", [], True, 1, True, []), size)
    between = np.cumsum([0, *(len(line + ending) for line in lines)])
    assert "".join(text[r.start : r.end] for r in ranges) == text
    assert len(ranges) > len(text) // (2 * size + 30)
    for each in ranges:
        assert each.start in between[between != between[1]]
        assert each.lines_before == len(text[: each.start].splitlines())
