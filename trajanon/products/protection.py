"""Crowd, Weight and Rounding. They are applied here, and only here, for every product.

A count goes up or down to a multiple of the base, at random and so without bias. The draw follows
from the trips behind it alone. So a second run draws the same, and so does any other row of the
same trips: neither asking again nor an average teaches anything. Whoever lacks those trips cannot
tell which way it went.
"""

import hashlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trajanon.areas.sequences import CellSequences
from trajanon.core.ids import Ids, in_natural_order, plain_ids
from trajanon.core.kernels import Flags, Ints, in_threads
from trajanon.core.ragged import number_distinct, people_per
from trajanon.io.fixes import TRIP
from trajanon.io.values.ids import encode_ids
from trajanon.products.checksums import checksums
from trajanon.products.crowds import (
    are_all_different,
    doubled_medians,
    earlier_copies,
    most_that_count,
    within_weight,
)
from trajanon.products.method import Method
from trajanon.products.product import SlottedTrips
from trajanon.products.records import Records, Rows
from trajanon.products.table import Drawn, Material, Table, Tally

LARGEST_BASE = 5
NO_ROW = np.iinfo(np.int32).max
_LARGEST = 10**9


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

    def public_rows(self, keys: Ints) -> Rows:
        """With the counts as they are published. `keys` are those of the trips, for Rounding."""
        rows, row = self.records.tabulate(self.trips.slot)
        if not self.product.is_rounded:
            return rows
        base = base_of(self.trips.k)
        drawn = draws(sums_of(row, keys[self.records.trip], len(rows.count)), base)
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
    return Protected(product, trips, kept, labels)


def _within_limits(row: Ints, person: Ints, route: Ints, rules: Protection) -> Flags:
    # By route, so that the order of the input does not decide which of a person's repeats count.
    order = np.argsort(route, kind="stable")
    row, person, counts = row[order], person[order], np.empty(len(row), np.bool_)
    counts[order] = within_weight(row, person, rules.k)
    if rules.max_repeats is not None:
        counts[order] &= earlier_copies(row, person) < rules.max_repeats
    return counts


@dataclass(frozen=True, eq=False)
class Tabulated:
    """A table as it is published, and what is private of it."""

    public: pa.Table
    drawn: Drawn | None
    repeats: int
    """How often the person behind a counted entry is in its row, on average and rounded up."""
    audit: Mapping[str, Ids]
    summary: Mapping[str, Any]
    private_parts: Callable[[], Iterator[pa.Table] | None]
    crowds: "Crowds"


class Crowds(NamedTuple):
    """For each trip, the people of its smallest row, or NO_ROW."""

    before: Ints
    """If every row were published, and none joined."""
    after: Ints

    @classmethod
    def none(cls, trips: int) -> "Crowds":
        return cls(*np.full((2, trips), NO_ROW, np.int32))


def smallest_rows(trip: Ints, row: Ints, material: Material) -> Ints:
    """As `Crowds` has them."""
    found = np.full(len(material.sequences), NO_ROW, np.int32)
    slots = material.slots.of_trip[trip].astype(np.int64)
    row, rows = number_distinct(row.astype(np.int64) * len(material.slots.names) + slots)
    np.minimum.at(
        found, trip, people_per(row, material.person[trip], len(rows)).astype(np.int32)[row]
    )
    return found


class _Sums(NamedTuple):
    """Exact figures of the published rows."""

    counts: int
    squares: int
    """Of what each person adds to each row."""
    kept: float
    given: float
    largest_share: float


def tabulate(table: Table, material: Material, keys: Ints) -> Tabulated:
    """Every row that k people fill, weighed and rounded, with its medians."""
    kinds = dict.fromkeys(("slot", *table.columns), pa.string()) | {"count": pa.int64()}
    kinds |= {each.name: pa.float64() if each.decimals else pa.int64() for each in table.figures}
    parts, audit, summary = [pa.schema(kinds).empty_table()], dict[str, Ids](), dict[str, Any]()
    sums, crowds = [_Sums(0, 0, 0, 0, 0)], Crowds.none(len(material.sequences))
    for tally in table.tallies(material):
        part, own = _published_rows(tally, material, keys, crowds)
        parts.append(part.cast(parts[0].schema))
        sums.append(own)
        audit, summary = {**audit, **tally.audit}, {**summary, **tally.summary}
    for trip, row in table.unjoined(material):
        np.minimum(crowds.before, smallest_rows(trip, row, material), out=crowds.before)
    counts, squares, kept, given, _ = map(sum, zip(*sums, strict=True))
    public = pa.concat_tables(parts)
    slot, first = (encode_ids(public[name], as_given=True) for name in ("slot", table.columns[0]))
    public = public.take(np.lexsort((in_natural_order(first).codes, slot.codes))).combine_chunks()
    figures = {"rows": len(public), "kept": summary.pop("trips_kept", kept / max(given, 1))}
    figures["largest_share"] = max(each.largest_share for each in sums)
    return Tabulated(
        public, table.drawn(material, public), -(-squares // max(counts, 1)), audit,
        figures | summary, partial(table.private_parts, material, keys), crowds,
    )  # fmt: skip


def _published_rows(
    tally: Tally, material: Material, keys: Ints, crowds: Crowds
) -> tuple[pa.Table, _Sums]:
    """It also lowers `crowds` to those of this tally."""
    k, size = material.k, max(len(tally.rows), 1)
    row, found = number_distinct(
        material.slots.of_trip[tally.trip].astype(np.int64) * size + tally.row
    )
    # A seat is one person in one row. The entries are in order of person, which a stable sort uses.
    seats = material.person[tally.trip].astype(np.int64) * len(found) + row
    order = np.argsort(seats, kind="stable")
    is_first = np.diff(seats[order], prepend=-1) != 0
    seat, row_of_seat = np.cumsum(is_first) - 1, row[order[is_first]]
    repeats = np.bincount(seat)
    most = most_that_count(row_of_seat, repeats, len(found), k)
    most = np.minimum(most, material.max_repeats or most)
    repeats = np.minimum(repeats, most[row_of_seat])
    count, squares = (sums_of(row_of_seat, each, len(found)) for each in (repeats, repeats**2))
    in_row = np.bincount(row_of_seat, minlength=len(found)).astype(np.int32)
    shown = np.flatnonzero(in_row >= k)
    np.minimum.at(crowds.before, tally.trip, in_row[row])
    np.minimum.at(crowds.after, tally.trip, np.where(in_row >= k, in_row, NO_ROW)[row])

    drawn = draws(sums_of(row, keys[tally.trip], len(found))[shown], base_of(k))
    slot, own = np.divmod(found[shown], size)
    table = tally.rows.take(own).add_column(0, "slot", material.slots.names.take(slot))
    table = table.append_column("count", pa.array(rounded(count[shown], drawn, base_of(k))))
    for figure, values in tally.figures.items():
        is_known = values[order] >= 0
        given, own_medians, _ = doubled_medians(
            seat[is_known], values[order[is_known]].clip(max=_LARGEST)
        )
        rows, medians, people = doubled_medians(row_of_seat[given], own_medians)
        column = np.full(len(found), np.nan)
        digits = (medians + 2 * figure.step) // (4 * figure.step)
        column[rows] = np.where(people >= k, digits / 10**figure.decimals, np.nan)
        table = table.append_column(figure.name, pa.array(column[shown], from_pandas=True))
    sizes = np.ones(size) if tally.sizes is None else tally.sizes
    kept, whole = float((count[shown] * sizes[own]).sum()), float(sizes[tally.row].sum())
    largest = float((most / count)[shown].max(initial=0))
    return table, _Sums(int(count[shown].sum()), int(squares[shown].sum()), kept, whole, largest)


def sums_of(row: Ints, values: Ints, rows: int) -> Ints:
    sums = np.zeros(rows, np.int64)
    np.add.at(sums, row, values.astype(np.int64, copy=False))
    return sums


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


def draws(sums: Ints, base: int) -> Ints:
    """For each sum of keys, a whole number under `base`."""
    digests = (hashlib.sha256(str(key).encode()).digest() for key in sums.tolist())
    return np.array([int.from_bytes(digest) % base for digest in digests], int)


def rounded(counts: Ints, draw: Ints, base: int) -> Ints:
    multiples: Ints = (counts // base + (draw < counts % base)) * base
    return multiples
