"""A whole publication of ten million fixes, beside the kam-rec release of the same.

python benchmarks/publication.py
"""

import sys
import tempfile
from pathlib import Path

from harness import Cost, Targets, cost_of, write_city
from main_job import PEOPLE, ROUNDS, anonymize, median_seconds


def publish(fixes: Path) -> Cost:
    output = ("-o", fixes.with_suffix(".atlas"), "--overwrite", "--no-reports")
    settings = ("-k", 16, "--max-radius", 500, "--timezone", "UTC")
    return cost_of("-m", "trajanon", "publish", fixes, *output, *settings)


def main(folder: Path) -> bool:
    large, small = folder / "large.csv", folder / "small.csv"
    write_city(large, PEOPLE)
    write_city(small, PEOPLE // 10)
    anonymize(small), publish(small)  # compile the kernels

    rounds = [(anonymize(large), publish(large), publish(small)) for _ in range(ROUNDS)]
    release, whole, tenth = (median_seconds(list(costs)) for costs in zip(*rounds, strict=True))
    print(f"kam-rec {release:.1f} s, publication {whole:.1f} s, of a tenth {tenth:.1f} s")
    targets = Targets()
    targets.at_most("publication / kam-rec release", whole / release, 1.6)
    targets.at_most("peak memory in GB", max(costs[1].gigabytes for costs in rounds), 4)
    targets.at_most("publication / that of a tenth of the data", whole / tenth, 13)
    return targets.missed


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(Path(scratch)))
