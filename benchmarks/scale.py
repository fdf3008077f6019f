"""100 million fixes from Parquet to a verified release on Dask, beside a tenth of them.

python benchmarks/scale.py

It needs about 10 GB in TMPDIR, and a quarter of an hour.
"""

import sys
import tempfile
from pathlib import Path

import pyarrow.parquet as pq
from harness import Cost, Targets, cost_of, write_city

PEOPLE = 170_000
LIMIT_IN_GB = 8
TABLES = ("trajectories.csv", "release.gpkg", "release.json")


def anonymize(fixes: Path, engine: str) -> Cost:
    """Dask's scheduler and worker are threads, so one process has all the memory that is used."""
    output = ("-o", fixes.with_suffix(f".{engine}"), "--overwrite", "--no-reports")
    running = ("--engine", engine, "--memory-limit", f"{LIMIT_IN_GB}GB")
    settings = ("-k", 16, "--max-radius", 500)
    cost = cost_of("-m", "trajanon", "anonymize", fixes, *output, *settings, *running)
    rows = pq.read_metadata(fixes).num_rows
    print(f"{rows:,} fixes, {engine}: {cost.seconds:.1f} s, {cost.gigabytes:.1f} GB", flush=True)
    return cost


def main(folder: Path) -> bool:
    large, small = folder / "large.parquet", folder / "small.parquet"
    write_city(large, PEOPLE)
    write_city(small, PEOPLE // 10)
    for engine in ("dask", "memory", "memory"):  # also compiles the kernels
        anonymize(small, engine)
    # Before and after, since the speed of a shared machine drifts.
    before, whole, after = (anonymize(fixes, "dask") for fixes in (small, large, small))
    here, there = (small.with_suffix(f".{engine}") / "public" for engine in ("memory", "dask"))
    differing = sum((here / name).read_bytes() != (there / name).read_bytes() for name in TABLES)

    targets = Targets()
    tenth = (before.seconds + after.seconds) / 2
    targets.at_most("job / job on a tenth of the data", whole.seconds / tenth, 13)
    targets.at_most("peak memory in GB", whole.gigabytes, LIMIT_IN_GB)
    targets.at_most("public files that differ between the engines", differing, 0)
    return targets.missed


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(Path(scratch)))
