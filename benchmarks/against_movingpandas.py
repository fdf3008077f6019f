"""Fixes to flows, from one DataFrame, beside MovingPandas' TrajectoryCollectionAggregator.

    python benchmarks/against_movingpandas.py

trajanon's time also holds cleaning, anonymization and its checks, which the peer does not do. The
peer's time leaves out making its TrajectoryCollection.
"""

import sys
import warnings
from datetime import timedelta

import geopandas as gpd
from harness import Targets, seconds_of

import trajanon as ta

PEOPLE = 500


def main() -> bool:
    warnings.simplefilter("ignore")
    import movingpandas as mpd

    fixes = ta.synthetic_city(people=PEOPLE)
    ours = min(
        seconds_of(lambda: ta.anonymize(fixes, k=5, max_radius=500).release.flows) for _ in range(4)
    )

    points = gpd.GeoDataFrame(fixes, geometry=gpd.points_from_xy(fixes.lon, fixes.lat), crs=4326)
    trips = mpd.TrajectoryCollection(
        points.to_crs(points.estimate_utm_crs()), "trip_id", t="timestamp"
    )
    rules = {"max_distance": 3000, "min_distance": 100, "min_stop_duration": timedelta(seconds=300)}
    theirs = seconds_of(
        lambda: mpd.TrajectoryCollectionAggregator(trips, min_angle=30, **rules).get_flows_gdf()
    )

    print(f"{len(fixes):,} fixes: ours {ours:.2f} s, MovingPandas {mpd.__version__} {theirs:.0f} s")
    targets = Targets()
    targets.at_least("MovingPandas / trajanon", theirs / ours, 300)
    return targets.missed


if __name__ == "__main__":
    sys.exit(main())
