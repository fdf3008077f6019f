"""Where a trip's start and slot give away its end, as nearly all go on to one other place."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from trajanon.areas.cell_map import OUTSIDE
from trajanon.areas.sequences import CellSequences
from trajanon.areas.tree import AreaTree, spans_of
from trajanon.core.ids import Ids
from trajanon.core.kernels import Ints
from trajanon.core.ragged import number_distinct, people_per
from trajanon.trips.slots import Slots

TELLING = 0.9
_MOST_TELLING = 20


def telling_starts(
    sequences: CellSequences, slots: Slots, k: int, tree: AreaTree | None, audit: Mapping[str, Ids]
) -> dict[str, Any]:
    """Of the pairs of cells that k people share, and of the od rows that `audit` names."""
    trips, ends = sequences.ends()
    outside = len(sequences.labels)
    labels = [*sequences.labels.to_pylist(), OUTSIDE]
    spans = np.column_stack([np.arange(outside + 1), np.arange(outside + 1) + 1])
    trip, pairs = trips, ends
    if tree is not None and audit:
        labels, spans = tree.labels.to_pylist(), spans_of(tree.parent)
        areas = np.column_stack([own.codes[trips] for own in audit.values()])
        is_joined = (areas[:, 0] >= 0) & (areas != ends).any(axis=1)
        trip, pairs = np.append(trips, trips[is_joined]), np.vstack([ends, areas[is_joined]])
    size, slot_of = len(labels), slots.of_trip.astype(np.int64)
    row, rows = number_distinct((slot_of[trip] * size + pairs[:, 0]) * size + pairs[:, 1])
    slot, origin, target = np.unravel_index(rows, (len(slots.names), size, size))
    count = np.bincount(row)
    share = count / _leaving(
        slot_of[trips] * size + spans[ends[:, 0], 0], (slot * size)[:, None] + spans[origin]
    )
    # That a trip ends around its own start is no news of where it went.
    is_apart = (spans[origin, 1] <= spans[target, 0]) | (spans[target, 1] <= spans[origin, 0])
    people = people_per(row, sequences.index.person.codes[trip], len(rows))
    is_public = (people >= k) & is_apart & (target != outside)
    is_telling = is_public & (share >= TELLING)
    telling = np.flatnonzero(is_telling)[np.argsort(-count[is_telling], kind="stable")]
    return {
        "share": pd.unique(trip[is_telling[row]]).size / len(sequences),
        "pairs": len(telling),
        "highest": float(share[is_public].max(initial=0)),
        "largest": [
            {
                "slot": slots.names[slot[at]].as_py(),
                "from_cell": labels[origin[at]], "to_cell": labels[target[at]],
                "trips": int(count[at]), "share": float(share[at]),
            }
            for at in telling[:_MOST_TELLING]
        ],
    }  # fmt: skip


def _leaving(starts: Ints, spans: Ints) -> Ints:
    within: Ints = np.diff(np.searchsorted(np.sort(starts), spans))[:, 0]
    return within
