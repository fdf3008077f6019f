"""Two harmless counts tell whether one patient has diabetes, until they carry noise.

It needs the `dp` extra.
"""

import tempfile
from pathlib import Path

import pandas as pd

from trajanon import noise

TRIES = 100
patients = pd.DataFrame(
    {"name": list("ABCDEF"), "diabetes": ["yes", "no", "yes", "yes", "no", "yes"]}
)


def exact(table: pd.DataFrame, conditions: list[str]) -> int:
    rows = table[table["diabetes"] == "yes"]
    return len(rows[rows["name"] != "A"] if "name!=A" in conditions else rows)


def noisy(table: pd.DataFrame, conditions: list[str]) -> int:
    result = noise.count(table, where=conditions, per_row=True, epsilon=0.1, ledger=ledger)
    return result.table["value"][0]


with tempfile.TemporaryDirectory() as folder:
    # A real budget would allow one try. This one allows many, to see how often a try succeeds.
    ledger = Path(folder, "ledger.json")
    noise.create_ledger(ledger, epsilon=0.2 * TRIES)
    for count in (exact, noisy):
        right = 0
        for truth in ["yes", "no"] * (TRIES // 2):
            patients.loc[0, "diabetes"] = truth
            gap = count(patients, ["diabetes=yes"]) - count(patients, ["diabetes=yes", "name!=A"])
            right += (gap > 0) == (truth == "yes")
        print(f"With {count.__name__} counts, the attacker is right {right} times in {TRIES}.")
