"""The places of a page or a printed map: the cells, outside, and any larger areas."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from trajanon.areas.cell_map import OUTSIDE, CellMap
from trajanon.areas.tree import NO_PARENT, AreaTree, spans_of
from trajanon.core.earth import Geometries
from trajanon.core.kernels import Floats, Ints
from trajanon.core.words import Words
from trajanon.ground.describing import Ground
from trajanon.ground.features import features
from trajanon.ground.wording import numbered
from trajanon.io.values.formulas import as_spreadsheet_text

_SIZES = (6, 12, 24, 48, 96)
_MOST_AT_FIRST, _PLACED_AT_FIRST = 50, 0.5


@dataclass(frozen=True, eq=False)
class Places:
    ids: list[str]
    names: list[str]
    cells: int
    parent: Ints
    points: Floats | None = None
    """In degrees. That of outside is NaN. None without a map."""
    shapes: Geometries | None = None
    backdrop: pd.DataFrame = field(default_factory=features)
    are_zones: bool = False
    facts: Mapping[str, bool] = field(default_factory=dict)
    """Whose maps the names and the backdrop come from."""

    @classmethod
    def of_labels(cls, labels: Sequence[str]) -> "Places":
        return cls(list(labels), list(labels), len(labels), np.full(len(labels), NO_PARENT))

    @classmethod
    def on_map(
        cls, cell_map: CellMap, ground: Ground, tree: AreaTree | None = None,
        shapes: Geometries | None = None, ids: Sequence[str] | None = None,
    ) -> "Places":  # fmt: skip
        """`shapes` are those of the tree, if they are at hand. `ids` replace those of the cells."""
        cells, nowhere = len(cell_map), np.full((1, 2), np.nan)
        points = np.vstack([cell_map.seeds_in_degrees(), nowhere])
        if tree is None:
            labels = list(ids or cell_map.labels().to_pylist())
            # Among noisy flows and visits, that may be a zone's code.
            labels.append("" if OUTSIDE in labels else OUTSIDE)
            parent, shapes = np.full(cells + 1, NO_PARENT), np.append(cell_map.outlines(), [None])
        else:
            larger = tree.centres[cells + 1 :]
            points = np.vstack(
                [points, cell_map.plane().to_degrees(larger)] if len(larger) else [points]
            )
            labels, parent = tree.labels.to_pylist(), tree.parent
            shapes = tree.outlines() if shapes is None else shapes
        names = ground.names.to_pylist()[: len(labels)]
        return cls(
            labels,
            names,
            cells,
            parent,
            points,
            shapes,
            ground.backdrop,
            cell_map.kind() == "zones",
            ground.facts,
        )

    def with_cells_of(self, other: "Places") -> "Places":
        """The cells of both and outside, with no larger areas."""
        taken = set(self.ids)
        added = [at for at in range(other.cells) if other.ids[at] not in taken]
        order = [*range(self.cells), *(len(self.ids) + at for at in added), self.cells]

        def of_both(name: str) -> Any:
            return np.concatenate(
                [np.array(getattr(each, name), object) for each in (self, other)]
            )[order]

        return replace(
            self, ids=of_both("ids").tolist(), names=numbered(of_both("names").tolist()),
            cells=len(order) - 1, parent=np.full(len(order), NO_PARENT),
            points=of_both("points").astype(float), shapes=of_both("shapes"),
        )  # fmt: skip

    def credits(self, words: Words) -> list[str]:
        texts = {"streets_from_osm": "page.osm", "names_from_geonames": "page.geonames"}
        return [words(key) for fact, key in texts.items() if fact in self.facts]

    @cached_property
    def _index(self) -> pd.Index:
        return pd.Index(self.ids)

    def find(self, ids: pd.Series) -> Ints:
        found: Ints = self._index.get_indexer(ids)
        return found

    def table(self) -> pa.Table:
        """As areas.csv."""
        parents = [self.ids[at] if at != NO_PARENT else "" for at in self.parent.tolist()]
        names = as_spreadsheet_text(pa.array(self.names, pa.string()))
        return pa.table({"area": self.ids, "parent": parents, "name": names})

    def levels(self, od: pd.DataFrame) -> tuple[list[list[int]], int]:
        """Divisions of the map into ever more areas, and the place of the one to show first.

        That is the finest that is easy to read, and within whose areas most trips of `od` fit.
        """
        ends, counts = (
            np.column_stack([self.find(od[c]) for c in od.columns[1:3]]),
            od["count"].to_numpy(),
        )
        parts = pd.Series(np.arange(len(self.ids))).groupby(self.parent).agg(list).to_dict()
        level = [root for root in parts[NO_PARENT] if root != self.cells]
        traffic = np.bincount(ends.ravel(), counts.repeat(2), len(self.ids))
        for area in np.flatnonzero(self.parent != NO_PARENT).tolist():
            traffic[self.parent[area]] += traffic[area]
        is_given = any(len(own) != 2 for area, own in parts.items() if area != NO_PARENT)
        levels = []
        while len(level) < _SIZES[-1] and (larger := [area for area in level if area in parts]):
            # The user's own districts are all split at once.
            split = larger if is_given else [max(larger, key=traffic.__getitem__)]
            level = [part for area in level for part in (parts[area] if area in split else [area])]
            if (is_given or len(level) in _SIZES) and 1 < len(level) < self.cells * (
                1 if is_given else 0.7
            ):
                levels.append(level)
        levels.append(list(range(self.cells)))
        sizes = np.diff(spans := spans_of(self.parent))[:, 0]

        def is_readable(level: list[int]) -> bool:
            holder = np.full(spans.max() + 1, 1)
            for area in level:
                holder[slice(*spans[area])] = sizes[area]
            fits = (sizes[ends] <= holder[spans[ends, 0]]).all(axis=1)
            return bool(counts[fits].sum() >= _PLACED_AT_FIRST * counts.sum())

        readable = [
            at for at, own in enumerate(levels) if len(own) <= _MOST_AT_FIRST and is_readable(own)
        ]
        return levels, max(readable, default=0)

    def holders(self, level: Sequence[int]) -> Ints:
        """For each place, the area of that level which holds it, or -1."""
        found = np.full(len(self.ids), -1)
        found[list(level)] = level
        for area in reversed(np.flatnonzero((self.parent != NO_PARENT) & (found < 0)).tolist()):
            found[area] = found[self.parent[area]]
        return found
