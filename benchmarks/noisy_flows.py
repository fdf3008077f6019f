"""The error of noisy flows by epsilon and N, beside kam-split on the same zones.

python benchmarks/noisy_flows.py porto.csv.gz san_francisco.csv.gz
"""

import sys
import tempfile
import warnings
from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
from harness import Targets

import trajanon as ta
from trajanon import noise
from trajanon.areas.choosing import CellSettings
from trajanon.noise.movement import public_cells

BOUNDS = {"porto": (-8.70, 41.10, -8.55, 41.25), "san_francisco": (-122.52, 37.60, -122.35, 37.82)}
BUSIEST, RUNS = 50, 10
NO_NOISE = {"epsilon": 1e6, "max_per_person": 10_000}


def measure(path: Path, ledger: Path, targets: Targets) -> None:
    city = path.name.split(".")[0]
    squares = public_cells(CellSettings(grid=2_000), BOUNDS[city])
    zones = gpd.GeoDataFrame({"code": squares.codes.to_pandas()}, geometry=squares.shapes, crs=4326)
    trips = ta.read_trips(path, independent=True)

    def flows(**options: Any) -> noise.NoisyResult:
        return noise.flows(trips, zones=zones, zone_id="code", ledger=ledger, **options)

    truth = flows(**NO_NOISE).table.set_index(["from_cell", "to_cell"])["count"]
    top = np.argsort(-truth.to_numpy())[:BUSIEST]

    def error(counts: Any, scaled: bool = False) -> float:
        counts, true = np.asarray(counts)[top], truth.to_numpy()[top]
        return (
            np.abs(counts * (true.sum() / counts.sum() if scaled else 1) - true).sum() / true.sum()
        )

    covered = []
    for most in (10, 50, 200):
        cut = flows(epsilon=1e6, max_per_person=most).table["count"]
        row = [city, most, f"{error(cut):.0%}"]
        for epsilon in (0.5, 1, 4):
            runs = [flows(epsilon=epsilon, max_per_person=most) for _ in range(RUNS)]
            covered += [(r.table["count"] - cut).abs() <= r.about["margin"] for r in runs]
            raw, shape = (
                np.mean([error(r.table["count"], s) for r in runs]) for s in (False, True)
            )
            row.append(f"{raw:.0%} ({shape:.0%})")
        print("|", " | ".join(map(str, row)), "|")
    release = ta.anonymize(path, k=16, method="kam-split", zones=zones, zone_id="code").release
    code = release.cells.set_index("cell_id")["code"]
    ends = [release.flows[end].map(code) for end in ("from_cell", "to_cell")]
    split = release.flows.groupby(ends)["count"].sum().reindex(truth.index, fill_value=0)
    print(f"{city}, kam-split at k=16: {error(split):.0%} ({error(split, True):.0%})")
    targets.at_least("Percent of the margins that cover", 100 * np.mean(covered), 94.5)


def main() -> int:
    warnings.simplefilter("ignore")
    targets = Targets()
    for path in map(Path, sys.argv[1:]):
        with tempfile.TemporaryDirectory() as folder:
            ledger = Path(folder, "ledger.json")
            noise.create_ledger(ledger, epsilon=1e9)
            measure(path, ledger, targets)
    return targets.missed


if __name__ == "__main__":
    sys.exit(main())
