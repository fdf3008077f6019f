"""How far a release misleads a reader who asks it the wrong question, at k=16 and 500 m.

python benchmarks/cannot_tell.py FIXES.csv TIMEZONE
"""

import sys
import warnings

import pandas as pd

import trajanon as ta

K, RADIUS = 16, 500
NIGHT, EVENING = "20:00-07:00", "16:00-20:00"


def arrivals(result: ta.Result) -> str:
    """At the cell where the records' ends overstate them most."""
    records = result.release.trajectories
    true = result.audit.original.str.split().str[-1].value_counts()
    shown = records.groupby(records.cells.str.split().str[-1])["count"].sum()
    cell = shown.sub(true, fill_value=0).idxmax()
    return f"{shown[cell]:,} ({true.get(cell, 0):,})"


def overstated(result: ta.Result) -> str:
    links = result.links.query(f"published_count >= {K}")
    return f"{(links.published_count > links.true_count).sum()} of {len(links)}"


def night_over_evening(result: ta.Result) -> str:
    moves = result.links.groupby("slot")[["published_count", "true_count"]].sum()
    return "{:.1f} ({:.1f})".format(*(moves.loc[NIGHT] / moves.loc[EVENING]))


def changed_links(result: ta.Result, method: str) -> str:
    """Of the 100 busiest links, those that differ by a quarter between two random halves."""
    trips = result.audit.query("original != ''").rename(columns={"original": "cells"})
    trips = trips[["user_id", "cells"]].sample(frac=1, random_state=0)
    halves = [ta.anonymize(trips[half::2], k=K, method=method).links for half in (0, 1)]
    both = pd.merge(*halves, on=["slot", "from_cell", "to_cell"], how="outer")
    both = both.filter(like="count").fillna(0)
    top = both.loc[(both.true_count_x + both.true_count_y).nlargest(100).index]
    pairs = (top.filter(like=kind) for kind in ("published_count", "true_count"))
    seeming, real = ((p.max(axis=1) > 1.25 * p.min(axis=1)).sum() for p in pairs)
    return f"{seeming} ({real})"


def main(path: str, timezone: str) -> None:
    warnings.simplefilter("ignore", ta.DataWarning)
    trips = ta.read_trips(path, timezone=timezone)
    print("| Method | Arrivals | Flows too high | Night over evening | Links that changed |")
    print("|---" * 5 + "|")
    for method in ("kam-rec", "kam-split", "links"):
        options = {"k": K, "max_radius": RADIUS, "method": method}
        whole = ta.anonymize(trips, **options)
        slotted = ta.anonymize(trips, time_slots=(7, 10, 16, 20), **options)
        row = arrivals(whole), overstated(whole), night_over_evening(slotted)
        print(f"| `{method}` | {' | '.join(row)} | {changed_links(whole, method)} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
