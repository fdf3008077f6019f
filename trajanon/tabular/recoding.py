"""A recoding problem, its solution (a label for each item and column), and the solution's cost."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from trajanon.core.kernels import Flags, Floats, Ints
from trajanon.core.ragged import ordered_keys
from trajanon.tabular.items import Items, number_keys
from trajanon.tabular.models import Models


class Recoding(NamedTuple):
    nodes: Ints
    """The hierarchy node to publish, indexed by quasi-identifier and item."""
    is_kept: Flags
    is_proven: bool = False
    """Whether no other choice of levels costs less."""


@dataclass(frozen=True, eq=False)
class Problem:
    items: Items
    models: Models
    metric: str
    most_suppressed: int
    """The most rows that may be suppressed. Always fewer than all the rows."""

    @property
    def rows(self) -> int:
        return len(self.items.of_row)

    def losses(self, recoding: Recoding) -> Floats:
        """Each column's mean information loss over all rows. A suppressed row has loss 1."""
        pairs = zip(self.items.trees, recoding.nodes, strict=True)
        each = [np.where(recoding.is_kept, tree.loss[nodes], 1) for tree, nodes in pairs]
        return np.array([(loss * self.items.weight).sum() / self.rows for loss in each])

    def cost(self, recoding: Recoding) -> float:
        if self.metric == "loss":
            return float(self.losses(recoding).mean())
        group = number_keys(ordered_keys(list(recoding.nodes[:, recoding.is_kept])))[0]
        return discernibility(np.bincount(group, self.items.weight[recoding.is_kept]), self.rows)


def discernibility(sizes: Ints, rows: int) -> int:
    """The discernibility cost: each row costs its class's size, or the table's if suppressed."""
    sizes = sizes.astype(np.int64)
    return int(sizes @ sizes + (rows - sizes.sum()) * rows)
