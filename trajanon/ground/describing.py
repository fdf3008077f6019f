"""The ground of a map: a name for every cell and area, and the backdrop around the cells."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import shapely

from trajanon.areas.cell_map import CellMap
from trajanon.areas.tree import AreaTree
from trajanon.core.earth import Geometries
from trajanon.core.errors import InputError, warn
from trajanon.ground import features as kinds
from trajanon.ground.area_names import name_larger_areas
from trajanon.ground.cell_names import CellNames
from trajanon.ground.features import features, joined
from trajanon.ground.reading import Sources
from trajanon.ground.wording import numbered

LAYERS = ("backdrop_labels", "backdrop_lines", "backdrop_areas")
"""Those of release.gpkg, by the dimension of their shapes."""
MOST_VERTICES = 1_000_000
_MARGIN = 0.2
_MOST_TOWNS = 2_000
_GRAIN = 1e-5
"""In degrees: about a metre."""


@dataclass(frozen=True, eq=False)
class Ground:
    names: pa.Array
    """Of the cells, of outside, and of the larger areas if there is a tree. No two are alike."""
    backdrop: pd.DataFrame
    is_from_osm: bool = False

    @property
    def facts(self) -> dict[str, bool]:
        """Whom the release must credit."""
        has_towns = bool((self.backdrop["kind"] == kinds.TOWN).any())
        facts = {"names_from_geonames": has_towns, "streets_from_osm": self.is_from_osm}
        return {name: True for name, holds in facts.items() if holds}


def ground_of(
    cell_map: CellMap, tree: AreaTree | None, sources: Sources, earlier: Ground | None = None
) -> Ground:
    """The `earlier` one, of the same cells, stays as far as `sources` bring nothing new."""
    shapes, own = cell_map.outlines(), sources.of_kind(kinds.DISTRICT, kinds.LANDMARK)
    where = CellNames(cell_map.seeds_in_degrees(), shapes, sources)
    backdrop = backdrop_around(shapes, sources)
    if len(own) and not len(_within(own, shapely.box(*_frame(shapes)))):
        raise InputError(
            "`names` lie nowhere near the cells. Check that both are of the same place, and that "
            "the CRS of each is right."
        )
    size = len(cell_map) + 1 if tree is None else len(tree)
    names = earlier.names.to_pylist() if earlier and not _has_news(own, earlier) else []
    if len(names) != size:
        codes = list(cell_map.attributes().get("code", [""] * len(cell_map)))
        cells = names[: len(cell_map)] or where.names(cell_map.titles().to_pylist(), codes)
        larger = [] if tree is None else name_larger_areas(tree, where, cells)
        names = numbered([*cells, sources.words("places.outside"), *larger])
    backdrop = joined(_labels(where), backdrop)
    if earlier is None:
        return Ground(pa.array(names, pa.string()), backdrop, sources.is_from_osm)
    kept = earlier.backdrop[~earlier.backdrop["kind"].isin(backdrop["kind"])]
    is_from_osm = sources.is_from_osm or earlier.is_from_osm
    return Ground(pa.array(names, pa.string()), joined(kept, backdrop), is_from_osm)


def _has_news(own: pd.DataFrame, earlier: Ground) -> bool:
    """Whether these are other names than those that the earlier release was given."""
    used = earlier.backdrop[earlier.backdrop["kind"].isin([kinds.DISTRICT, kinds.LANDMARK])]
    return bool(len(own)) and not (len(used) and used["name"].isin(own["name"]).all())


def with_backdrop(ground: Ground, cells: Geometries, sources: Sources) -> Ground:
    """With more of it, for a page alone."""
    backdrop = joined(ground.backdrop, backdrop_around(cells, sources))
    return replace(ground, backdrop=backdrop, is_from_osm=ground.is_from_osm or sources.is_from_osm)


def _labels(where: CellNames) -> pd.DataFrame:
    """The marks that lend a name. If any town does, the others beyond the districts help too."""
    if not where.used:
        return features()
    marks = where.marks
    is_used, is_town = marks.index.isin(where.used), marks["kind"] == kinds.TOWN
    if (is_used & is_town).any():
        is_free = np.append(np.array(where.districts) == "", False)
        is_used |= is_town & is_free[marks["cell"]]
    marks = marks[is_used & (is_town.cumsum() <= _MOST_TOWNS + (is_town & ~is_used).cumsum())]
    points = shapely.points(marks[["lon", "lat"]].to_numpy(float))
    return features(marks["kind"].to_numpy(), marks["name"].to_numpy(), points)


def _frame(cells: Geometries) -> list[float]:
    bounds = shapely.total_bounds(cells)
    margin = _MARGIN * np.minimum(bounds[2:] - bounds[:2], 30).max()
    frame: list[float] = (bounds + margin * np.array([-1, -1, 1, 1])).tolist()
    return frame


def _within(table: pd.DataFrame, box: shapely.Geometry) -> pd.DataFrame:
    shapely.prepare(box)
    return table[shapely.intersects(box, table["shape"].to_numpy())]


def backdrop_around(cells: Geometries, sources: Sources) -> pd.DataFrame:
    """All features but the landmarks, of which only those that lend a name are published."""
    given, frame = sources.features[sources.features["kind"] != kinds.LANDMARK], _frame(cells)
    near = _within(given, shapely.box(*frame))
    if len(given) and not len(near):
        warn("The `backdrop` lies nowhere near the cells, so it is not drawn. Check its CRS.")
    shapes = near["shape"].to_numpy().copy()
    # A coast or a province may reach far beyond.
    is_large = np.ptp(shapely.bounds(shapes).reshape(-1, 2, 2), axis=1).max(
        axis=1, initial=0
    ) > max(np.subtract(frame[2:], frame[:2]))
    shapes[is_large] = shapely.intersection(shapes[is_large], shapely.box(*frame))
    parts, row = shapely.get_parts(shapely.simplify(shapes, _GRAIN), return_index=True)
    near = near.iloc[row].assign(shape=parts)[~shapely.is_empty(parts)]
    # The longest of the least important go last.
    rank = near["kind"].map({kinds.DISTRICT: 0, kinds.WATER: 1, kinds.MAIN_STREET: 2}).fillna(3)
    shapes = near["shape"].to_numpy()
    order = np.lexsort((-shapely.length(shapes), rank.to_numpy(float)))
    fits = np.cumsum(shapely.get_num_coordinates(shapes)[order]) <= MOST_VERTICES
    if not fits.all():
        warn(
            f"The backdrop has over {MOST_VERTICES:,} vertices, so its {(~fits).sum():,} smallest "
            "shapes are not drawn."
        )
    return near.iloc[np.sort(order[fits])].reset_index(drop=True)
