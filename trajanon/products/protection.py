"""Crowd, Weight and Rounding. They are applied here, and only here, for every product."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from trajanon.areas.sequences import CellSequences
from trajanon.core.kernels import Ints
from trajanon.products import rounding
from trajanon.products.crowds import people_per
from trajanon.products.product import Product, SlottedTrips
from trajanon.products.records import Records, Rows
from trajanon.products.weight import earlier_copies, within_weight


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
        base = rounding.base_of(self.trips.k)
        draws = rounding.draws(names, row, keys[self.records.trip], base)
        return replace(rows, count=rounding.rounded(rows.count, draws, base))

    def public_table(self, rows: Rows, slots: pa.Array) -> pa.Table:
        columns = [slots.take(rows.slot), *self.product.values(rows.cells, self.labels), rows.count]
        return pa.table(columns, ["slot", *self.product.columns, "count"])


def protect(product: Product, sequences: CellSequences, slot: Ints, rules: Protection) -> Protected:
    trips = SlottedTrips(product.counted_trips(sequences), slot, rules.k)
    records, labels = product.entries(trips)
    # By route, so that the order of the input does not decide which of a person's repeats count.
    order = np.argsort(trips.route[records.trip], kind="stable")
    row, person = records.rows(slot)[order], trips.person[records.trip[order]]
    counts = within_weight(row, person, rules.k)
    if rules.max_repeats is not None:
        counts &= earlier_copies(row, person) < rules.max_repeats
    if not product.has_own_crowds:
        counts &= people_per(row, person, 0)[row] >= rules.k
    kept = records if counts.all() else records.take(np.sort(order[counts]))
    return Protected(product, trips, kept, labels)
