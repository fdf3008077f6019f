"""A publication without routes on two Dask workers, of 10 and of 100 million fixes.

python benchmarks/scale_of_tables.py

It needs about 10 GB in TMPDIR, 16 GB of memory, and ten minutes.
"""

import logging
import sys
import tempfile
from pathlib import Path

import pyarrow.parquet as pq
from distributed import LocalCluster
from harness import Cost, Targets, cost_of, write_city

PEOPLE = 170_000


def publish(fixes: Path, where: str, *engine: str) -> Cost:
    settings = ("-k", 16, "--max-radius", 500, "--timezone", "UTC")
    output = ("-o", fixes.with_suffix(f".{where}"), "--overwrite")
    tables = ("--tables", "links,places,od,profiles")
    cost = cost_of("-m", "trajanon", "publish", fixes, *output, *settings, *tables, *engine)
    print(
        f"{pq.read_metadata(fixes).num_rows:,} fixes, {where}: {cost.seconds:.1f} s, "
        f"{cost.cpu_seconds:.0f} s of CPU, {cost.gigabytes:.2f} GB",
        flush=True,
    )
    return cost


def differing(fixes: Path, here: str, there: str) -> int:
    one, other = (fixes.with_suffix(f".{where}") / "public" for where in (here, there))
    return sum(file.read_bytes() != (other / file.name).read_bytes() for file in one.iterdir())


def main(folder: Path) -> bool:
    large, small = folder / "large.parquet", folder / "small.parquet"
    write_city(large, PEOPLE)
    write_city(small, PEOPLE // 10)
    publish(small, "memory")
    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None,
        memory_limit="6GB", local_directory=str(folder), silence_logs=logging.ERROR,
    ) as cluster:  # fmt: skip
        engine = ("--engine", "dask", "--scheduler", cluster.scheduler_address)
        # The first starts the workers' kernels. Then before and after, as a machine's speed drifts.
        _, before, whole, after = (
            publish(each, "client", *engine) for each in (small, small, large, small)
        )
    targets = Targets()
    memory = whole.gigabytes / min(before.gigabytes, after.gigabytes)
    targets.at_most("client's memory / that for a tenth", memory, 1.5)
    targets.at_most(
        "time / that for a tenth", 2 * whole.seconds / (before.seconds + after.seconds), 12
    )
    targets.at_most("public files unlike one machine's", differing(small, "memory", "client"), 0)
    return targets.missed


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(Path(scratch)))
