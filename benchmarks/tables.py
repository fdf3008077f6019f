"""Table anonymization on Adult: ARX's optima, the peers, and a million rows.

    python benchmarks/tables.py adult.csv adult_hierarchies [--peers FOLDER]

FOLDER has the environments anjana, anonypy and pycanon, each with that package and pandas.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from harness import Targets

from trajanon import tabular

SENSITIVE = "salary-class"
MODELS: dict[str, dict[str, Any]] = {
    "k=2": {"k": 2},
    "k=5": {"k": 5},
    "k=10": {"k": 10},
    "k=5, l=2": {"k": 5, "l_diversity": 2},
    "k=5, t=0.2": {"k": 5, "t_closeness": 0.2},
}
# Found by ARX, without suppression and with up to 5%.
OPTIMA = {
    "k=2": (19_399_310, 4_807_825),
    "k=5": (33_627_534, 7_220_555),
    "k=10": (55_170_356, 10_541_769),
    "k=5, l=2": (95_894_220, 34_988_075),
    "k=5, t=0.2": (177_097_184, 138_981_894),
}
LOCAL_BY_ARX = {"k=2": 155_680, "k=5": 253_100, "k=10": 438_252}


def timed(table: pd.DataFrame, **options: Any) -> tuple[tabular.TableResult, float]:
    quasi = [column for column in table if column != SENSITIVE]
    start = time.perf_counter()
    # The published optima ask for diversity only where they say so.
    options = {"l_diversity": 1, **options}
    result = tabular.anonymize(table, quasi=quasi, sensitive=SENSITIVE, **options)
    return result, time.perf_counter() - start


def peer(folder: Path, name: str, *arguments: object) -> Any:
    script = Path(__file__).with_name("table_peers.py")
    command = [folder / name / "bin/python", script, name, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    return json.loads(done.stdout.splitlines()[-1])


def confirm(folder: Path, result: tabular.TableResult, asked: dict[str, Any]) -> bool:
    with tempfile.TemporaryDirectory() as scratch:
        result.write(Path(scratch, "table.csv"), reports=False)
        found = peer(folder, "pycanon", Path(scratch, "table.csv"))
    agrees = all(abs(found[name] - result.summary[name]) < 0.02 for name in "klt")
    print(f"    pycanon: k = {found['k']}, l = {found['l']}, t = {found['t']:.4f}")
    keeps = found["k"] >= asked["k"] and found["l"] >= asked.get("l_diversity", 1)
    return keeps and found["t"] <= asked.get("t_closeness", 1) + 1e-9 and agrees


def larger(adult: pd.DataFrame, rows: int) -> pd.DataFrame:
    """Drawn rows with a third of their values drawn anew, so that distinct rows keep growing."""
    random = np.random.default_rng(0)
    drawn = random.integers(len(adult), size=rows)
    columns = {}
    for name, values in adult.items():
        other = random.integers(len(adult), size=rows)
        columns[name] = values.array.take(np.where(random.random(rows) < 1 / 3, other, drawn))
    return pd.DataFrame(columns)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("adult", "hierarchies", "--peers"):
        parser.add_argument(name, type=Path)
    given, targets = parser.parse_args(), Targets()
    warnings.simplefilter("ignore")
    adult = pd.read_csv(given.adult, sep=";", dtype=str)
    common = {"hierarchies": given.hierarchies, "metric": "discernibility"}
    for method in ("optimal", "local"):
        timed(adult[:500], k=2, method=method, **common)

    seconds, unconfirmed = {}, 0
    for name, asked in MODELS.items():
        runs = [("optimal", 0.0), ("optimal", 0.05), ("local", 0.0)]
        known = (*OPTIMA[name], LOCAL_BY_ARX.get(name))
        for (method, spare), by_arx in zip(runs, known, strict=True):
            result, took = timed(adult, method=method, max_suppressed=spare, **asked, **common)
            found, seconds[name, method, spare] = result.summary["discernibility"], took
            print(f"{name}, {method}, {spare:.0%}: DM {found:,}, loss {result.summary['loss']:.3f}")
            if method == "optimal":
                targets.at_most("    DM, off the optimum by", abs(found - by_arx), 0)
                targets.at_most("    Seconds", took, 1)
            elif by_arx:
                targets.at_most(f"    DM over ARX's, in {took:.2f} s", found / by_arx, 1)
            if given.peers:
                unconfirmed += not confirm(given.peers, result, asked)
    if given.peers:
        targets.at_most("Outputs that pycanon does not confirm", unconfirmed, 0)
        for name, method, spare, least in (
            ("anjana", "optimal", 0.05, 10),
            ("anonypy", "local", 0, 50),
        ):
            theirs = peer(given.peers, name, given.adult, given.hierarchies)
            ours = seconds["k=5", method, spare]
            label = f"{name}, {theirs['seconds']:.1f} s, over {method}, {ours:.2f} s"
            targets.at_least(label, theirs["seconds"] / ours, least)

    tables = [larger(adult, rows) for rows in (100_000, 1_000_000)]
    for label, hierarchies in (("given", given.hierarchies), ("built", None)):
        for method in ("optimal", "local"):
            options = {"method": method, "hierarchies": hierarchies, "max_suppressed": 0.05}
            (_, small), (result, large) = (timed(table, k=5, **options) for table in tables)
            assert method == "local" or result.summary["proven_optimal"]
            targets.at_most(f"A million rows, {method}, {label} hierarchies: seconds", large, 60)
            targets.at_most("    Over a tenth of them", large / small, 13)
    return targets.missed


if __name__ == "__main__":
    sys.exit(main())
