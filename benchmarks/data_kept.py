"""The share of moves that each method keeps, as a Markdown table.

python benchmarks/data_kept.py SEQUENCES.csv...
"""

import sys
import warnings
from pathlib import Path

import trajanon as ta


def kept(sequences: ta.CellSequences, k: int, method: str, small_counts: bool) -> str:
    result = ta.anonymize(sequences, k=k, method=method, allow_small_counts=small_counts)
    figures = result.summary["kept"]
    false = f" ({figures['false_moves']:.1%})" if method == "kam-rec" else ""
    return f"{figures['moves_kept']:.3f}{false}"


def main(paths: list[Path]) -> None:
    warnings.simplefilter("ignore", ta.DataWarning)
    print(
        "| Data | k | `kam-cut` | `kam-rec` | `kam-cut`, small counts | `kam-rec`, small counts |"
    )
    print("|---" * 6 + "|")
    for path in paths:
        sequences = ta.read_sequences(path)
        for k in (5, 16):
            row = [kept(sequences, k, m, s) for s in (False, True) for m in ("kam-cut", "kam-rec")]
            print(f"| {path.name.split('.')[0]} | {k} | {' | '.join(row)} |")


if __name__ == "__main__":
    main([Path(argument) for argument in sys.argv[1:]])
