"""How much of each slot is published: exactly, and as a release may state it."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np

from trajanon.areas.sequences import CellSequences
from trajanon.core.kernels import Ints
from trajanon.core.ragged import people_per
from trajanon.products import protection
from trajanon.products.crowds import within_weight
from trajanon.products.method import Method
from trajanon.products.records import Records, kept_per_trip
from trajanon.publication.release import Coverage
from trajanon.trips.slots import Slots


class SlotFigures(NamedTuple):
    """Exact, and so not for publication."""

    name: str
    is_named: bool
    """Whether the release may speak of it: it has k people, and its group has a record."""
    people: int
    trips: int
    trips_weighed: int
    trips_in_cells: int
    trips_kept: int
    moves: int
    moves_kept: int

    @property
    def all_moves(self) -> int:
        """A trip in no cell is taken to be as long as the others, or its loss would not show."""
        return self.moves * self.trips // max(self.trips_in_cells, 1)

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
    sequences: CellSequences, slots: Slots, records: Records, k: int, shown: Collection[str] = ()
) -> list[SlotFigures]:
    """`shown` are the slots that have a row in a table beside the routes."""
    slot, size, trips = slots.of_trip, len(slots.names), sequences.cells
    people = people_per(slot, sequences.index.person.codes, size)
    has_row = np.isin(slots.names.to_pylist(), list(shown))
    has_row[slot[records.trip]] = True
    is_named = (people >= k) & np.isin(slots.group, slots.group[has_row])
    by_trip = (
        np.ones(len(trips)),
        within_weight(slot, sequences.index.person.codes, k),
        trips.lengths > 0,
        np.diff(records.offsets(len(trips))) > 0,
        np.maximum(trips.lengths - 1, 0),
        kept_per_trip(trips, records),
    )
    sums = [np.bincount(slot, each, size).astype(np.int64).tolist() for each in by_trip]
    return list(
        map(SlotFigures, slots.names.to_pylist(), is_named.tolist(), people.tolist(), *sums)
    )


def coverage_of(
    figures: Sequence[SlotFigures], slot: Ints, keys: Ints, method: Method | None, k: int
) -> tuple[Coverage, ...]:
    """`slot` and `keys` are those of the trips."""
    base = protection.base_of(k)
    draws = protection.draws(protection.sums_of(slot, keys, len(figures)), base)
    return tuple(
        _rounded(each, draw, base, method)
        for each, draw in zip(figures, draws, strict=True)
        if each.is_named
    )


def _rounded(slot: SlotFigures, draw: Ints, base: int, method: Method | None) -> Coverage:
    """A slot's totals share one draw, so that what is kept whole reads as kept whole."""

    def total(count: int) -> int:
        return int(protection.rounded(np.array(count), draw, base))

    def share(kept: int, of: int, is_public: bool = False) -> float:
        if not kept or total(kept) == total(of):
            return float(kept > 0)
        return _nearest(20 * (kept if is_public else total(kept)), total(of)) / 20

    trips = total(slot.trips_weighed)
    unit = 10 ** max(len(str(trips)) - 2, 0)
    trips = _nearest(trips, unit) * unit
    if method is None:
        return Coverage(slot.name, trips, None, None)
    trips_kept = share(slot.trips_kept, slot.trips, is_public=method.counts_kept_trips)
    moves_kept = None if method.joins_ends else share(slot.moves_kept, slot.all_moves)
    return Coverage(slot.name, trips, trips_kept, moves_kept)


def _nearest(dividend: int, divisor: int) -> int:
    return (2 * dividend + divisor) // (2 * divisor)
