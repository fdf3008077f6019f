"""Utility by k and method on cells of 500 m, as a Markdown table.

python benchmarks/utility.py FIXES.csv...
"""

import sys
import warnings
from pathlib import Path

import trajanon as ta

CROWDS = (5, 16, 32)
COLUMNS = {
    "Trips": "trips_kept", "Moves": "moves_kept", "Cells a record": "mean_cells",
    "Flow error": "flow_error", "τ": "visit_tau", "Range error": "range_query_error",
    "Runs F1": "frequent_runs_f1", "OD div.": "od_divergence", "Length div.": "length_divergence",
    "Cluster F": "cluster_f",
}  # fmt: skip


def main(paths: list[Path]) -> None:
    warnings.simplefilter("ignore", ta.DataWarning)
    for path in paths:
        trips = ta.read_trips(path)
        table = ta.tradeoff(trips, k=CROWDS, max_radius=500)
        low, high = table.displacement_mean.min(), table.displacement_mean.max()
        print(f"\n{path.name}: a fix is {low:.0f} to {high:.0f} m from its seed on average\n")
        print(f"| Method | k | {' | '.join(COLUMNS)} |\n{'|---' * (len(COLUMNS) + 2)}|")
        for method, rows in table.groupby("method", sort=False):
            for _, row in rows.iterrows():
                figures = " | ".join(
                    f"{row[name]:.2f}".replace("nan", "-") for name in COLUMNS.values()
                )
                print(f"| `{method}` | {row.k} | {figures} |")
        ends = ta.tradeoff(trips, k=16, max_radius=(1000, 2000, 3000), method="ends")
        print(f"\nends at k=16:\n{ends[['max_radius', 'trips_kept', 'od_divergence']].round(2)}")


if __name__ == "__main__":
    main([Path(argument) for argument in sys.argv[1:]])
