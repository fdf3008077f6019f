"""The assessment's maps. They show where single people were, so they are personal data."""

import base64
import io
from typing import Any, cast

import numpy as np
import pandas as pd

from trajanon.areas.cell_map import CellMap
from trajanon.areas.points import KINDS
from trajanon.areas.sequences import CellSequences
from trajanon.areas.voronoi.tessellation import Steps
from trajanon.publication.utility.volumes import cell_visits
from trajanon.reports import maps
from trajanon.reports.plots import COLOURS

_ASPECT, _INCHES, _DPI = 1.15, 5.2, 170


class StepMaps:
    """Each is a PNG as a data URL, and all show the same busy core."""

    def __init__(self, sequences: CellSequences, joins_ends: bool) -> None:
        cell_map = cast(CellMap, sequences.cell_map)
        self._cell_map, self._joins_ends = cell_map, joins_ends
        self._visits = cell_visits(sequences.cells, len(cell_map))[: len(cell_map)]
        seeds = cell_map.seeds_in_degrees()
        self._sheet = maps.MapSheet(seeds, cell_map.outlines(), self._visits, _ASPECT, joins_ends)

    def points(self, steps: Steps) -> str:
        from matplotlib.lines import Line2D

        axes, colours = _new_axes(), np.take(COLOURS, [0, 1, 4, 6, 5])
        axes.scatter(*self._sheet.plane(steps.points).T, 1.5, colours[steps.kind], linewidths=0)
        keys = [Line2D([], [], color=c, marker="o", linestyle="", markersize=4) for c in colours]
        axes.legend(keys, KINDS, fontsize=8, loc="upper right", edgecolor="none")
        return self._finish(axes)

    def groups(self, steps: Steps) -> str:
        axes = _new_axes()
        colours = np.where(steps.group < 0, "#bbbbbb", np.take(COLOURS, steps.group % len(COLOURS)))
        squares = self._sheet.plane(steps.lattice.to_degrees(steps.squares))
        axes.scatter(*squares.T, 3, colours, marker="s", linewidths=0)
        return self._finish(axes)

    def cells(self) -> str:
        axes, limits = _new_axes(), [1, *maps.class_limits(self._visits)]
        self._sheet.draw_cells(
            axes, np.take(maps.SHADES, np.searchsorted(limits, self._visits, "right"))
        )
        axes.scatter(*self._sheet.seeds.T, 2, "#22303a", linewidths=0)
        return self._finish(axes)

    def flows(self, links: pd.DataFrame) -> tuple[str, str, int]:
        """True and published flows on one scale, and the count of the widest arrow."""
        ends = links["origin"].to_numpy(), links["target"].to_numpy()
        links = links.assign(jump=np.logical_not(self._joins_ends or self._cell_map.touch(*ends)))
        links = links[links["origin"] != links["target"]]
        links = links[links[["origin", "target"]].max(axis=1) < len(self._visits)]
        most = int(links[["true", "published"]].to_numpy().max(initial=1))
        one = self._sheet.widest_arrow(links.nlargest(maps.MOST_ARROWS, "true")) / most
        pictures = []
        for column in ("true", "published"):
            axes, shown = _new_axes(), links[links[column] > 0]
            self._sheet.draw_cells(axes, "white")
            self._sheet.draw_arrows(axes, shown.assign(count=shown[column]), one)
            pictures.append(self._finish(axes))
        return pictures[0], pictures[1], most

    def _finish(self, axes: Any) -> str:
        self._sheet.frame(axes)
        picture = io.BytesIO()
        axes.figure.savefig(picture, format="png", dpi=_DPI, pil_kwargs={"compress_level": 3})
        return "data:image/png;base64," + base64.b64encode(picture.getvalue()).decode()


def _new_axes() -> Any:
    from matplotlib.figure import Figure

    return Figure((_INCHES, _INCHES / _ASPECT)).add_axes((0.002, 0.002, 0.996, 0.996))
