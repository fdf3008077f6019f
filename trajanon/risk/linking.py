"""The linking attack on trips, before and after they are published."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from trajanon.core.kernels import Floats, Ints
from trajanon.core.ragged import Ragged, number_distinct, owners_of
from trajanon.products.records import Records, kept_per_trip
from trajanon.risk.crowds import smallest_crowds
from trajanon.risk.index import Histories


@dataclass(frozen=True, eq=False)
class Publication:
    """Trips in order of person, and the records that they became, in order of trip."""

    person: Ints
    slot: Ints
    originals: Ragged
    records: Ragged
    trip_of_record: Ints

    def before(self, known: int, only: Ints | None = None) -> Floats:
        """Each trip's highest probability of re-identification, if it were published unchanged.

        With `only`, just those trips are attacked, but they are still compared with all trips.
        """
        trips = np.flatnonzero(self.originals.lengths)
        stage = f"Attacking the trips, {known} known"
        targets = np.arange(len(trips)) if only is None else trips.searchsorted(only)
        crowds = smallest_crowds(self._original_histories, targets, known, stage)
        return self._highest(trips[targets], crowds.size)

    def after(self, known: int) -> Floats:
        """Each trip's highest probability of re-identification from the published records.

        It is 0 for a trip whose records are too short to hold what the attacker knows.
        """
        trip = self.trip_of_record
        # A record is part of its trip, so its instances are exactly the trip's that match it.
        needed = np.minimum(self.originals.lengths[trip], known)
        targets = np.flatnonzero(self.records.lengths >= needed)
        if not len(targets):
            return np.zeros(len(self.person))
        stage = f"Attacking the release, {known} known"
        crowds = smallest_crowds(self._published_histories, targets, known, stage)
        return self._highest(trip[targets], crowds.size)

    def by_skipped_cell(self) -> Floats:
        """Each trip's highest probability of re-identification through a cell that it skips.

        The attacker knows a cell that the record leaves out and the cells on either side, and looks
        for records that go directly from one to the other. It is 0 where nothing is skipped.
        """
        kept = kept_per_trip(self.originals, Records(self.records, self.trip_of_record))
        is_altered = kept < np.bincount(self.trip_of_record, self.records.lengths - 1, len(kept))
        if not is_altered.any():
            return np.zeros(len(self.person))
        move, trip = self._moves(self.records, self.trip_of_record)
        altered, suspects = np.flatnonzero(is_altered), np.flatnonzero(is_altered[trip])
        real, real_trip = self._moves(self.originals.take(altered), altered)
        kind, kinds = number_distinct(np.concatenate([move, real]))
        own = kind + np.concatenate([trip, real_trip]).astype(np.int64) * len(kinds)
        skips = suspects[~np.isin(own[suspects], own[len(move) :])]
        holders = number_distinct(
            self.person[trip].astype(np.int64) * len(kinds) + kind[: len(move)]
        )[1]
        return self._highest(trip[skips], np.bincount(holders % max(len(kinds), 1))[kind[skips]])

    @cached_property
    def _original_histories(self) -> Histories:
        trips = np.flatnonzero(self.originals.lengths)
        return self._histories(self.originals.take(trips), trips)

    @cached_property
    def _published_histories(self) -> Histories:
        return self._histories(self.records, self.trip_of_record)

    @cached_property
    def _cells(self) -> int:
        return int(self.originals.values.max(initial=0)) + 1

    def _in_slot(self, cells: Ragged, trip: Ints) -> Ints:
        """A code for each (slot, cell). The attacker knows the slot, so slots share no place."""
        slots = np.repeat(self.slot[trip].astype(np.int64), cells.lengths)
        places: Ints = slots * self._cells + cells.values
        return places

    def _histories(self, cells: Ragged, trip: Ints) -> Histories:
        symbols = number_distinct(self._in_slot(cells, trip))[0]
        return Histories(Ragged.from_lengths(symbols, cells.lengths), self.person[trip])

    def _moves(self, cells: Ragged, trip: Ints) -> tuple[Ints, Ints]:
        at = np.flatnonzero(cells.has_successor())
        moves = self._in_slot(cells, trip)[at] * self._cells + cells.values[at + 1]
        return moves, trip[owners_of(cells.offsets)[at]]

    def _highest(self, trips: Ints, crowds: Ints) -> Floats:
        probability = np.zeros(len(self.person))
        np.maximum.at(probability, trips, 1 / crowds)
        return probability


def distribution(probability: Floats, k: int) -> dict[str, Any]:
    """Statistics of the trips' probabilities. Each percentile is a value that really occurs."""
    median, high, highest = np.quantile(probability, [0.5, 0.99, 1], method="inverted_cdf")
    values, counts = np.unique(probability, return_counts=True)
    return {
        "median": float(median),
        "percentile_99": float(high),
        "highest": float(highest),
        "at_most_1_in_k": float((probability <= 1 / k).mean()),
        "singled_out": float((probability == 1).mean()),
        "trips_by_probability": list(zip(values.tolist(), counts.tolist(), strict=True)),
    }


def verdict(linking: list[dict[str, Any]], after_skip: Floats, k: int) -> dict[str, Any]:
    """A summary of the attacks, and whether no probability in the release is over 1/k.

    `linking` has the distributions before and after publication, for each amount of knowledge.
    """
    skipping = after_skip[after_skip > 0]
    highest = float(skipping.max(initial=0))
    return {
        "k": k,
        "trips": len(after_skip),
        "passed": max(highest, *(row["after"]["highest"] for row in linking)) <= 1 / k,
        "linking": linking,
        "skipped_cell": {
            "trips": len(skipping),
            "over_1_in_k": int((skipping > 1 / k).sum()),
            "singled_out": int((skipping == 1).sum()),
            "highest": highest,
        },
    }
