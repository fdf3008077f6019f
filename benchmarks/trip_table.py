"""Ten million rentals from CSV to a verified release, beside pyarrow's parse of the same file.

python benchmarks/trip_table.py
"""

import statistics
import sys
import tempfile
from pathlib import Path

from harness import Targets, cost_of
from main_job import ROUNDS, parse

ROWS = 10_000_000

# In the layout of the large bike-share systems: 2,000 docks, and a month of rides to docks nearby.
WRITE = """
import sys, numpy as np, pyarrow as pa, pyarrow.compute as pc, pyarrow.csv
random, rows, size, writer = np.random.default_rng(0), int(sys.argv[2]), 100_000, None
east, north = np.divmod(np.arange(2_000), 50)
lon, lat = (-74.05 + 0.004 * east).round(6), (40.65 + 0.003 * north).round(6)
ids = pa.array([f"{5_000 + at}.{at % 13:02}" for at in range(2_000)])
names = pa.array([f"W {row} St & {column} Ave" for column, row in zip(east, north)])
for _ in range(rows // size):
    x, y = random.normal(20, 8, size), random.normal(25, 10, size)
    ends = [(x, y), (x + random.normal(0, 3, size), y + random.normal(0, 3, size))]
    docks = [x.clip(0, 39).astype(int) * 50 + y.clip(0, 49).astype(int) for x, y in ends]
    start = np.datetime64("2024-05-01", "ms") + random.integers(0, 31 * 86_400_000, size)
    rides = np.frombuffer(random.bytes(8 * size).hex().encode(), "S16")
    table = {"ride_id": pa.array(rides).cast(pa.string())}
    table["rideable_type"] = pa.array(["classic", "electric"]).take(random.integers(0, 2, size))
    table |= {"started_at": start, "ended_at": start + random.integers(60_000, 2_000_000, size)}
    for side, dock in zip(("start", "end"), docks):
        table |= {f"{side}_station_name": names.take(dock), f"{side}_station_id": ids.take(dock)}
    for side, dock in zip(("start", "end"), docks):
        table |= {f"{side}_lat": lat[dock], f"{side}_lng": lon[dock]}
    table["member_casual"] = pa.array(["member", "casual"]).take(random.integers(0, 2, size))
    table, plain = pa.table(table), pyarrow.csv.WriteOptions(quoting_style="none")
    writer = writer or pyarrow.csv.CSVWriter(sys.argv[1], table.schema, write_options=plain)
    writer.write(table)
writer.close()
"""


def anonymize(rides: Path):
    output = ("-o", rides.with_suffix(""), "--overwrite", "--no-reports")
    settings = ("-k", 10, "--method", "ends", "--person-from", "trip")
    return cost_of("-m", "trajanon", "anonymize", rides, *output, *settings)


def main(folder: Path) -> bool:
    large, small = folder / "large.csv", folder / "small.csv"
    cost_of("-c", WRITE, large, ROWS)
    cost_of("-c", WRITE, small, ROWS // 100)
    anonymize(small)  # compiles the kernels

    parses, jobs = zip(*((parse(large)[1], anonymize(large)) for _ in range(ROUNDS)), strict=True)
    job = statistics.median(cost.seconds for cost in jobs)
    print(f"{large.stat().st_size / 1e6:.0f} MB: parse {min(parses):.2f} s, job {job:.1f} s")
    targets = Targets()
    targets.at_most("job / parse", job / min(parses), 15)
    targets.at_most("peak memory in GB", max(cost.gigabytes for cost in jobs), 4)
    return targets.missed


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(Path(scratch)))
