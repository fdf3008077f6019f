"""Each method on ten million fixes, beside kam-rec; and the trade-off on a file of real fixes.

python benchmarks/methods.py [FIXES.csv]
"""

import sys
import tempfile
from pathlib import Path

from harness import Targets, cost_of, write_city
from main_job import PEOPLE, ROUNDS, anonymize, median_seconds

METHODS = ("kam-rec", "kam-split", "links", "ends")


def main(folder: Path, real: list[str]) -> bool:
    large = folder / "large.csv"
    write_city(large, PEOPLE)
    for method in METHODS:
        anonymize(large, "--method", method)  # compiles the kernels
    rounds = [[anonymize(large, "--method", method) for method in METHODS] for _ in range(ROUNDS)]
    seconds = {m: median_seconds([costs[at] for costs in rounds]) for at, m in enumerate(METHODS)}
    print(", ".join(f"{method} {taken:.1f} s" for method, taken in seconds.items()))

    targets = Targets()
    for method in METHODS[1:]:
        targets.at_most(f"{method} / kam-rec", seconds[method] / seconds["kam-rec"], 1)
    for path in real:
        lists = ("-k", "2,4,8,16,32", "--max-radius", "250,500,1000")
        cost = cost_of("-m", "trajanon", "tradeoff", path, *lists, "-o", folder / Path(path).name)
        print(f"The trade-off of 75 settings on {Path(path).name}: {cost.seconds:.0f} s")
    return targets.missed


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(Path(scratch), sys.argv[1:]))
