import numpy as np
import pandas as pd
import pytest
import shapely

import trajanon as ta
from trajanon.synthetic import city as generator
from trajanon.synthetic.city import build_roads


def test_the_seed_decides_the_people(city):
    pd.testing.assert_frame_equal(ta.synthetic_city(people=150, seed=1), city)
    assert not ta.synthetic_city(people=150, seed=2).equals(city)


def test_there_are_rush_hours_and_repeated_commutes(city_result):
    trips = city_result.audit.assign(start=lambda audit: pd.to_datetime(audit.start))
    by_hour = np.bincount(trips.start.dt.hour[trips.start.dt.day_of_week < 5], minlength=24)
    assert min(by_hour[7], by_hour[16]) > 3 * by_hour[11] > by_hour[2]
    ends = trips.original.str.replace(r" .* ", " ", regex=True)
    assert ends.groupby(trips.user_id).value_counts().groupby("user_id").max().median() >= 3


def test_a_drive_follows_the_fastest_roads_at_their_speed():
    roads, origin, goal = build_roads(), 5, 900
    way = [origin]
    while way[-1] != goal:
        way.append(roads.toward[0, goal, way[-1]])
    elapsed = roads.seconds[0, goal, origin] - roads.seconds[0, goal, way]
    times = np.arange(0, elapsed[-1] + 15, 15)
    trip = (np.array([value]) for value in (0, origin, goal))
    xy = np.empty((len(times), 2))
    generator._drive(roads.xy, roads.seconds, roads.toward, *trip, np.array([0, len(times)]), xy)
    expected = np.column_stack([np.interp(times, elapsed, column) for column in roads.xy[way].T])
    assert xy == pytest.approx(expected)
    assert shapely.LineString(xy).length > 5_000


@pytest.mark.parametrize(("name", "read"), [("a.csv", pd.read_csv), ("a.parquet", pd.read_parquet)])
def test_a_city_is_written_a_batch_at_a_time(name, read, tmp_path, monkeypatch):
    monkeypatch.setattr(generator, "_PEOPLE_PER_BATCH", 4)
    generator.write_city(tmp_path / name, 10, 0)
    written, made = read(tmp_path / name), ta.synthetic_city(people=10)
    assert written.user_id.nunique() == 10
    assert (written.groupby("trip_id").user_id.nunique() == 1).all()
    assert written.lon.tolist() == made.lon.tolist()
    assert pd.to_datetime(written.timestamp).tolist() == made.timestamp.tolist()
