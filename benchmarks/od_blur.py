"""The blur of od.csv, beside the greedy choice on the same tree, and a bound on a small case.

python benchmarks/od_blur.py porto.csv.gz san_francisco.csv.gz
"""

import sys
import warnings
from collections import defaultdict
from pathlib import Path

import numpy as np
from harness import Targets

import trajanon as ta
from trajanon.areas.tree import AreaTree, tree_of
from trajanon.products.crowds import within_weight
from trajanon.products.od.assignment import assign

sys.path.append(str(Path(__file__).parent.parent))
from tests.naive import publication as naive

SMALL = 400


def greedy(ends: np.ndarray, person: np.ndarray, tree: AreaTree, k: int, due: int) -> float:
    """The smallest pair of areas takes what is left, until enough trips are published."""
    members, areas = defaultdict(list), np.full_like(ends, -1)
    for trip, own in enumerate(ends):
        for pair in naive.pairs_holding(tree, own):
            members[pair].append(trip)
    for pair in sorted(members, key=lambda pair: tree.spreads[list(pair)].sum()):
        left = np.array(members[pair])
        left = left[areas[left, 0] < 0]
        if due > 0 and len(set(person[left])) >= k:
            left = left[within_weight(np.zeros_like(left), person[left], k)]
            areas[left], due = pair, due - len(left)
    ends, areas = ends[areas[:, 0] >= 0], areas[areas[:, 0] >= 0]
    apart = np.linalg.norm(tree.centres[ends] - tree.centres[areas], axis=2)
    return float(apart[ends != tree.outside].mean())


def over_the_bound(trips: ta.Trips) -> float:
    """Some trips on large cells, each as another person's."""
    sequences = ta.generalize(trips, min_people=16, max_radius=2_000)
    tree, random = tree_of(sequences.cell_map), np.random.default_rng(0)
    ends = random.choice(sequences.ends()[1], SMALL, replace=False)
    areas = assign(ends, np.arange(SMALL), tree, 5, SMALL, int(0.95 * SMALL))
    placed = areas[:, 0] >= 0
    found = sum(naive.blur(tree, *each) for each in zip(ends[placed], areas[placed], strict=True))
    print(f"  {SMALL} trips on {len(sequences.labels)} cells at k=5:", end=" ")
    return found / naive.least_blur(tree, ends, 5, placed.sum())


def main(files: list[str]) -> bool:
    warnings.simplefilter("ignore", ta.DataWarning)
    targets = Targets()
    for file in files:
        trips = ta.read_trips(file)
        for k in (5, 16):
            sequences = ta.generalize(trips, min_people=k, max_radius=500)
            od = ta.publish(sequences, k=k, tables="od").summary["tables"]["od"]
            (inside, ends), tree = sequences.ends(), tree_of(sequences.cell_map)
            person = sequences.index.person.codes[inside]
            baseline = greedy(ends, person, tree, k, int(0.95 * len(trips)))
            print(f"{Path(file).name}, k={k}: {od['blur']:.0f} m in {od['rows']:,} rows")
            targets.at_least("  per cent of the trips", 100 * od["kept"], 95)
            targets.at_most(f"  blur / greedy's {baseline:.0f} m", od["blur"] / baseline, 0.95)
        print(f"{over_the_bound(trips):.3f} times the least possible blur", flush=True)
    return targets.missed


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
