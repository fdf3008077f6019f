"""What the two reports add to the main job on ten million fixes, and how large they are.

python benchmarks/reports.py
"""

import sys
import tempfile
from pathlib import Path

from harness import Targets, write_city
from main_job import PEOPLE, anonymize, median_seconds

ROUNDS = 2
SLOTS = ("--time-slots", "7,10,16,20", "--split-weekend", "--timezone", "UTC")
JOBS = {"kam-rec": (), "kam-split in 8 slots": ("--method", "kam-split", *SLOTS)}


def main(folder: Path) -> bool:
    fixes, targets = folder / "large.csv", Targets()
    write_city(fixes, PEOPLE)
    for name, flags in JOBS.items():
        anonymize(fixes, *flags, "--reports")  # compiles the kernels
        rounds = [
            (anonymize(fixes, *flags), anonymize(fixes, *flags, "--reports")) for _ in range(ROUNDS)
        ]
        job, both = (median_seconds(list(costs)) for costs in zip(*rounds, strict=True))
        print(
            f"{name}: {job:.1f} s; with reports {both:.1f} s and {rounds[-1][1].gigabytes:.1f} GB"
        )
        targets.at_most("reports / job", (both - job) / job, 1)
        for page in sorted(fixes.with_suffix("").glob("*/*.html")):
            targets.at_most(f"{page.name} in MB", page.stat().st_size / 1e6, 15)
    return targets.missed


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(Path(scratch)))
