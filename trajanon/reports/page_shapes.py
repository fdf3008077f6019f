"""The shapes of the atlas, as whole numbers for its scripts."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd
import shapely

from trajanon.core.earth import Geometries
from trajanon.core.kernels import Floats
from trajanon.ground import features as kinds
from trajanon.ground.wording import shortened
from trajanon.reports.places import Places

_MOST_CORNERS = 250_000
_PER_DEGREE = 1e5
_LEFT_OUT = 0.05
"""At each side of the map as it opens, this share of the counts may lie beyond."""
_CELLS_AROUND = 11
"""With more to each side of the middle, their arrows could not be read."""


class PageShapes:
    def __init__(self, places: Places, points: Floats, shapes: Geometries) -> None:
        self._places, self._points, self._shapes = places, points, shapes
        self._middle = float(points[places.cells // 2, 0])

    def _unwrapped(self, degrees: Floats) -> Floats:
        """Longitudes run on past the antimeridian, so that a map across it is in one piece."""
        lon = (degrees[:, 0] - self._middle + 180) % 360 - 180 + self._middle
        return np.column_stack([lon, degrees[:, 1]])

    def _listed(self, degrees: Floats) -> list[Any]:
        return [
            None if np.isnan(x) else [x, y] for x, y in self._unwrapped(degrees).round(5).tolist()
        ]

    def encoded(self, shapes: Geometries) -> dict[str, list[int]]:
        """How many runs each shape has, how many vertices each run, and the steps between them."""
        parts, owner = shapely.get_parts(shapes, return_index=True)
        is_area = shapely.get_dimensions(parts) == 2
        rings, part = shapely.get_rings(parts[is_area], return_index=True)
        owner = np.concatenate([owner[~is_area], owner[is_area][part]])
        runs = np.concatenate([parts[~is_area], rings])[np.argsort(owner, kind="stable")]
        whole = np.rint(self._unwrapped(shapely.get_coordinates(runs)) * _PER_DEGREE).astype(
            np.int64
        )
        return {
            "parts": np.bincount(owner, minlength=len(shapes)).tolist(),
            "sizes": shapely.get_num_coordinates(runs).tolist(),
            "steps": np.diff(whole, axis=0, prepend=0).ravel().tolist(),
        }

    def of_places(self, larger: Collection[int], weights: Floats) -> dict[str, Any]:
        """Of the larger areas, only those that the page can show have a shape.

        Their arrows meet where their trips are, by the `weights` of their cells.
        """
        cells, shapes = self._places.cells, np.full(len(self._shapes), None)
        wanted = [*range(cells), *larger]
        tolerance = float(np.median(np.sqrt(shapely.area(self._shapes[:cells])))) / 200
        for doubling in range(7):
            shapes[wanted] = shapely.simplify(self._shapes[wanted], tolerance * 2**doubling)
            if shapely.get_num_coordinates(shapes).sum() <= _MOST_CORNERS:
                break
        sums, parent = np.zeros((len(shapes), 3)), self._places.parent
        sums[:cells] = np.column_stack([self._unwrapped(self._points[:cells]), np.ones(cells)])
        sums[:cells] *= weights[:, None] + 1
        for area in np.flatnonzero(parent >= 0).tolist():
            sums[parent[area]] += sums[area]
        sums[cells] = np.nan
        return {"points": self._listed(sums[:, :2] / sums[:, 2:]), "shapes": self.encoded(shapes)}

    def of_backdrop(self) -> dict[str, Any]:
        table = self._places.backdrop
        shapes, is_district = table["shape"].to_numpy(), table["kind"] == kinds.DISTRICT
        size, short = shapely.get_dimensions(shapes), shortened(table["name"][is_district])
        named = np.flatnonzero((size == 2) & (table["name"] != ""))
        points = shapely.get_coordinates(shapely.point_on_surface(shapes[named]))
        return {
            "kinds": table["kind"].tolist(),
            "names": table["name"].mask(is_district, table["name"].map(short)).tolist(),
            "inFull": [[brief, name] for name, brief in short.items() if brief != name],
            "dimensions": size.tolist(),
            "points": dict(zip(map(str, named.tolist()), self._listed(points), strict=True)),
            "shapes": self.encoded(shapes),
        }

    def of_streets(self, streets: pd.DataFrame) -> dict[str, Any]:
        """`streets` has the `name` and the `geometry` of each id."""
        lines = np.asarray(streets["geometry"])
        middles = shapely.line_interpolate_point(lines, 0.5, normalized=True)
        line, cell = shapely.STRtree(self._shapes[: self._places.cells]).query(
            middles, "intersects"
        )
        cells = np.full(len(lines), -1)
        np.maximum.at(cells, line, cell)
        return {
            "ids": streets.index.tolist(),
            "names": streets["name"].tolist(),
            "cells": cells.tolist(),
            "shapes": self.encoded(shapely.simplify(lines, 1 / _PER_DEGREE)),
        }

    def home(self, weights: Floats) -> list[Any]:
        """Two corners around the busiest part. `weights` are those of the cells."""
        cells, weights = self._places.cells, weights + (not weights.any())
        points, share = self._unwrapped(self._points[:cells]), _LEFT_OUT
        low, middle, high = np.quantile(
            points, [share, 0.5, 1 - share], axis=0, weights=weights, method="inverted_cdf"
        )
        sizes = np.sqrt(shapely.area(self._shapes[:cells]))
        cell = np.quantile(sizes, 0.5, weights=weights, method="inverted_cdf")
        reach, margin = _CELLS_AROUND * cell * np.array([1.4, 0.8]), 0.7 * cell
        low, high = np.maximum(low, middle - reach), np.minimum(high, middle + reach)
        return self._listed(
            np.array([low - margin, high + margin]).clip([-720, -89.9], [720, 89.9])
        )
