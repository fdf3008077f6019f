"""Small networks and drives, in metres from a spot in Portugal."""

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

import trajanon as ta
from trajanon.core.earth import Projection

PLANE = Projection(-8, 41)


def streets(*ways, **columns):
    lines = [shapely.LineString(way) if isinstance(way, list) else way for way in ways]
    lines = shapely.transform(np.array(lines), PLANE.to_degrees)
    return gpd.GeoDataFrame(
        {"id": list("abcdefghij")[: len(ways)], **columns}, geometry=lines, crs=4326
    )


def blocks(size=4, side=300):
    """A square town. Each line runs through all of it."""
    span = [side * n for n in range(size + 1)]
    rows = [[(x, y) for x in span] for y in span]
    return streets(*rows, *([(y, x) for x, y in row] for row in rows))


def drive(way, kmh=40, every=5, person="p", noise=0, day=0, seed=0):
    line = shapely.LineString(way)
    metres = np.append(np.arange(0, line.length, kmh / 3.6 * every), line.length)
    xy = shapely.get_coordinates(shapely.line_interpolate_point(line, metres))
    xy += np.random.default_rng(seed).normal(0, noise, xy.shape)
    start = pd.Timestamp("2024-05-06 08:00") + pd.Timedelta(days=day, minutes=seed)
    times = start + pd.to_timedelta((metres * 3.6 / kmh).round(3), unit="s")
    lon, lat = PLANE.to_degrees(xy).T
    return pd.DataFrame({"user_id": person, "timestamp": times, "lon": lon, "lat": lat})


def crowd(way, people, first=0, **options):
    numbers = range(first, first + people)
    return pd.concat([drive(way, person=f"p{n}", noise=2, seed=n, **options) for n in numbers])


def passed(fixes, network, street_id="id", **options):
    """As in "a_1 b- c", where a minus stands for backward."""
    found = ta.match_streets(ta.read_trips(fixes), streets=network, street_id=street_id, **options)
    return " ".join(found["street_id"] + np.where(found["direction"] == "forward", "", "-"))
