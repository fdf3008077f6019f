"""The share of moves that each method keeps, as a Markdown table.

python benchmarks/data_kept.py SEQUENCES.csv...
"""

import sys
import warnings
from pathlib import Path

import trajanon as ta

KAM = ("kam-cut", "kam-rec", "kam-split")
VARIANTS = [*((method, False) for method in (*KAM, "links")), *((method, True) for method in KAM)]


def kept(sequences: ta.CellSequences, k: int, method: str, small_counts: bool) -> str:
    figures = ta.anonymize(sequences, k=k, method=method, allow_small_counts=small_counts).utility
    aside = {
        "kam-rec": f" ({figures['false_moves']:.1%})",
        "kam-split": f" ({figures['mean_cells']:.2f})",
    }
    return f"{figures['moves_kept']:.3f}{aside.get(method, '')}"


def main(paths: list[Path]) -> None:
    warnings.simplefilter("ignore", ta.DataWarning)
    headings = (f"`{method}`{', small counts' * small}" for method, small in VARIANTS)
    print(f"| Data | k | {' | '.join(headings)} |\n{'|---' * (len(VARIANTS) + 2)}|")
    for path in paths:
        sequences = ta.read_sequences(path)
        for k in (5, 16):
            row = [kept(sequences, k, *variant) for variant in VARIANTS]
            print(f"| {path.name.split('.')[0]} | {k} | {' | '.join(row)} |")


if __name__ == "__main__":
    main([Path(argument) for argument in sys.argv[1:]])
