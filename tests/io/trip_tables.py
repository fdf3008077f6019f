"""A small system of shared bikes, a trip a row."""

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

DOCKS = pd.DataFrame(
    {
        "stop_id": ["11", "12", "13", "14", "15"],
        "stop_name": ["Quay", "Old Mill", "Zoo, north gate", "Baths", "Rådhus"],
        "stop_lon": [10.2, 10.21, 10.22, 10.23, 10.24],
        "stop_lat": [50.101, 50.102, 50.1, 50.103, 50.104],
    }
)


def _rides(count=160):
    random = np.random.default_rng(5)
    start = pd.Timestamp("2024-05-13 06:00") + pd.to_timedelta(np.arange(count) * 300 + 1, "s")
    minutes = random.integers(3, 40, count)
    rides = pd.DataFrame(
        {
            "trip_id": [f"r{at}" for at in range(count)],
            "rider": [f"p{at}" for at in random.integers(0, 30, count)],
            "frame": random.integers(0, 12, count),
            "start_time": start,
            "end_time": start + pd.to_timedelta(minutes, "min"),
            "seconds": 60 * minutes,
            "minutes": minutes,
        }
    )
    for side in ("start", "end"):
        docks = DOCKS.iloc[random.integers(0, len(DOCKS), count)].reset_index(drop=True)
        rides[[f"{side}_{part}" for part in ("station_id", "station_name", "lon", "lat")]] = docks
    return rides


RIDES = _rides()


def zones_around(docks):
    west = np.round(docks.stop_lon - 0.005, 3)
    boxes = shapely.box(west, 50.09, np.round(west + 0.01, 3), 50.11)
    return gpd.GeoDataFrame({"code": docks.stop_id}, geometry=boxes, crs=4326)
