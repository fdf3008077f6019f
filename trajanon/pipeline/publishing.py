"""From each trip's records to a release, which has no link back to the trips."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from trajanon import parameters as p
from trajanon.kam.crowds import people_per
from trajanon.kam.methods import Method
from trajanon.model.fixes import PERSON
from trajanon.model.moves import kept_per_trip
from trajanon.model.ragged import Ragged
from trajanon.model.records import Records
from trajanon.model.release import Coverage, Release
from trajanon.model.sequences import CellSequences
from trajanon.preprocessing.slots import Slots


class SlotFigures(NamedTuple):
    """Exact, and so not for publication."""

    name: str
    is_named: bool
    """Whether the release may speak of it: it has k people, and its group has a record."""
    people: int
    trips: int
    trips_kept: int
    moves: int
    moves_kept: int

    def as_shares(self) -> dict[str, Any]:
        return {
            "slot": self.name,
            "people": self.people,
            "trips": self.trips,
            "trips_kept": self.trips_kept / self.trips,
            "moves_kept": self.moves_kept / max(self.moves, 1),
            "named_in_public": self.is_named,
        }


def count_slots(
    sequences: CellSequences, slots: Slots, records: Records, k: int
) -> list[SlotFigures]:
    slot, size, trips = slots.of_trip, len(slots.names), sequences.cells
    people = people_per(slot, sequences.index.person.codes, size)
    is_named = (people >= k) & np.isin(slots.group, slots.group[slot[records.trip]])
    by_trip = (
        np.ones(len(trips)),
        np.diff(records.offsets(len(trips))) > 0,
        np.maximum(trips.lengths - 1, 0),
        kept_per_trip(trips, records),
    )
    sums = [np.bincount(slot, each, size).astype(np.int64).tolist() for each in by_trip]
    return list(
        map(SlotFigures, slots.names.to_pylist(), is_named.tolist(), people.tolist(), *sums)
    )


def make_release(
    sequences: CellSequences,
    slots: Slots,
    records: Records,
    method: Method,
    figures: Sequence[SlotFigures],
    stated: Mapping[str, Any],
) -> Release:
    row = records.rows(slots.of_trip)
    count = np.bincount(row)
    example = np.empty(len(count), np.int64)
    example[row] = np.arange(len(row))
    distinct, cell_map = records.cells.take(example), sequences.cell_map
    used, values = np.unique(distinct.values, return_inverse=True)
    # A label or a slot that no record uses may be one person's alone.
    labels = sequences.labels.take(used)
    used_slots, slot_of_row = np.unique(slots.of_trip[records.trip[example]], return_inverse=True)
    if cell_map is not None:
        cell_map, places = cell_map.published(used)
        values, labels = places[values], cell_map.labels()

    own = {"kam-rec": "min_trip_share", "kam-split": "min_cells"}.get(method.name)
    names = ["allow_small_counts", own, "max_repeats" if method.max_repeats else None]
    settings = {name: getattr(method, name) for name in names if name}
    return Release(
        records=Ragged.from_lengths(values, distinct.lengths),
        count=count,
        slot=slot_of_row,
        slots=slots.names.take(used_slots),
        labels=labels,
        cell_map=cell_map,
        method=method.name,
        k=method.k,
        unit=stated.get("unit") or sequences.intake.unit or PERSON,
        settings={**settings, **slots.settings, **sequences.intake.settings},
        coverage=tuple(_rounded(each) for each in figures if each.is_named),
        citation=p.values_of(p.CITATION, stated),
    )


def _rounded(slot: SlotFigures) -> Coverage:
    unit = 10 ** max(len(str(slot.trips)) - 2, 0)
    share = _nearest(20 * slot.moves_kept, max(slot.moves, 1)) / 20
    return Coverage(slot.name, _nearest(slot.trips, unit) * unit, share)


def _nearest(dividend: int, divisor: int) -> int:
    return (2 * dividend + divisor) // (2 * divisor)
