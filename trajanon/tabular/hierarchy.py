"""Generalization hierarchies: levels of coarser and coarser labels for a column's values."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from trajanon.core.earth import Geometries
from trajanon.core.kernels import Flags, Floats, Ints
from trajanon.io.tables.table import Column
from trajanon.io.values.text import is_starred

BLANK = "*"


@dataclass(frozen=True, eq=False)
class Hierarchy:
    """A tree with one root. Its nodes are numbered level by level, from the finest."""

    kind: str
    nodes: Ints
    """The node of each value at each level, indexed by level and value."""
    starts: Ints
    """The first node of each level, and then the number of nodes."""
    labels: pa.Array
    loss: Floats
    """For each node, the share of the column's other values that it also covers."""
    is_blank: Flags
    outlines: Callable[[Ints], Geometries] | None = None
    """For a column of points, a function that returns the polygon of each given node."""

    @classmethod
    def of(cls, kind: str, levels: Sequence[Column]) -> "Hierarchy":
        """Build a hierarchy from `levels`, which each label all values. Adds a root if needed."""
        count = len(levels[0].codes)
        if len(levels[-1].values) > 1:
            levels = [*levels, Column(np.zeros(count, np.int32), pa.array([BLANK]))]
        starts = np.cumsum([0, *(len(level.values) for level in levels)])
        nodes = np.array([level.codes for level in levels]) + starts[:-1, None]
        labels = pa.concat_arrays([level.values.cast(pa.string()) for level in levels])
        loss = (np.bincount(nodes.ravel()) - 1) / max(count - 1, 1)
        return cls(kind, nodes.astype(np.int32), starts, labels, loss, is_starred(labels))

    @property
    def height(self) -> int:
        return len(self.nodes)

    def level_of(self, nodes: Ints) -> Ints:
        return self.starts.searchsorted(nodes, "right") - 1


def level_of_labels(labels: pa.Array) -> Column:
    encoded = labels.dictionary_encode()
    return Column(encoded.indices.to_numpy(), encoded.dictionary)


def level_of_bins(
    bins: Ints, is_known: Flags, label: Callable[[int], str], unknown: str = ""
) -> Column:
    """A level with a node for each bin, and one more that all unknown values share."""
    distinct, which = np.unique(bins[is_known], return_inverse=True)
    codes = np.full(len(bins), len(distinct))
    codes[is_known] = which
    labels = [*map(label, distinct.tolist()), *[unknown] * (not is_known.all())]
    return Column(codes, pa.array(labels, pa.string()))
