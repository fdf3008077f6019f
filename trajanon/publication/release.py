"""What is published. No field here can hold an id or a raw time."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from geopandas import GeoDataFrame as GeoDataFrame

from trajanon.areas.cell_map import OUTSIDE, CellMap
from trajanon.areas.sequences import CellSequences
from trajanon.core.errors import InputError
from trajanon.core.frames import geodataframe
from trajanon.core.kernels import Ints
from trajanon.core.ragged import Ragged
from trajanon.io.fixes import TRIP
from trajanon.products.product import Product
from trajanon.products.registry import METHODS
from trajanon.publication.recipe import Citation, Recipe
from trajanon.trips.slots import Slots


class Coverage(NamedTuple):
    """How much of a slot is published, rounded so that one person does not show."""

    slot: str
    trips: int
    trips_kept: float
    moves_kept: float | None


@dataclass(frozen=True, eq=False, repr=False)
class Release:
    """The public part of a result: its tables, and the cells that they speak of."""

    records: Ragged
    labels: pa.Array
    cell_map: CellMap | None
    tables: Mapping[Product, pa.Table]
    """Every product, with its public table. `records` are the rows of the first one."""
    k: int
    unit: str
    settings: Mapping[str, Any]
    coverage: tuple[Coverage, ...]
    citation: Citation

    def __repr__(self) -> str:
        return f"<Release: {len(self.records):,} distinct records, {self.method}, k={self.k}>"

    @property
    def method(self) -> str:
        """The name of the method that made the records."""
        return next(iter(self.tables)).name

    def table(self) -> pa.Table:
        return next(iter(self.tables.values()))

    @property
    def trajectories(self) -> GeoDataFrame:
        """`slot`, `cells` and `count` of each distinct record, with a line through its seeds."""
        lines = None if self.cell_map is None else self.cell_map.lines(self.records)
        return geodataframe(self.table().to_pandas(), lines)

    @property
    def flows(self) -> GeoDataFrame:
        """`slot`, `from_cell`, `to_cell` and `count` of each move that k people or more
        made, and `jump` where the two cells do not touch."""
        slot, origin, target, count = self._moves()
        shown = (count >= self.k) | METHODS[self.method].is_rounded
        if self.cell_map is not None:
            shown &= np.maximum(origin, target) < len(self.cell_map)
        slot, origin, target, count = slot[shown], origin[shown], target[shown], count[shown]
        columns = {"slot": slot, "from_cell": origin, "to_cell": target, "count": count}
        if self.cell_map is None:
            for end in ("from_cell", "to_cell"):
                columns[end] = self.labels.take(columns[end]).to_pandas()
            return geodataframe(columns, None)
        pairs = np.column_stack([origin, target]).ravel()
        lines = self.cell_map.lines(Ragged.from_lengths(pairs, np.full(len(count), 2)))
        ids = self.cell_map.ids()
        columns |= {"from_cell": ids[origin], "to_cell": ids[target]}
        return geodataframe({**columns, "jump": ~self.cell_map.touch(origin, target)}, lines)

    @property
    def cells(self) -> GeoDataFrame:
        """`cell_id`, `seed_lon`, `seed_lat` and `visits` of each cell, with its polygon. Zones
        also have their `code` and `name`."""
        if self.cell_map is None:
            raise InputError(
                "This release was made from ready sequences, so it has no map of cells. "
                "Join its labels to a layer of your own."
            )
        size = len(self.labels)
        _, origin, target, count = self._moves()
        stayed = self.records.lengths == 1
        only_cell = self.records.values[self.records.offsets[:-1][stayed]]
        visits = np.maximum(np.bincount(origin, count, size), np.bincount(target, count, size))
        visits = visits + np.bincount(only_cell, self.table()["count"].to_numpy()[stayed], size)
        on_map = visits[: len(self.cell_map)].astype(np.int64)
        return self.cell_map.to_geodataframe({"visits": on_map})

    def _moves(self) -> tuple[Any, Ints, Ints, Ints]:
        at = np.flatnonzero(self.records.has_successor())
        record = np.searchsorted(self.records.offsets, at, side="right") - 1
        slot_of_row, slots = pd.factorize(self.table()["slot"].to_pandas())
        shape = (len(slots), len(self.labels), len(self.labels))
        moves = (slot_of_row[record], self.records.values[at], self.records.values[at + 1])
        keys, which = np.unique(np.ravel_multi_index(moves, shape), return_inverse=True)
        slot, origin, target = np.unravel_index(keys, shape)
        count = np.bincount(which, self.table()["count"].to_numpy()[record])
        return slots[slot], origin, target, count.astype(np.int64)


def make_release(
    sequences: CellSequences,
    slots: Slots,
    records: Ragged,
    tables: Mapping[Product, pa.Table],
    coverage: tuple[Coverage, ...],
    recipe: Recipe,
) -> Release:
    cell_map, log = sequences.cell_map, sequences.log
    used, values = np.unique(records.values, return_inverse=True)
    # A label that no record uses may be one person's alone.
    labels = sequences.labels.take(used)
    if cell_map is not None:
        cell_map, places = cell_map.published(used[used < len(cell_map)])
        values = np.append(places, len(cell_map))[values]
        labels = pa.concat_arrays([cell_map.labels(), pa.array([OUTSIDE])])
    settings = dict(item for each in recipe.products for item in each.stated_settings().items())
    if recipe.protection.max_repeats:
        settings["max_repeats"] = recipe.protection.max_repeats
    return Release(
        records=Ragged.from_lengths(values, records.lengths),
        labels=labels,
        cell_map=cell_map,
        tables=tables,
        k=recipe.k,
        unit=TRIP if log.unit == TRIP else recipe.unit or log.id_names,
        settings={**settings, **slots.settings, **log.settings},
        coverage=coverage,
        citation=recipe.citation,
    )
