"""The time of every attack at knowledge 2 to 5, and the share singled out, as a Markdown table.

python benchmarks/risk_on_real_data.py FIXES.csv...
"""

import sys
import time
import warnings
from pathlib import Path

import trajanon as ta
from trajanon.core.parameters import ATTACK

KNOWLEDGE = (2, 3, 4, 5)


def outcome(sequences: ta.CellSequences, attack: str, knowledge: int) -> str:
    start = time.perf_counter()
    risks = ta.assess_risk(sequences, attack=attack, knowledge=knowledge)
    return f"{(risks.risk == 1).mean():.0%}, {time.perf_counter() - start:.1f} s"


def main(paths: list[Path]) -> None:
    warnings.simplefilter("ignore", ta.DataWarning)
    print(f"| Data | Attack | {' | '.join(map(str, KNOWLEDGE))} |")
    print("|---" * (2 + len(KNOWLEDGE)) + "|")
    for path in paths:
        trips = ta.read_trips(path)
        sequences = ta.generalize(trips, ta.tessellate(trips, min_people=1, max_radius=500))
        for attack in ATTACK.choices:
            row = " | ".join(outcome(sequences, attack, knowledge) for knowledge in KNOWLEDGE)
            print(f"| {path.name.split('.')[0]} | `{attack}` | {row} |", flush=True)


if __name__ == "__main__":
    main([Path(argument) for argument in sys.argv[1:]])
