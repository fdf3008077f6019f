"""How much of each slot is published: exactly, and as a release may state it."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from trajanon.core.kernels import Ints
from trajanon.products import protection
from trajanon.products.counting import Tally, count, sums_of
from trajanon.products.method import Method
from trajanon.products.population import Material, Population
from trajanon.products.records import kept_per_trip
from trajanon.publication.release import Coverage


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
    key: int
    """The sum of those of its trips."""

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


def count_slots(population: Population, shown: Collection[str]) -> list[SlotFigures]:
    """`shown` are the slots that have a row in a table beside the routes."""
    slots, counts = population.slots, count(population, _all_trips).only()
    in_cells, kept, moves, moves_kept = population.total(_sums)
    has_row = np.isin(slots.names.to_pylist(), list(shown)) | (kept > 0)
    is_named = (counts.people >= population.k) & np.isin(slots.group, slots.group[has_row])
    weighed = counts.weighed(counts.most_that_count(population.k))
    sums = (
        counts.people,
        counts.entries,
        weighed,
        in_cells,
        kept,
        moves,
        moves_kept,
        counts.trip_keys,
    )
    columns = (each.tolist() for each in (is_named, *sums))
    return list(map(SlotFigures, slots.names.to_pylist(), *columns))


def _all_trips(part: Material) -> Iterator[Tally]:
    yield Tally(np.arange(len(part.sequences)), np.zeros(len(part.sequences), np.int64))


def _sums(part: Material) -> Ints:
    trips = part.sequences.cells if part.shown is None else part.shown.trips
    is_kept = moves_kept = np.zeros(len(trips), np.int64)
    if part.shown is not None:
        is_kept = np.diff(part.shown.records.offsets(len(trips))).clip(max=1)
        moves_kept = kept_per_trip(trips, part.shown.records)
    by_trip = trips.lengths > 0, is_kept, np.maximum(trips.lengths - 1, 0), moves_kept
    return np.array([sums_of(part.slots.of_trip, each, len(part.slots.names)) for each in by_trip])


def coverage_of(
    figures: Sequence[SlotFigures], method: Method | None, k: int
) -> tuple[Coverage, ...]:
    base = protection.base_of(k)
    draws = protection.draws(np.array([each.key for each in figures]), base)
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
