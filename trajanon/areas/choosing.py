"""The cells that the user asks for: fitted to the trips, squares of a grid, or zones."""

from dataclasses import dataclass
from typing import Any

from trajanon.areas.following import Cells, Grid, to_sequences
from trajanon.areas.points import PointRules, locate_points
from trajanon.areas.sequences import CellSequences
from trajanon.areas.voronoi.fitting import fit_cells
from trajanon.areas.voronoi.scale import find_crowd
from trajanon.areas.zones.reading import read_zones
from trajanon.areas.zones.zone_map import ZoneMap
from trajanon.core import parameters as p
from trajanon.core.errors import InputError
from trajanon.trips.table import Trips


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

    def __post_init__(self) -> None:
        if len(given := self._kinds()) > 1:
            raise InputError(f"{' and '.join(given)} each choose the cells. Give one.")
        details = {
            p.ZONE_ID: self.zone_id,
            p.ZONE_NAME: self.zone_name,
            p.ZONE_LAYER: self.zone_layer,
        }
        for detail, value in details.items():
            if value is not None and self.zones is None:
                raise InputError(f"{detail} needs `zones`. Name the file of polygons too.")

    @property
    def chosen_by(self) -> str:
        """The parameter that chooses the cells, for a message. Empty if none does."""
        return "".join(self._kinds())

    def _kinds(self) -> list[str]:
        kinds = {p.MAX_RADIUS: self.max_radius, p.GRID: self.grid, p.ZONES: self.zones}
        return [str(kind) for kind, value in kinds.items() if value is not None]

    def read_zones(self, must_be_public: bool = False) -> ZoneMap:
        return read_zones(self.zones, self.zone_id, self.zone_name, self.zone_layer, must_be_public)


def choose_cells(trips: Trips, settings: CellSettings, min_people: int) -> Cells:
    if settings.zones is not None:
        return settings.read_zones()
    if settings.grid is not None:
        crowd = find_crowd(locate_points(trips, settings.points), min_people)
        return Grid(crowd.projection, settings.grid)
    return fit_cells(trips, settings.max_radius, min_people, settings.points)


def follow(
    trips: Trips, cells: Cells, interpolate: bool, stops: PointRules | None
) -> CellSequences:
    sequences = to_sequences(trips, cells, interpolate, stops)
    if isinstance(cells, ZoneMap) and not len(sequences.cells.values):
        raise InputError(
            "No trip touches any of the zones. Check that both cover the same area, and that the "
            "CRS of each is right."
        )
    return sequences


def to_cells(trips: Trips, settings: CellSettings, k: int) -> CellSequences:
    """The trips on the cells of a release."""
    cells = choose_cells(trips, settings, k)
    if isinstance(cells, ZoneMap) and cells.plane().stretch(cells.seeds_in_metres()).max() > 2:
        raise InputError(
            "The zones span over half of the earth, so lines between them cannot be drawn. Keep "
            "only those of the region."
        )
    return follow(trips, cells, settings.interpolate, None)
