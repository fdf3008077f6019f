"""The cells that the user asks for: fitted to the trips, squares of a grid, or zones."""

import re
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np

from trajanon.areas.following import Cells, Grid, in_blocks, to_parts, to_sequences
from trajanon.areas.points import PointRules, locate_points
from trajanon.areas.sequences import CellSequences
from trajanon.areas.tree import AreaTree
from trajanon.areas.voronoi.fitting import fit_cells
from trajanon.areas.voronoi.scale import find_crowd
from trajanon.areas.zones.reading import read_zones
from trajanon.areas.zones.stations import station_cells, station_of_fixes, stations_in
from trajanon.areas.zones.zone_map import ZoneMap
from trajanon.core import parameters as p
from trajanon.core.earth import Projection, to_space
from trajanon.core.errors import InputError
from trajanon.core.kernels import Floats, Ints
from trajanon.core.ragged import people_per
from trajanon.core.workers import Parts
from trajanon.trips.table import Trips
from trajanon.trips.tracks import Tracks


@dataclass(frozen=True)
class CellSettings:
    """As the parameters of the same names."""

    max_radius: float | None = None
    grid: float | None = None
    zones: Any = None
    zone_id: str | None = None
    zone_layer: str | None = None
    interpolate: bool = p.INTERPOLATE.default
    zone_name: str | None = None
    points: PointRules = PointRules()  # noqa: RUF009, as it is frozen
    zone_parent: str | None = None
    grid_origin: str | None = None
    earlier: AreaTree | None = None
    """The cells and areas of the release that `cells_from` names."""

    def __post_init__(self) -> None:
        if len(given := self._kinds()) > 1:
            raise InputError(f"{' and '.join(given)} each choose the cells. Give one.")
        details = {
            p.ZONE_ID: self.zone_id,
            p.ZONE_NAME: self.zone_name,
            p.ZONE_LAYER: self.zone_layer,
            p.ZONE_PARENT: self.zone_parent,
        }
        for detail, value in details.items():
            if value is not None and self.zones is None:
                raise InputError(f"{detail} needs `zones`. Name the file of polygons too.")
        if self.grid_origin is not None and (self.grid is None or self.origin is None):
            raise InputError(
                "`grid_origin` needs `grid`, and is a longitude and a latitude in whole degrees, "
                "such as -9,41."
            )

    @property
    def origin(self) -> Projection | None:
        found = re.fullmatch(r" *(-?\d{1,3}) *, *(-?\d\d?) *", self.grid_origin or "")
        if found and abs(int(found[1])) <= 180 and abs(int(found[2])) < 90:
            return Projection(int(found[1]), int(found[2]))
        return None

    @property
    def chosen_by(self) -> str:
        """The parameter that chooses the cells, for a message. Empty if none does."""
        return "".join(self._kinds()) if self.earlier is None else str(p.CELLS_FROM)

    def _kinds(self) -> list[str]:
        kinds = {p.MAX_RADIUS: self.max_radius, p.GRID: self.grid, p.ZONES: self.zones}
        return [str(kind) for kind, value in kinds.items() if value is not None]

    def read_zones(self, must_be_public: bool = False, encoding: str | None = None) -> ZoneMap:
        columns = self.zone_id, self.zone_name
        return read_zones(
            self.zones, *columns, self.zone_layer, must_be_public, encoding, self.zone_parent
        )


def has_stations(trips: Trips) -> bool:
    return bool(trips.log.stations) and all(each.are_points for each in trips.log.stations)


def choose_cells(trips: Trips, settings: CellSettings, min_people: int) -> Cells:
    if settings.earlier is not None:
        return cast(Cells, settings.earlier.cell_map)
    if settings.grid is not None and (origin := settings.origin):
        return Grid(origin, settings.grid)
    if settings.zones is not None:
        return settings.read_zones(encoding=trips.log.encoding)
    if settings.grid is not None:
        crowd = find_crowd(locate_points(trips, settings.points), min_people)
        return Grid(crowd.projection, settings.grid)
    if settings.max_radius is None and has_stations(trips):
        return _stations_with_people(trips, min_people)
    return fit_cells(trips, settings.max_radius, min_people, settings.points)


def _stations_with_people(trips: Trips, min_people: int) -> ZoneMap:
    """A station that is known only from the trips is published only if enough people used it."""
    stations = stations_in(trips.log.stations)
    if all(each.is_public for each in trips.log.stations):
        return station_cells(stations)
    # Reading has put a station's trips at its very spot. Trips nearby must not vouch for it.
    spots = to_space(*stations[["lon", "lat"]].to_numpy().T.copy())
    people = trips.in_parts()[0].map(_people_at, spots).gather("Finding stations")
    is_used = np.sum(people, axis=0) >= min_people
    return replace(station_cells(stations[is_used]), is_fitted=True)


def _people_at(trips: Tracks, spots: Floats) -> Ints:
    person = np.repeat(trips.index.person.codes, np.diff(trips.offsets))
    return people_per(station_of_fixes(trips, spots), person, len(spots) + 1)[:-1]


def follow(
    trips: Trips, cells: Cells, interpolate: bool, stops: PointRules | None
) -> CellSequences:
    sequences = to_sequences(trips, cells, interpolate, stops)
    return _touching(sequences, len(sequences.cells.values), False)


def to_cells(
    trips: Trips,
    settings: CellSettings,
    k: int,
    measures: bool = False,
    lists_squares: bool = False,
) -> CellSequences:
    """The trips on the cells of a release. A grid `lists_squares` where a tree of areas or a later
    release needs all the cells to be public."""
    cells = _cells_of_release(trips, settings, k, lists_squares)
    sequences = to_sequences(trips, cells, settings.interpolate, None, measures)
    return _touching(sequences, len(sequences.cells.values), settings.earlier is not None)


def to_cells_in_parts(
    trips: Trips, settings: CellSettings, k: int
) -> tuple[CellSequences, Parts[CellSequences]]:
    """The same for tables alone. The first result has the cells and the log, but no trip."""
    cells = _cells_of_release(trips, settings, k, True)
    outline, parts, visits = to_parts(trips, cells, settings.interpolate)
    return _touching(outline, visits, settings.earlier is not None), parts


def _cells_of_release(trips: Trips, settings: CellSettings, k: int, lists_squares: bool) -> Cells:
    cells = choose_cells(trips, settings, k)
    if lists_squares and isinstance(cells, Grid):
        return in_blocks(trips, cells, settings.interpolate, k)
    if isinstance(cells, ZoneMap) and cells.plane().stretch(cells.seeds_in_metres()).max() > 2:
        raise InputError(
            "The zones span over half of the earth, so lines between them cannot be drawn. Keep "
            "only those of the region."
        )
    return cells


def _touching(sequences: CellSequences, visits: int, are_reused: bool) -> CellSequences:
    if are_reused and not visits:
        raise InputError("No trip touches the cells of `cells_from`. Name a release of this place.")
    if isinstance(sequences.cell_map, ZoneMap) and not visits:
        raise InputError(
            "No trip touches any of the zones. Check that both cover the same area, and that the "
            "CRS of each is right."
        )
    reused = {"reused_cells": True} if are_reused else {}
    return replace(sequences, log=sequences.log.using(reused))
