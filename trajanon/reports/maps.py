"""What all printed maps share: cells, arrows and a scale bar."""

import math
from typing import Any

import numpy as np
import pandas as pd
import shapely

from trajanon.core.kernels import Floats, Ints
from trajanon.ground.features import DISTRICT, MAIN_STREET, OTHER, STREET, WATER
from trajanon.reports.mercator import Mercator, frames

SHADES = ("#ffffff", "#fef8e8", "#fdedc8", "#fbdda2", "#f7c67c", "#f0a858")
"""The colour of a cell with no visit, and then the colours of five rising classes."""
FLOW, JUMP = "#16406b", "#a3206f"
MOST_ARROWS = 1_500
_MOST_CORNERS = 500_000
_BACKDROP = {
    WATER: ("#a5cbe4", 0.8, "solid"),
    OTHER: ("#b4babd", 0.3, "solid"),
    STREET: ("#bfc2c4", 0.25, "solid"),
    MAIN_STREET: ("#9da2a6", 0.6, "solid"),
    DISTRICT: ("#8d7f9b", 0.7, "dashed"),
}


def round_down(value: float) -> float:
    """Round down to 1, 2 or 5 times a power of ten."""
    power = 10.0 ** math.floor(math.log10(value))
    return max(step * power for step in (1, 2, 5) if step * power <= value * (1 + 1e-9))


def class_limits(values: Ints) -> list[int]:
    """Up to four round values at which a darker shade begins, each about twice the last."""
    limits, values = [float(values.max(initial=0))], values[values > 0]
    while len(limits) < 5 and limits[-1] > 2:
        limits.append(round_down(limits[-1] / 1.9))
    return [int(limit) for limit in limits[:0:-1] if limit > values.min()]


class MapSheet:
    """The projected cells of a map, and the extent that is shown."""

    def __init__(
        self, seeds: Floats, outlines: Any, weights: Ints, aspect: float, joins_ends: bool
    ) -> None:
        self.plane = Mercator(seeds)
        self.seeds, self.shapes = self.plane(seeds), self.plane.outlines(outlines, _MOST_CORNERS)
        self._aspect = aspect
        self.core, self.whole = frames(self.seeds, self.shapes, weights, aspect, joins_ends)
        self.look_at(self.core)

    def look_at(self, frame: Floats) -> None:
        self.middle, self.width, self.height = frame[:2], frame[2], frame[2] / self._aspect

    def frame(self, axes: Any) -> None:
        from matplotlib.font_manager import FontProperties
        from mpl_toolkits.axes_grid1.anchored_artists import AnchoredSizeBar

        (west, south), (east, north) = (
            self.middle + np.array([self.width, self.height]) * side for side in (-0.5, 0.5)
        )
        axes.set(xlim=(west, east), ylim=(south, north), xticks=[], yticks=[], aspect=1)
        axes.set_facecolor("#f1f3f4")
        axes.spines[:].set_color("0.75")
        scale = self.plane.metres_per_unit(self.middle[1])
        metres = round_down(self.width * scale / 5)
        label = f"{metres / 1000:g} km" if metres >= 1000 else f"{metres:g} m"
        bar = AnchoredSizeBar(
            axes.transData, metres / scale, label, "lower left", pad=0.4, borderpad=0.6, sep=3,
            size_vertical=self.height / 250, label_top=True, fontproperties=FontProperties(size=8),
        )  # fmt: skip
        bar.patch.set(edgecolor="none", alpha=0.85)
        axes.add_artist(bar)

    def draw_cells(self, axes: Any, colours: Any, edge: float = 0.3) -> None:
        self._fill(axes, self.shapes, colours, edge)

    def _fill(self, axes: Any, shapes: Any, colours: Any, edge: float) -> None:
        from matplotlib.collections import PathCollection
        from matplotlib.path import Path

        paths = [
            Path.make_compound_path(
                *(
                    Path(shapely.get_coordinates(ring), closed=True)
                    for ring in shapely.get_rings(shapely.get_parts(shape))
                )
            )
            for shape in shapely.orient_polygons(shapes)
        ]
        axes.add_collection(
            PathCollection(paths, facecolors=colours, edgecolors="#cfcabf", linewidths=edge)
        )

    def draw_backdrop(self, axes: Any, backdrop: pd.DataFrame) -> None:
        from matplotlib.collections import LineCollection

        for kind, (colour, width, dashes) in _BACKDROP.items():
            shapes = backdrop["shape"][backdrop["kind"] == kind].to_numpy()
            size = shapely.get_dimensions(shapes)
            if kind == WATER and (size == 2).any():
                self._fill(axes, shapely.transform(shapes[size == 2], self.plane), "#cde2f0", 0)
            lines = np.append(shapes[size == 1], shapely.get_rings(shapes[size == 2]))
            vertices, line = shapely.get_coordinates(lines, return_index=True)
            if len(vertices):
                ways = np.split(self.plane(vertices), np.flatnonzero(np.diff(line)) + 1)
                axes.add_collection(
                    LineCollection(ways, colors=colour, linewidths=width, linestyles=dashes)
                )

    def widest_arrow(self, flows: pd.DataFrame) -> float:
        steps = self.seeds[flows["target"]] - self.seeds[flows["origin"]]
        usual = float(np.median(np.hypot(*steps.T))) if len(steps) else 0
        return min(max(0.3 * usual, self.width / 130), self.width / 90)

    def draw_arrows(self, axes: Any, flows: pd.DataFrame, width_of_one: float) -> None:
        """Draw the flows as half arrows that keep to the right, so that both directions show."""
        from matplotlib.collections import PolyCollection

        near = (np.abs(self.seeds - self.middle) < 0.6 * np.array([self.width, self.height])).all(
            axis=1
        )
        flows = flows[near[flows["origin"]] | near[flows["target"]]]
        flows = flows.nlargest(MOST_ARROWS, "count")[::-1]
        start, end = self.seeds[flows["origin"]], self.seeds[flows["target"]]
        width = np.maximum(flows["count"].to_numpy() * width_of_one, self.width / 1500)
        corners, jump = half_arrows(start, end, width, self.width / 900), flows["jump"].to_numpy()
        colours = [self.colour_of(each) for each in width[~jump]]
        axes.add_collection(
            PolyCollection(list(corners[~jump]), facecolors=colours, edgecolors="none")
        )
        axes.add_collection(PolyCollection(list(corners[jump]), **JUMP_STYLE))

    def colour_of(self, width: float) -> Any:
        """An arrow's colour and opacity. Thin ones are paler, so they do not hide wide ones."""
        return FLOW, min(0.35 + 170 * width / self.width, 0.92)


JUMP_STYLE: dict[str, Any] = {
    "facecolor": "#ffffff99", "edgecolor": JUMP, "linewidth": 0.6, "linestyle": (0, (3, 2)),
}  # fmt: skip


def half_arrows(start: Floats, end: Floats, width: Floats, hair: float) -> Floats:
    length = np.hypot(*(end - start).T)
    along = (end - start) / length[:, None]
    right = along[:, ::-1] * [1, -1]
    first, tip = np.minimum(0.1 * length, 4 * hair), length - np.minimum(0.1 * length, 4 * hair)
    neck = tip - np.minimum(1.3 * width + 3.5 * hair, 0.45 * length)
    forward = np.array([first, tip, neck, neck, first])
    sideways = np.array([0 * width, 0 * width, 1.5 * width + 1.3 * hair, width, width]) + hair / 2
    corners: Floats = start + forward[..., None] * along + sideways[..., None] * right
    return corners.swapaxes(0, 1)
