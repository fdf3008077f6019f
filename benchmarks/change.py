"""How many of the 100 busiest links are clear: between random halves, and with half the traffic.

python benchmarks/change.py porto.csv.gz san_francisco.csv.gz
"""

import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from harness import Targets

import trajanon as ta

SPLITS = 10


def clear_links(fixes: pd.DataFrame, unit: str, seed: int, folder: Path) -> list[int]:
    random = np.random.default_rng(seed)
    codes = (pd.factorize(fixes[column])[0] for column in (unit, "trip_id"))
    half, other = (random.permutation(own.max() + 1)[own] % 2 == 0 for own in codes)
    options, writing = {"k": 16, "tables": "links"}, {"overwrite": True, "reports": False}
    ta.publish(fixes[half], max_radius=500, **options).write(folder / "a", **writing)
    found = []
    for rows in (~half, ~half & other):
        ta.publish(fixes[rows], cells_from=folder / "a/public", **options).write(
            folder / "b", **writing
        )
        change = ta.compare(folder / "a", folder / "b").table
        found.append(int(change.nlargest(100, "before")["clear"].sum()))
    return found


def main(files: list[str], folder: Path) -> bool:
    warnings.simplefilter("ignore", ta.DataWarning)
    targets = Targets()
    for file in files:
        fixes = pd.read_csv(file, parse_dates=["timestamp"])
        for unit in ("trip_id", "user_id"):
            alike, fewer = np.array([clear_links(fixes, unit, n, folder) for n in range(SPLITS)]).T
            print(f"{Path(file).name}, halved by {unit}: {alike} and {fewer}")
            targets.at_most("  between two halves, at worst", alike.max(), 5)
            targets.at_least("  with half of the later trips, at worst", fewer.min(), 90)
    return targets.missed


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(sys.argv[1:], Path(scratch)))
