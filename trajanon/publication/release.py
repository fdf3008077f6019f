"""What is published. No field here can hold an id or a raw time."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from geopandas import GeoDataFrame as GeoDataFrame

from trajanon.areas.cell_map import OUTSIDE, CellMap
from trajanon.areas.sequences import CellSequences
from trajanon.areas.tree import AreaTree
from trajanon.core.errors import InputError, warn
from trajanon.core.frames import geodataframe
from trajanon.core.kernels import Ints
from trajanon.core.progress import stage
from trajanon.core.ragged import Ragged
from trajanon.core.words import Words
from trajanon.ground.describing import Ground, ground_of
from trajanon.ground.reading import Sources
from trajanon.io.fixes import TRIP
from trajanon.products.links import Links
from trajanon.products.method import Method
from trajanon.products.od.table import OriginsAndDestinations
from trajanon.products.places import Places
from trajanon.products.profiles import Profiles
from trajanon.products.registry import ROUTES
from trajanon.products.streets import Streets
from trajanon.products.table import Drawn, Table
from trajanon.products.tabulating import Tabulated
from trajanon.publication.layers import as_layer
from trajanon.publication.overview import Overview
from trajanon.publication.recipe import Citation, Recipe
from trajanon.trips.slots import Slots

_NEARLY_ALL = 0.95


class Coverage(NamedTuple):
    """How much of a slot is published, rounded so that one person does not show."""

    slot: str
    trips: int
    trips_kept: float | None
    moves_kept: float | None


class Routes(NamedTuple):
    method: Method
    records: Ragged
    table: pa.Table


@dataclass(frozen=True, eq=False, repr=False)
class Release:
    """The public part of a result: its tables, and the cells that they speak of."""

    routes: Routes | None
    labels: pa.Array
    cell_map: CellMap | None
    tables: Mapping[Table, pa.Table]
    drawn: Mapping[Table, Drawn | None]
    repeats: Mapping[str, int]
    """For each table, how far frequent travellers can make its counts vary."""
    tree: AreaTree | None
    k: int
    unit: str
    settings: Mapping[str, Any]
    coverage: tuple[Coverage, ...]
    citation: Citation
    ground: Ground | None
    words: Words

    def __repr__(self) -> str:
        return f"<Release: {', '.join(self.table_names)}, k={self.k}>"

    @property
    def method(self) -> str | None:
        """The name of the method that made the routes, if there are any."""
        return self.routes and self.routes.method.name

    @property
    def table_names(self) -> list[str]:
        """Those of the tables that it has."""
        return [*[ROUTES] * (self.routes is not None), *(table.name for table in self.tables)]

    @property
    def records(self) -> Ragged:
        return self._routes.records

    def table(self) -> pa.Table:
        return self._routes.table

    @property
    def _routes(self) -> Routes:
        if self.routes is None:
            raise self._lacking(ROUTES)
        return self.routes

    def _lacking(self, name: str) -> InputError:
        return InputError(f"This release has no {name}, only {', '.join(self.table_names)}.")

    def frame(self, name: str) -> GeoDataFrame:
        for product, table in self.tables.items():
            if product.name == name:
                return as_layer(product, table, self.drawn[product], self.cell_map, self.tree)
        raise self._lacking(name)

    @property
    def links(self) -> GeoDataFrame:
        """`slot`, `from_cell`, `to_cell`, `count`, `speed_kmh` and `name` of every move that k
        people made, with a line between the seeds."""
        return self.frame(Links.name)

    @property
    def places(self) -> GeoDataFrame:
        """`slot`, `cell`, `kind`, `count` and `name` of the trips that start or end in a cell,
        with its seed."""
        return self.frame(Places.name)

    @property
    def od(self) -> GeoDataFrame:
        """`slot`, `from_area`, `to_area`, `count`, `minutes`, `km` and `name`, with a line
        between the middles of the areas."""
        return self.frame(OriginsAndDestinations.name)

    @property
    def profiles(self) -> pd.DataFrame:
        """`slot`, `measure`, `from`, `to` and `count`. An open bin has no `to`."""
        table = self.frame(Profiles.name)
        return table.assign(**{end: pd.to_numeric(table[end]) for end in ("from", "to")})

    @property
    def streets(self) -> GeoDataFrame:
        """`slot`, `street_id`, `direction`, `count`, `speed_kmh` and `name` of every street segment
        that k people passed, with its whole line."""
        return self.frame(Streets.name)

    @property
    def areas(self) -> GeoDataFrame:
        """`area`, `parent` and `name` of the cells and the larger areas, with their polygons."""
        if self.tree is None:
            raise self._lacking("areas")
        return geodataframe(self.tree.table().to_pandas(), self.tree.outlines())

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
        shown = (count >= self.k) | self._routes.method.is_rounded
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
        """`cell_id`, `seed_lon`, `seed_lat`, `visits` and `name` of each cell, with its polygon.
        Zones also have their `code`. Without routes there are no `visits`."""
        if self.cell_map is None or self.ground is None:
            raise InputError(
                "This release was made from ready sequences, so it has no map of cells. "
                "Join its labels to a layer of your own."
            )
        visits = {} if self.routes is None else {"visits": self._visits()[: len(self.cell_map)]}
        names = self.ground.names[: len(self.cell_map)].to_pandas()
        return self.cell_map.to_geodataframe(visits).assign(name=names)

    def _visits(self) -> Ints:
        size = len(self.labels)
        _, origin, target, count = self._moves()
        stayed = self.records.lengths == 1
        only_cell = self.records.values[self.records.offsets[:-1][stayed]]
        visits = np.maximum(np.bincount(origin, count, size), np.bincount(target, count, size))
        visits = visits + np.bincount(only_cell, self.table()["count"].to_numpy()[stayed], size)
        return visits.astype(np.int64)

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
    overview: Overview,
    routes: Routes | None,
    tables: Mapping[Table, Tabulated],
    tree: AreaTree | None,
    coverage: tuple[Coverage, ...],
    recipe: Recipe,
    sources: Sources,
) -> Release:
    cell_map, log = sequences.cell_map, sequences.log
    records = Ragged.from_lists([]) if routes is None else routes.records
    used, values = np.unique(records.values, return_inverse=True)
    # A label that no record uses may be one person's alone.
    labels = sequences.labels.take(used)
    if cell_map is not None:
        cell_map, places = cell_map.published(used[used < len(cell_map)])
        values = np.append(places, len(cell_map))[values]
        labels = pa.concat_arrays([cell_map.labels(), pa.array([OUTSIDE])])
    settings: dict[str, Any] = {"allow_small_counts": False}
    for product in (*([] if routes is None else [routes.method]), *tables):
        settings |= product.stated_settings()
    if recipe.protection.max_repeats:
        settings["max_repeats"] = recipe.protection.max_repeats
    if recipe.citation.period is None and (months := _months(overview, recipe.k)):
        settings["months"] = months
    ground = None
    if cell_map is not None:
        with stage("Naming the places"):
            ground = ground_of(cell_map, tree, sources, recipe.earlier_ground)
        tree, settings = tree and replace(tree, names=ground.names), settings | ground.facts
    return Release(
        routes=routes and routes._replace(records=Ragged.from_lengths(values, records.lengths)),
        labels=labels,
        cell_map=cell_map,
        tables={table: each.public for table, each in tables.items()},
        drawn={table: each.drawn for table, each in tables.items()},
        repeats={table.name: each.repeats for table, each in tables.items()},
        tree=tree,
        k=recipe.k,
        unit=TRIP if log.unit == TRIP else recipe.unit or log.id_names,
        settings={**settings, **slots.settings, **log.settings},
        coverage=coverage,
        citation=recipe.citation,
        ground=ground,
        words=sources.words,
    )


def _months(overview: Overview, k: int) -> list[str]:
    """Those in which k people began a trip, by the local clock, if they hold nearly all trips."""
    months = sorted(month for month, people in overview.people_by_month.items() if people >= k)
    trips = overview.trips_by_month
    if sum(trips[month] for month in months) < _NEARLY_ALL * trips.total():
        warn("The atlas states no period, as its trips are spread thinly. Give `period`.")
        return []
    return months
