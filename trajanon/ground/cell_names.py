"""A name for each cell: a landmark or a street in it, its district, or the way from a town."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import shapely

from trajanon.core.earth import Geometries, to_space
from trajanon.core.kernels import Floats, Ints
from trajanon.ground import features as kinds
from trajanon.ground.gazetteer import towns_around
from trajanon.ground.reading import Sources
from trajanon.ground.wording import distance, refined, shortened, ways_between

_FARTHEST_TOWN = 50_000
_FARTHEST_LANDMARK = 2_000
"""Beyond so many metres, a town that is nearer is the better guide."""
_AT_THE_SPOT = 50
_LARGE_TOWN = 200_000
"""Its point is its centre: nothing within such a town lies "north of" it."""


class CellNames:
    """All that is known of where the cells lie. `seeds` and `shapes` are in degrees."""

    def __init__(self, seeds: Floats, shapes: Geometries, sources: Sources) -> None:
        self.seeds, self._shapes, self._sources, self.words = seeds, shapes, sources, sources.words
        self._index = shapely.STRtree(shapes)
        self.used: set[int] = set()
        """The `marks` that lend a name."""

    @cached_property
    def marks(self) -> pd.DataFrame:
        """`kind`, `name`, `lon`, `lat`, `people` and `cell` of the landmarks, then the towns."""
        given, towns = (
            self._sources.of_kind(kinds.LANDMARK),
            towns_around(self.seeds, _FARTHEST_TOWN),
        )
        lon, lat = shapely.get_coordinates(given["shape"].to_numpy()).T
        own = {"kind": kinds.LANDMARK, "name": given["name"], "lon": lon, "lat": lat, "people": 0}
        marks = pd.concat([pd.DataFrame(own), towns.assign(kind=kinds.TOWN)], ignore_index=True)
        return marks.assign(cell=self.cells_at(marks[["lon", "lat"]].to_numpy(float)))

    def mark_name(self, mark: int) -> str:
        self.used.add(mark)
        return self._mark_names[mark]

    @cached_property
    def _mark_names(self) -> list[str]:
        return [
            self.words("names.town_centre", name=name) if people >= _LARGE_TOWN else name
            for name, people in zip(self.marks["name"], self.marks["people"], strict=True)
        ]

    def cells_at(self, degrees: Floats) -> Ints:
        point, cell = self._index.query(shapely.points(degrees), "intersects")
        found = np.full(len(degrees), len(self.seeds))
        np.minimum.at(found, point, cell)
        return np.where(found < len(self.seeds), found, -1)

    @cached_property
    def districts(self) -> list[str]:
        """The one around each seed, the smallest if they are nested, or empty text."""
        given, found = self._sources.of_kind(kinds.DISTRICT), [""] * len(self.seeds)
        shapes, names = given["shape"].to_numpy(), given["name"].tolist()
        district, cell = shapely.STRtree(shapely.points(self.seeds)).query(shapes, "intersects")
        for at in np.argsort(-shapely.area(shapes[district]), kind="stable").tolist():
            found[cell[at]] = names[district[at]]
        return found

    @cached_property
    def short(self) -> dict[str, str]:
        return shortened(self._sources.of_kind(kinds.DISTRICT)["name"])

    @cached_property
    def _middles(self) -> dict[str, Floats]:
        parts = self._sources.of_kind(kinds.DISTRICT).groupby("name")["shape"]
        return {
            name: shapely.get_coordinates(max(own, key=shapely.area).centroid)[0]
            for name, own in parts
        }

    @cached_property
    def spots(self) -> list[str]:
        """What lies in each cell and names no other: a landmark, a street or a town. Or nothing."""
        found, taken = [""] * len(self.seeds), set[str]()
        inside = self.marks[self.marks["cell"] >= 0]
        apart = ways_between(inside[["lon", "lat"]].to_numpy(float), self.seeds[inside["cell"]])[0]
        inside = inside.iloc[np.argsort(apart, kind="stable")].rename_axis("mark").reset_index()
        is_given = inside["kind"] == kinds.LANDMARK
        # Where the user gave districts, the gazetteer's quarters would compete with them.
        is_free = np.array([not self.districts[cell] for cell in inside["cell"]], bool)
        for choices in (inside[is_given], self._streets(), inside[~is_given & is_free]):
            for cell, name, mark in choices[["cell", "name", "mark"]].itertuples(index=False):
                if not found[cell] and name not in taken:
                    found[cell] = name if mark < 0 else self.mark_name(mark)
                    taken.add(name)
        return found

    def _streets(self) -> pd.DataFrame:
        """Each `name` in each `cell`. The long and main ones near its seed come first."""
        streets = self._sources.of_kind(*kinds.STREETS)
        streets = streets[streets["name"] != ""]
        lines = streets["shape"].to_numpy()
        middles = shapely.get_coordinates(
            shapely.line_interpolate_point(lines, 0.5, normalized=True)
        )
        cell, reach = self.cells_at(middles), np.median(np.sqrt(shapely.area(self._shapes))) / 2
        away = np.hypot(*(middles - self.seeds[cell]).T) / reach
        score = shapely.length(lines) * (1 + (streets["kind"] == kinds.MAIN_STREET)) / (1 + away**2)
        scores = pd.DataFrame({"cell": cell, "name": streets["name"], "score": score})[cell >= 0]
        scores = scores.groupby(["cell", "name"], as_index=False).sum()
        return scores.sort_values("score", ascending=False, kind="stable").assign(mark=-1)

    def _nearest(self, degrees: Floats, kind: str) -> tuple[Floats, Ints]:
        from scipy.spatial import KDTree

        own = self.marks[self.marks["kind"] == kind]
        tree = KDTree(to_space(*own[["lon", "lat"]].to_numpy(float).T.copy()))
        metres, at = tree.query(to_space(*degrees.T.copy()))
        return metres, np.append(own.index, -1)[at]

    def describer(self, degrees: Floats, districts: Sequence[str]) -> Any:
        """A function of a point's number, and of whether to be exact, that says where it lies."""
        (near, landmark), (far, town) = (
            self._nearest(degrees, kind) for kind in (kinds.LANDMARK, kinds.TOWN)
        )
        is_close = near <= np.maximum(far, _FARTHEST_LANDMARK)
        mark = np.where(is_close, landmark, town)
        # At sea, or in a made-up town, there is only the middle of the cells to go by.
        points = to_space(*self.seeds.T.copy())
        middle = self.seeds[np.linalg.norm(points - points.mean(axis=0), axis=1).argmin()]
        starts = np.vstack([self.marks[["lon", "lat"]].to_numpy(float), middle])[mark]
        for at, district in enumerate(districts):
            starts[at] = self._middles[district] if district else starts[at]
        (metres, eighths), words = ways_between(starts, degrees), self.words

        def describe(at: int, exactness: int = 0) -> str:
            way = {
                "distance": distance(metres[at], words, exactness > bool(districts[at])),
                "direction": words(f"directions.{eighths[at]}"),
            }
            is_there = metres[at] < _AT_THE_SPOT
            if districts[at]:
                way |= {"direction": words("names.middle_part")} if is_there else {}
                key = "names.part_at" if exactness and not is_there else "names.part"
                return words(key, district=self.short[districts[at]], **way)
            if mark[at] < 0:
                name = words("names.at_centre" if is_there else "names.centre")
            else:
                name = self.mark_name(int(mark[at]))
            return name if is_there else words("names.near", name=name, **way)

        return describe

    def names(self, given: Sequence[str], codes: Sequence[str]) -> list[str]:
        """`given` and `codes` are those of zones, or empty. The user's own names come first."""
        own = [_own_name(name, code) for name, code in zip(given, codes, strict=True)]
        has_layer = len(self._sources.of_kind(kinds.DISTRICT, kinds.LANDMARK)) > 0
        if has_layer or not all(own):
            found = self._found()
            has_mark = set(self.marks["cell"][self.marks["kind"] == kinds.LANDMARK])
            for cell, (name, code) in enumerate(zip(found, codes, strict=True)):
                if not own[cell]:
                    own[cell] = (
                        self.words("names.in_district", name=name, district=code) if code else name
                    )
                elif cell in has_mark and self.spots[cell] not in ("", own[cell]):
                    # A whole zone's trips are not the landmark's.
                    own[cell] = self.words("names.with", name=own[cell], other=self.spots[cell])
                elif self.districts[cell]:
                    # A station that is one of many in a district keeps its name beside that.
                    is_alone = name == self.districts[cell]
                    own[cell] = name if is_alone else self._in_district(own[cell], cell)
        return refined(own, lambda at: f"{own[at]} ({codes[at]})" if codes[at] else own[at])

    def _in_district(self, name: str, cell: int) -> str:
        if not (district := self.districts[cell]):
            return name
        return self.words("names.in_district", name=name, district=self.short[district])

    def _found(self) -> list[str]:
        describe, cells = self.describer(self.seeds, self.districts), pd.Series(self.districts)
        has_mark = set(self.marks["cell"][self.marks["kind"] == kinds.LANDMARK])
        is_alone = (~cells.duplicated(keep=False) & (cells != "")).tolist()
        fixed = [
            district if alone and cell not in has_mark else spot and self._in_district(spot, cell)
            for cell, (district, alone, spot) in enumerate(
                zip(self.districts, is_alone, self.spots, strict=True)
            )
        ]
        names = [name or describe(cell) for cell, name in enumerate(fixed)]
        names = refined(names, lambda cell: fixed[cell] or describe(cell, 1))
        return refined(names, lambda cell: fixed[cell] or describe(cell, 2))


def _own_name(name: str, code: str) -> str:
    """A code such as 12 or E3N4 stands in for a missing name, and tells nobody where it is."""
    is_code = name == code and re.search(r"\d", name) and not re.search(r"[^\W\d]{3}", name)
    return "" if is_code else name
