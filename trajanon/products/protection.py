"""Crowd, Weight and Rounding. They are applied here, and only here, for every product.

A count goes up or down to a multiple of the base, at random and so without bias. The draw follows
from the count's name and from the trips behind it. A second run draws the same, so asking again
teaches nothing, and whoever lacks those trips cannot tell which way it went.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trajanon.areas.sequences import CellSequences
from trajanon.core.ids import plain_ids
from trajanon.core.kernels import Flags, Ints, in_threads
from trajanon.core.ragged import people_per
from trajanon.io.fixes import TRIP
from trajanon.products.checksums import checksums
from trajanon.products.crowds import are_all_different, earlier_copies, within_weight
from trajanon.products.product import Product, SlottedTrips
from trajanon.products.records import Records, Rows

LARGEST_BASE = 5


@dataclass(frozen=True)
class Protection:
    k: int
    max_repeats: int | None = None


@dataclass(frozen=True, eq=False)
class Protected:
    """The entries of a product that may be published. They name trips, so this is private."""

    product: Product
    trips: SlottedTrips
    records: Records
    labels: pa.Array

    def public_rows(self, slots: pa.Array, keys: Ints) -> Rows:
        """With the counts as they are published. `keys` are those of the trips, for Rounding."""
        rows, row = self.records.tabulate(self.trips.slot)
        if not self.product.is_rounded:
            return rows
        texts = (slots.take(rows.slot).to_pylist(), rows.cells.as_text(self.labels).to_pylist())
        names = [f"{slot},{values}" for slot, values in zip(*texts, strict=True)]
        base = base_of(self.trips.k)
        drawn = draws(names, row, keys[self.records.trip], base)
        return replace(rows, count=rounded(rows.count, drawn, base))

    def public_table(self, rows: Rows, slots: pa.Array) -> pa.Table:
        columns = [slots.take(rows.slot), *self.product.values(rows.cells, self.labels), rows.count]
        return pa.table(columns, ["slot", *self.product.columns, "count"])


def protect(product: Product, sequences: CellSequences, slot: Ints, rules: Protection) -> Protected:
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
    return Protected(product, trips, kept, labels)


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


def keys_of_trips(sequences: CellSequences) -> Ints:
    """A number for each trip, from its person and the texts of its start and its route.

    What follows the order of the rows is left out: the numbers of trips that stand for people, and
    which of a person's equal ready sequences, with their starts, Weight withholds.
    """
    people = None
    if sequences.log.unit != TRIP:
        people = pc.utf8_ltrim(plain_ids(sequences.index.person.names), "'")

    def keys_of(rows: slice) -> Ints:
        trips = sequences.between(rows)
        parts = [] if people is None else [people.take(trips.index.person.codes)]
        parts += [] if trips.cell_map is None else [trips.index.start.as_text()]
        columns = (p.cast(pa.large_string()) for p in (*parts, trips.cells.as_text(trips.labels)))
        texts = pc.binary_join_element_wise(*columns, pa.scalar(",", pa.large_string()))
        return checksums(texts)

    return np.concatenate(in_threads(keys_of, sequences.index.in_parts()))


def draws(names: Sequence[str], row: Ints, keys: Ints, base: int) -> Ints:
    """For each name a whole number under `base`. `row` says which name each key belongs to."""
    sums = np.zeros(len(names), np.int64)
    np.add.at(sums, row, keys.astype(np.int64))
    texts = (f"{name},{key}".encode() for name, key in zip(names, sums.tolist(), strict=True))
    return np.array([int.from_bytes(hashlib.sha256(text).digest()) % base for text in texts], int)


def rounded(counts: Ints, draw: Ints, base: int) -> Ints:
    multiples: Ints = (counts // base + (draw < counts % base)) * base
    return multiples
