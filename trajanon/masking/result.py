"""Masked points, and their private figures."""

import os
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd

from trajanon.core import parameters as p
from trajanon.core.errors import InputError, warn
from trajanon.core.kernels import Floats, Ints
from trajanon.io.sheet import distinct_names
from trajanon.io.tables.table import Table
from trajanon.io.values.crs import from_degrees
from trajanon.masking.moves import Uniform
from trajanon.output.files import check_file, check_name
from trajanon.output.table_files import to_series, write_frame


class MaskResult:
    """Only `points` may be handed out: a distance in `figures` would give the true place away."""

    def __init__(
        self,
        points: gpd.GeoDataFrame,
        figures: pd.DataFrame,
        summary: dict[str, Any],
        axes: tuple[str, ...],
    ) -> None:
        self.points, self.figures, self.summary, self._axes = points, figures, summary, axes

    def __repr__(self) -> str:
        return f"MaskResult({len(self.points):,} points)"

    @p.checked(p.OVERWRITE)
    def write(self, path: str | os.PathLike[str], *, overwrite: bool = p.OVERWRITE.default) -> None:
        """Write the points. A CSV file gets two columns of coordinates.

        Parameters
        ----------
        path : path
            The file to write. Its ending chooses the format.

        Examples
        --------
        >>> homes = pd.DataFrame({"lon": [-8.61, -8.63], "lat": [41.15, 41.16]})
        >>> ta.masking.planar_laplace(homes, epsilon=0.01).write("masked.gpkg")
        """
        check_name(Path(path), "layer")
        check_file(Path(path), overwrite)
        geometry = self.points.geometry
        axes = dict(zip(self._axes, (geometry.x.to_numpy(), geometry.y.to_numpy()), strict=True))
        write_frame(Path(path), self.points, False, axes)


def publish(
    table: Table,
    keep: list[str],
    after: Floats,
    problem: Ints,
    figures: Mapping[str, Floats],
    uniform: Uniform,
) -> MaskResult:
    """The points that have no `problem`, shuffled, in the CRS that they came in."""
    crs = table.points.crs
    x, y = from_degrees(after[:, 0], after[:, 1], crs)
    problem[(problem == "") & ~np.isfinite(x + y)] = "outside its CRS"
    rows = np.flatnonzero(problem == "")
    left_out = dict(Counter(problem[problem != ""]))
    reasons = ", ".join(f"{reason}: {count:,}" for reason, count in left_out.items())
    if not len(rows):
        raise InputError(f"No point could be masked ({reasons}). Check the layers and distances.")
    if left_out:
        message = f"{len(table) - len(rows):,} points could not be masked, and are left out"
        warn(f"{message} ({reasons}).")

    rows = rows[np.argsort(uniform(len(rows)))]
    points = gpd.GeoDataFrame(
        {name: to_series(table.given(name).take(rows)) for name in keep},
        geometry=gpd.points_from_xy(x[rows], y[rows], crs=crs),
    )
    summary: dict[str, Any] = {"read": len(table), "masked": len(rows), "left_out": left_out}
    for name, values in figures.items():
        spread = np.percentile(values[rows], [0, 5, 50, 100], method="lower").round(1).tolist()
        summary[name] = dict(zip(("lowest", "p05", "median", "highest"), spread, strict=True))
    by_row = pd.DataFrame({"row": np.arange(1, len(table) + 1), **figures, "left_out": problem})
    by_row = by_row.astype({name: "Int64" for name in figures if name != "distance"})
    axes = table.points.columns
    if len(axes) != 2:
        axes = ("x", "y") if crs.is_projected else ("lon", "lat")
    axes = tuple(distinct_names([*keep, *axes], table.name)[-2:])
    return MaskResult(points, by_row, summary, axes)
