"""Twelve months of flows and origin-destination pairs on one budget, and what really changed.

It needs the `dp` extra, and writes into a new folder whose name starts with monthly.
"""

import tempfile
import warnings
from pathlib import Path

import pandas as pd

import trajanon as ta
from trajanon import noise

# The made-up fixes have a few GPS jumps, which each month would report.
warnings.filterwarnings("ignore", ".* rows are in no trip", ta.DataWarning)
folder = Path(tempfile.mkdtemp(prefix="monthly-", dir="."))
ledger = folder / "budget.json"
# A real city has far more people, and can afford a far smaller budget.
noise.create_ledger(ledger, epsilon=48)
cells = {"grid": 3_000, "bounds": (-35.1, 41.92, -34.9, 42.08), "ledger": ledger}

months = {}
for month in range(1, 13):
    # Made-up data. In July, most people are away.
    fixes = ta.synthetic_city(people=60 if month == 7 else 300, seed=month)
    trips = ta.read_trips(fixes, independent=True)
    months[month] = noise.flows(
        trips, epsilon=3, max_per_person=10, period=f"Month {month}", **cells
    )
    months[month].write(folder / f"flows-{month:02}.csv", reports=month == 12)
    pairs = noise.od(trips, epsilon=1, max_per_person=4, **cells)
    pairs.write(folder / f"od-{month:02}.csv", reports=month == 12)

counts = pd.DataFrame({month: result.table["count"] for month, result in months.items()})
stands_out = counts.diff(axis=1).abs() >= months[1].about["change_threshold"]
print("Links whose change from the month before stands out from the noise:")
print(stands_out.sum().to_string())
print("Budget left:", noise.read_ledger(ledger).remaining)
print("The last month's map:", folder / "flows-12.html")
