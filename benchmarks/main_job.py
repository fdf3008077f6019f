"""From CSV to a verified release, and to a whole publication, beside pyarrow's parse of it.

python benchmarks/main_job.py
"""

import json
import statistics
import sys
import tempfile
from pathlib import Path

from harness import Cost, Targets, cost_of, write_city

import trajanon

ROUNDS = 3
PEOPLE = 17_000
MOVES_KEPT = 79.798

PARSE = """
import pathlib, sys, time, pyarrow.csv
seconds = []
for _ in range(3):
    start = time.perf_counter()
    rows = len(pyarrow.csv.read_csv(sys.argv[1]))
    seconds.append(time.perf_counter() - start)
pathlib.Path(sys.argv[2]).write_text(f"{rows} {min(seconds)} {seconds[0]}")
"""
# What reading would cost with nothing to detect: Arrow's parse into the same arrays.
READ = """
import pathlib, sys, time, numpy, pyarrow as pa, pyarrow.compute as pc, pyarrow.csv
from trajanon.io.movement import read_movement
from trajanon.io.options import Reading

def detecting():
    read_movement(sys.argv[1], Reading())

def knowing():
    types = {"user_id": pa.string(), "trip_id": pa.string(), "timestamp": pa.timestamp("us", "UTC")}
    options = pyarrow.csv.ConvertOptions(column_types=types)
    table = pyarrow.csv.read_csv(sys.argv[1], convert_options=options)
    for ids in ("user_id", "trip_id"):
        pc.dictionary_encode(table[ids]).combine_chunks().indices.to_numpy()
    for column in ("timestamp", "lon", "lat"):
        table[column].to_numpy()

def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start

pairs = [(seconds(detecting), seconds(knowing)) for _ in range(4)]
pathlib.Path(sys.argv[2]).write_text("{} {}".format(*numpy.min(pairs, axis=0)))
"""


def anonymize(fixes: Path, *flags: str) -> Cost:
    output = ("-o", fixes.with_suffix(""), "--overwrite", "--no-reports")
    settings = ("-k", 16, "--max-radius", 500)
    return cost_of("-m", "trajanon", "anonymize", fixes, *output, *settings, *flags)


def publish(fixes: Path) -> Cost:
    output = ("-o", fixes.with_suffix(".atlas"), "--overwrite")
    settings = ("-k", 16, "--max-radius", 500, "--timezone", "UTC")
    return cost_of("-m", "trajanon", "publish", fixes, *output, *settings)


def parse(fixes: Path) -> tuple[int, float, float]:
    """The rows, the best time, and the first, which like the job must get its memory afresh."""
    cost_of("-c", PARSE, fixes, fixes.with_suffix(".time"))
    rows, best, first = fixes.with_suffix(".time").read_text().split()
    return int(rows), float(best), float(first)


def read(fixes: Path) -> list[float]:
    cost_of("-c", READ, fixes, fixes.with_suffix(".time"))
    return [float(seconds) for seconds in fixes.with_suffix(".time").read_text().split()]


def median_seconds(costs: list[Cost]) -> float:
    return statistics.median(cost.seconds for cost in costs)


def main(folder: Path) -> bool:
    large, small = folder / "large.csv", folder / "small.csv"
    write_city(large, PEOPLE)
    write_city(small, PEOPLE // 10)
    cost_of("-m", "compileall", Path(trajanon.__file__).parent)  # as pip does
    anonymize(large), publish(large)  # compile the kernels

    parses, firsts, whole, tenth, published = [], [], [], [], []
    for _ in range(ROUNDS):
        rows, best, first = parse(large)
        parses.append(best)
        firsts.append(first)
        whole.append(anonymize(large))
        published.append(publish(large))
        tenth.append(anonymize(small))
    parsing, job, small_job = min(parses), median_seconds(whole), median_seconds(tenth)
    helping = median_seconds([cost_of("-m", "trajanon", "--help") for _ in range(ROUNDS)])
    print(f"{rows:,} fixes, {large.stat().st_size / 1e6:.0f} MB")
    print(
        f"parse {parsing:.2f} s, job {job:.1f} s, a tenth {small_job:.1f} s, --help {helping:.2f} s"
    )
    first = statistics.median(firsts)
    print(f"a process's first parse {first:.2f} s; the job takes {job / first:.1f} times that")
    detecting, knowing = read(large)
    print(f"reading {detecting:.2f} s, and {knowing:.2f} s with a fixed schema and no checks")

    targets = Targets()
    targets.at_most("job / parse", job / parsing, 10)
    targets.at_most("publication with both pages / parse", median_seconds(published) / parsing, 20)
    targets.at_most("peak memory in GB", max(cost.gigabytes for cost in whole + published), 4)
    summary = json.loads((large.with_suffix("") / "private/summary.json").read_text())
    targets.at_least("moves kept, in percent", 100 * summary["kept"]["moves_kept"], MOVES_KEPT)
    for page in sorted(large.with_suffix(".atlas").glob("*/*.html")):
        targets.at_most(f"{page.name} in MB", page.stat().st_size / 1e6, 15)
    targets.at_most("job / job on a tenth of the data", job / small_job, 13)
    targets.at_most("job / job without detection", job / (job - detecting + knowing), 1.1)
    return targets.missed


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(Path(scratch)))
