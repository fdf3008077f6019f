"""Where a trip's start and slot give away its end, as nearly all go on to one other place."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from trajanon.areas.cell_map import OUTSIDE
from trajanon.areas.tree import spans_of
from trajanon.core.kernels import Floats, Ints
from trajanon.core.ragged import offsets_of
from trajanon.products.counting import Counts, Tally, count
from trajanon.products.od import placing
from trajanon.products.population import Material, Population

TELLING = 0.9
_MOST_TELLING = 20


class _Telling(NamedTuple):
    """The largest first."""

    keys: Ints
    trips: Ints
    share: Floats
    highest: float


def telling_starts(population: Population) -> dict[str, Any]:
    """Of the pairs of cells that k people share, and of the rows of od.csv."""
    labels, slots = [*population.outline.labels.to_pylist(), OUTSIDE], population.slots.names
    outside, spans = len(labels) - 1, np.arange(len(labels))[:, None] + [0, 1]
    if population.tree is not None:
        labels, spans = population.tree.labels.to_pylist(), spans_of(population.tree.parent)
    starts = population.total(_starts, spans[:, 0])
    found = (
        count(population, _pairs, len(labels))
        .map(_telling, starts, spans, outside, population.k)
        .only()
    )
    told, trips = population.total(_trips_in, found.keys, len(labels))
    origin, target, slot = np.unravel_index(found.keys, (len(labels), len(labels), len(slots)))
    return {
        "share": float(told / trips),
        "pairs": len(found.keys),
        "highest": found.highest,
        "largest": [
            {
                "slot": slots[slot[at]].as_py(),
                "from_cell": labels[origin[at]], "to_cell": labels[target[at]],
                "trips": int(found.trips[at]), "share": float(found.share[at]),
            }
            for at in range(min(len(found.keys), _MOST_TELLING))
        ],
    }  # fmt: skip


def _pairs(part: Material, size: int) -> Iterator[Tally]:
    trips, ends = part.sequences.ends()
    yield Tally(trips, ends.astype(np.int64) @ [size, 1])
    if placing.COLUMNS[0] in part.listed:
        placed, areas = placing.areas_in(part)
        is_joined = (areas != ends[np.searchsorted(trips, placed)]).any(axis=1)
        yield Tally(placed[is_joined], areas[is_joined].astype(np.int64) @ [size, 1])


def _starts(part: Material, place: Ints) -> Ints:
    """The trips of each slot from each cell, with the cells in the order of the tree."""
    trips, ends = part.sequences.ends()
    keys = part.slots.of_trip[trips].astype(np.int64) * len(place) + place[ends[:, 0]]
    return np.bincount(keys, minlength=len(part.slots.names) * len(place))


def _telling(counts: Counts, starts: Ints, spans: Ints, outside: int, k: int) -> _Telling:
    size, trips = len(spans), counts.entries
    origin, target, slot = np.unravel_index(counts.keys, (size, size, len(starts) // size))
    share = trips / np.diff(offsets_of(starts)[(slot * size)[:, None] + spans[origin]])[:, 0]
    # That a trip ends around its own start is no news of where it went.
    is_apart = (spans[origin, 1] <= spans[target, 0]) | (spans[target, 1] <= spans[origin, 0])
    is_public = (counts.people >= k) & is_apart & (target != outside)
    at = np.flatnonzero(is_public & (share >= TELLING))
    at = at[np.argsort(-trips[at], kind="stable")]
    return _Telling(counts.keys[at], trips[at], share[at], float(share[is_public].max(initial=0)))


def _trips_in(part: Material, keys: Ints, size: int) -> Ints:
    """Those in these rows, and all."""
    told = [tally.trip[np.isin(tally.keys(part), keys)] for tally in _pairs(part, size)]
    return np.array([len(np.unique(np.concatenate(told))), len(part.sequences)])
