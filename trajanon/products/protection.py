"""Crowd, Weight and Rounding. They are applied here to the routes, and in `tabulating` to tables.

A count goes up or down to a multiple of the base, at random and so without bias. The draw follows
from the trips behind it alone. So a second run draws the same, and so does any other row of the
same trips: neither asking again nor an average teaches anything. Whoever lacks those trips cannot
tell which way it went.
"""

import hashlib
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from trajanon.areas.sequences import CellSequences
from trajanon.core.kernels import Flags, Ints
from trajanon.core.ragged import number_distinct, people_per
from trajanon.products.counting import sums_of
from trajanon.products.crowds import are_all_different, earlier_copies, within_weight
from trajanon.products.method import Method
from trajanon.products.product import SlottedTrips
from trajanon.products.records import Records, Rows

LARGEST_BASE = 5


@dataclass(frozen=True)
class Protection:
    k: int
    max_repeats: int | None = None


@dataclass(frozen=True, eq=False)
class Protected:
    """The entries of a product that may be published. They name trips, so this is private."""

    product: Method
    trips: SlottedTrips
    records: Records
    labels: pa.Array
    row: Ints
    """Each record's place in the public table."""

    def public_rows(self, keys: Ints) -> Rows:
        """With the counts as they are published. `keys` are those of the trips, for Rounding."""
        rows = self.records.tabulate(self.trips.slot, self.row)
        if not self.product.is_rounded:
            return rows
        base = base_of(self.trips.k)
        drawn = draws(sums_of(self.row, keys[self.records.trip], len(rows.count)), base)
        return replace(rows, count=rounded(rows.count, drawn, base))

    def public_table(self, rows: Rows, slots: pa.Array) -> pa.Table:
        columns = [slots.take(rows.slot), rows.cells.as_text(self.labels), rows.count]
        return pa.table(columns, ["slot", *self.product.columns, "count"])


def protect(product: Method, sequences: CellSequences, slot: Ints, rules: Protection) -> Protected:
    trips = SlottedTrips(product.counted_trips(sequences), slot, rules.k)
    records, labels = product.entries(trips)
    row, person = records.rows(slot), trips.person[records.trip]
    if are_all_different(person):
        # Nobody has two entries, so there is nothing to weigh.
        counts, people = np.ones(len(row), np.bool_), np.bincount(row)
    else:
        counts = _within_limits(row, person, trips.route[records.trip], rules)
        people = people_per(row, person, 0)
    if not product.has_own_crowds:
        counts &= (people >= rules.k)[row]
    kept = records if counts.all() else records.only(counts)
    return Protected(product, trips, kept, labels, number_distinct(row[counts])[0])


def _within_limits(row: Ints, person: Ints, route: Ints, rules: Protection) -> Flags:
    # By route, so that the order of the input does not decide which of a person's repeats count.
    order = np.argsort(route, kind="stable")
    row, person, counts = row[order], person[order], np.empty(len(row), np.bool_)
    counts[order] = within_weight(row, person, rules.k)
    if rules.max_repeats is not None:
        counts[order] &= earlier_copies(row, person) < rules.max_repeats
    return counts


def base_of(k: int) -> int:
    return min(k, LARGEST_BASE)


def draws(sums: Ints, base: int) -> Ints:
    """For each sum of keys, a whole number under `base`."""
    digests = (hashlib.sha256(str(key).encode()).digest() for key in sums.tolist())
    return np.array([int.from_bytes(digest) % base for digest in digests], int)


def rounded(counts: Ints, draw: Ints, base: int) -> Ints:
    multiples: Ints = (counts // base + (draw < counts % base)) * base
    return multiples
