"""Matching beside fastmm, and the memory of ten million fixes and of a million segments.

python benchmarks/streets.py porto.csv.gz porto_streets.parquet

The fixes need user_id, trip_id, timestamp, lon and lat. The streets must be cut at their junctions,
as fastmm needs that, and have `oneway`. Each side reads both files in a process of its own.
"""

import sys
import tempfile
from pathlib import Path

from harness import Targets, cost_of, write_city
from main_job import PEOPLE, ROUNDS

OURS = """
import sys, trajanon as ta
from trajanon.streets.matching import match
from trajanon.streets.reading import StreetSettings
match(ta.read_trips(sys.argv[1]), StreetSettings(sys.argv[2]))
"""
FASTMM = """
import sys, tempfile, pathlib, fastmm, geopandas as gpd, pandas as pd
streets = gpd.read_parquet(sys.argv[2])
streets, network, nodes = streets.to_crs(streets.estimate_utm_crs()), fastmm.Network(), {}
for row, (line, oneway) in enumerate(zip(streets.geometry, streets["oneway"])):
    for back in range(1 if oneway == "yes" else 2):
        xy = list(line.coords)[:: 1 - 2 * back]
        source, target = (nodes.setdefault(end, len(nodes)) for end in (xy[0], xy[-1]))
        network.add_edge(2 * row + back, source=source, target=target, geom=xy)
network.finalize()
fixes = pd.read_csv(sys.argv[1])
points = gpd.points_from_xy(fixes["lon"], fixes["lat"], crs=4326).to_crs(streets.crs)
xy = list(zip(points.x.tolist(), points.y.tolist()))
with tempfile.TemporaryDirectory() as cache:
    matcher = fastmm.FastMapMatch(
        network, fastmm.TransitionMode.SHORTEST, max_distance_between_candidates=1500.0,
        cache_dir=pathlib.Path(cache),
    )
    for rows in fixes.groupby("trip_id").indices.values():
        track = fastmm.Trajectory.from_xy_tuples([xy[row] for row in rows])
        matcher.match(track, max_candidates=8, candidate_search_radius=50, gps_error=50)
"""
NETWORKS = """
import sys, numpy as np, geopandas as gpd, shapely, trajanon as ta
from trajanon.core.earth import Projection
city = ta.synthetic_streets()
city.to_file(sys.argv[1])
# A million bent segments, in a mesh that begins at the city's eastern edge.
side = np.arange(708) * 100.0
corners = np.stack(np.meshgrid(side, side - 35_000), axis=-1).reshape(-1, 2)
corners += [city.to_crs(Projection(-35, 42).definition).total_bounds[2], 0]
starts, steps = np.tile(corners, (2, 1)), np.repeat([[100, 0], [0, 100]], len(corners), axis=0)
xy = starts[:, None] + steps[:, None] * np.linspace(0, 1, 5)[:, None]
xy[:, 1:-1] += np.random.default_rng(0).normal(0, 2, (len(xy), 3, 2))
mesh = shapely.linestrings(Projection(-35, 42).to_degrees(xy.reshape(-1, 2)).reshape(xy.shape))
gpd.GeoDataFrame(geometry=np.append(city.geometry.array, mesh), crs=4326).to_file(sys.argv[2])
"""


def main(fixes: str, streets: str, folder: Path) -> bool:
    targets = Targets()
    cost_of("-c", OURS, fixes, streets)  # compile the kernels
    rounds = [
        [cost_of("-c", code, fixes, streets) for code in (OURS, FASTMM)] for _ in range(ROUNDS)
    ]
    ours, theirs = (
        sorted(costs, key=lambda cost: cost.cpu_seconds)[ROUNDS // 2]
        for costs in zip(*rounds, strict=True)
    )
    for name, cost in (("trajanon", ours), ("fastmm", theirs)):
        print(f"{name}: {cost.cpu_seconds:.1f} s of CPU, {cost.gigabytes:.2f} GB")
    targets.at_least("fixes a CPU second / fastmm's", theirs.cpu_seconds / ours.cpu_seconds, 2)
    targets.at_most("memory / fastmm's", ours.gigabytes / theirs.gigabytes, 1)

    write_city(folder / "large.csv", PEOPLE)
    cost_of("-c", NETWORKS, folder / "city.gpkg", folder / "million.gpkg")
    settings = ("-k", 16, "--max-radius", 500, "--timezone", "UTC", "--overwrite", "--no-reports")
    for name in ("city", "million"):
        files = (folder / "large.csv", "--streets", folder / f"{name}.gpkg", "-o", folder / "out")
        cost = cost_of("-m", "trajanon", "publish", *files, *settings)
        targets.at_most(
            f"GB, ten million fixes on {name}.gpkg, in {cost.seconds:.0f} s", cost.gigabytes, 4
        )
    return targets.missed


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(*sys.argv[1:3], Path(scratch)))
