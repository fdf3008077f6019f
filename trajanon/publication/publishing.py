"""From each trip's records to a release, which has no link back to the trips."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from trajanon.areas.cell_map import OUTSIDE
from trajanon.areas.sequences import CellSequences
from trajanon.core import parameters as p
from trajanon.core.kernels import Ints
from trajanon.core.ragged import Ragged
from trajanon.io.fixes import TRIP
from trajanon.products import rounding
from trajanon.products.methods import Method
from trajanon.products.records import Records, Rows
from trajanon.publication.release import Coverage, Release
from trajanon.trips.slots import Slots


def as_counted(sequences: CellSequences, method: str) -> CellSequences:
    """The trips that a method's records are part of. Only a trip's ends can be outside."""
    return sequences.with_outside() if method == "ends" else sequences


def public_rows(
    records: Records, slots: Slots, labels: pa.Array, keys: Ints, method: Method
) -> Rows:
    """`keys` are those of the trips, for rounding."""
    rows, row = records.tabulate(slots.of_trip)
    if not method.is_tabulation:
        return rows
    texts = (slots.names.take(rows.slot).to_pylist(), rows.cells.as_text(labels).to_pylist())
    names = [f"{slot},{cells}" for slot, cells in zip(*texts, strict=True)]
    base = rounding.base_of(method.k)
    draws = rounding.draws(names, row, keys[records.trip], base)
    return replace(rows, count=rounding.rounded(rows.count, draws, base))


def make_release(
    sequences: CellSequences,
    slots: Slots,
    rows: Rows,
    method: Method,
    coverage: tuple[Coverage, ...],
    stated: Mapping[str, Any],
) -> Release:
    cell_map, log = sequences.cell_map, sequences.log
    used, values = np.unique(rows.cells.values, return_inverse=True)
    # A label or a slot that no record uses may be one person's alone.
    labels = sequences.labels.take(used)
    used_slots, slot_of_row = np.unique(rows.slot, return_inverse=True)
    if cell_map is not None:
        cell_map, places = cell_map.published(used[used < len(cell_map)])
        values = np.append(places, len(cell_map))[values]
        labels = pa.concat_arrays([cell_map.labels(), pa.array([OUTSIDE])])
    own = {"kam-rec": "min_trip_share", "kam-split": "min_cells"}.get(method.name)
    names = ["allow_small_counts", own, "max_repeats" if method.max_repeats else None]
    settings = {name: getattr(method, name) for name in names if name}
    return Release(
        records=Ragged.from_lengths(values, rows.cells.lengths),
        count=rows.count,
        slot=slot_of_row,
        slots=slots.names.take(used_slots),
        labels=labels,
        cell_map=cell_map,
        method=method.name,
        k=method.k,
        is_rounded=method.is_tabulation,
        unit=TRIP if log.unit == TRIP else stated.get("unit") or log.id_names,
        settings={**settings, **slots.settings, **log.settings},
        coverage=coverage,
        citation=p.values_of(p.CITATION, stated),
    )
