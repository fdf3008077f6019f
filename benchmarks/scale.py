"""100 million fixes from Parquet to a verified release on Dask, beside a tenth of them.

python benchmarks/scale.py

Then both run with a scheduler and two workers in other processes, to show what stays on the client.
It needs about 10 GB in TMPDIR, 16 GB of memory for that last part, and a quarter of an hour.
"""

import logging
import sys
import tempfile
from pathlib import Path

import pyarrow.parquet as pq
from distributed import LocalCluster
from harness import Cost, Targets, cost_of, write_city

PEOPLE = 170_000
LIMIT_IN_GB = 8
TABLES = ("trajectories.csv", "release.gpkg", "release.json")


def anonymize(fixes: Path, where: str, scheduler: str | None = None) -> Cost:
    """With no `scheduler`, Dask runs in threads, so one process has all the memory that is used."""
    output = ("-o", fixes.with_suffix(f".{where}"), "--overwrite", "--no-reports")
    running = ("--engine", where, "--memory-limit", f"{LIMIT_IN_GB}GB")
    if scheduler:
        running = ("--engine", "dask", "--scheduler", scheduler)
    settings = ("-k", 16, "--max-radius", 500)
    cost = cost_of("-m", "trajanon", "anonymize", fixes, *output, *settings, *running)
    print(
        f"{pq.read_metadata(fixes).num_rows:,} fixes, {where}: {cost.seconds:.1f} s, "
        f"{cost.cpu_seconds:.0f} s of CPU, {cost.gigabytes:.1f} GB",
        flush=True,
    )
    return cost


def differing(fixes: Path, here: str, there: str) -> int:
    one, other = (fixes.with_suffix(f".{where}") / "public" for where in (here, there))
    return sum((one / name).read_bytes() != (other / name).read_bytes() for name in TABLES)


def main(folder: Path) -> bool:
    large, small = folder / "large.parquet", folder / "small.parquet"
    write_city(large, PEOPLE)
    write_city(small, PEOPLE // 10)
    for engine in ("dask", "memory", "memory"):  # also compiles the kernels
        anonymize(small, engine)
    # Before and after, since the speed of a shared machine drifts.
    before, whole, after = (anonymize(fixes, "dask") for fixes in (small, large, small))
    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None,
        memory_limit="4GB", local_directory=str(folder), silence_logs=logging.ERROR,
    ) as cluster:  # fmt: skip
        for fixes in (small, small, large):  # the first starts the workers' kernels
            anonymize(fixes, "client", cluster.scheduler_address)
    unlike = differing(small, "memory", "dask") + differing(large, "dask", "client")

    targets = Targets()
    tenth = (before.seconds + after.seconds) / 2
    targets.at_most("job / job on a tenth of the data", whole.seconds / tenth, 13)
    targets.at_most("peak memory in GB", whole.gigabytes, LIMIT_IN_GB)
    targets.at_most("public files that differ between the engines", unlike, 0)
    return targets.missed


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(Path(scratch)))
