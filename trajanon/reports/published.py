"""The public files of a release, converted to the tables that maps and the atlas draw."""

import unicodedata
from collections.abc import Mapping
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from trajanon.areas.cell_map import OUTSIDE
from trajanon.core.ragged import Ragged, owners_of
from trajanon.reports.statements import Statements


def _kept_in_order(name: str) -> str:
    """Wrap a name that has right-to-left letters in left-to-right marks.

    Otherwise an arrow between two such names would seem to point the other way.
    """
    turns = any(unicodedata.bidirectional(letter) in ("R", "AL") for letter in name)
    return f"\N{LEFT-TO-RIGHT MARK}{name}\N{LEFT-TO-RIGHT MARK}" if turns else name


class Published:
    """A release, ready to draw. Cells and slots are numbered by index in `names` and `slots`."""

    def __init__(
        self, manifest: Mapping[str, Any], records: pa.Table, cells: Any = None, flows: Any = None
    ) -> None:
        self.manifest, self.cells, self._flows = manifest, cells, flows
        self.says = Statements(manifest)
        self.slots: list[str] = [entry["slot"] for entry in manifest["coverage"]]
        words = pc.split_pattern(records["cells"].cast(pa.large_string()), " ")
        labels = pc.list_flatten(words).cast(pa.string())
        if cells is None:
            ids = pc.unique(labels)
            self.names: list[str] = ids.to_pylist()
        else:
            ids = pa.array(cells["cell_id"].to_numpy()).cast(pa.string())
            self.names = [f"Cell {number}" for number in cells["cell_id"]]
        if self.says.kind == "zones":
            pairs = zip(cells["name"], cells["code"], strict=True)
            self.names = [name if name and name != code else f"Zone {code}" for name, code in pairs]
        if cells is not None and pc.any(pc.equal(labels, OUTSIDE)).as_py():
            ids = pa.concat_arrays([ids, pa.array([OUTSIDE])])
            self.names.append("Outside")
        self.names = list(map(_kept_in_order, self.names))
        lengths = pc.list_value_length(words).to_numpy()
        self.records = Ragged.from_lengths(pc.index_in(labels, ids).to_numpy(), lengths)
        self.slot = pc.index_in(records["slot"], pa.array(self.slots)).to_numpy()
        self.count = records["count"].to_numpy()

    @property
    def title(self) -> str:
        return str(self.manifest["title"] or "Mobility atlas")

    def parts_of(self, slot: str) -> dict[str, str | None]:
        words, settings = slot.split(" "), self.says.settings
        hours = words.pop() if "time_slots" in settings else None
        days = words.pop() if "split_weekend" in settings else None
        group = " ".join(words) if "grouped" in settings else None
        return {"group": group, "days": days, "hours": hours}

    def slots_named(self, name: str | None) -> list[int]:
        """The indices of the slots whose name, or parts of it, equal `name`. None means all."""

        def names_of(slot: str) -> set[str | None]:
            parts = list(filter(None, self.parts_of(slot).values()))
            return {
                None,
                slot,
                *(" ".join(some) for n in (1, 2) for some in combinations(parts, n)),
            }

        return [at for at, slot in enumerate(self.slots) if name in names_of(slot)]

    @cached_property
    def moves(self) -> pd.DataFrame:
        """`slot`, `origin`, `target` and `count` of every move, however rare."""
        at = np.flatnonzero(self.records.has_successor())
        row, cells = owners_of(self.records.offsets)[at], self.records.values
        each = pd.DataFrame(
            {
                "slot": self.slot[row],
                "origin": cells[at],
                "target": cells[at + 1],
                "count": self.count[row],
            }
        )
        return each.groupby(["slot", "origin", "target"], as_index=False).sum()

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """The moves that k people made, with a column `jump`.

        With the method `ends`, some of them start or end outside all cells.
        """
        moves = self.moves[(self.moves["count"] >= self.says.k) | self.says.is_rounded]
        # Both tables are sorted by slot and cells. A gap between a trip's two ends is not a jump.
        has_jumps = self._flows is not None and not self.says.method.joins_ends
        jump = self._flows["jump"].to_numpy(bool) if has_jumps else False
        return moves.reset_index(drop=True).assign(jump=jump)

    @cached_property
    def flows(self) -> pd.DataFrame:
        """The rows of `pairs` with both ends in a cell, as in the layer "flows"."""
        places = len(self.names if self.cells is None else self.cells)
        return self.pairs[self.pairs[["origin", "target"]].max(axis=1) < places]

    @cached_property
    def traffic(self) -> pd.DataFrame:
        """For each `slot` and `cell`: the moves `arriving` and `leaving`, and `staying`.

        `staying` counts the records of one cell.
        """
        single = np.flatnonzero(self.records.lengths == 1)
        cell = self.records.values[self.records.offsets[single]]
        parts = [
            self.moves.rename(columns={"target": "cell", "count": "arriving"}),
            self.moves.rename(columns={"origin": "cell", "count": "leaving"}),
            pd.DataFrame({"slot": self.slot[single], "cell": cell, "staying": self.count[single]}),
        ]
        columns = ["slot", "cell", "arriving", "leaving", "staying"]
        every = pd.concat([part.reindex(columns=columns, fill_value=0) for part in parts])
        return every.groupby(["slot", "cell"], as_index=False).sum()

    @cached_property
    def coverage(self) -> list[dict[str, Any]]:
        """For each slot, the rounded number of `trips` and the approximate share `kept`.

        The share is of trips if the method joins their ends, and otherwise of moves.
        """
        shown = np.bincount(self.slot, self.count, len(self.slots))
        found = []
        for entry, records in zip(self.manifest["coverage"], shown, strict=True):
            # Format 1 does not state `trips_kept`, but its exact counts let us compute it.
            exact = min(int(20 * records / entry["trips"] + 0.5) / 20, 1)
            trips_kept = entry.get("trips_kept", exact)
            kept = trips_kept if self.says.method.joins_ends else entry["moves_kept"]
            found.append({"name": entry["slot"], "trips": entry["trips"], "kept": kept})
        return found
