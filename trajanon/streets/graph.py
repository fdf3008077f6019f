"""The network as flat arrays. Arc `2 * s` runs along segment `s`, and `2 * s + 1` back."""

from typing import NamedTuple

import numpy as np

from trajanon.core.kernels import Flags, Floats, Ints
from trajanon.core.ragged import offsets_of, owners_of

SQUARE = 50.0
"""The side of a square of the index, and the length of its longest piece, in metres."""
ROW_STRIDE = 40_503


class Graph(NamedTuple):
    length: Floats
    """Of each segment."""
    weight: Floats
    """For each mode and arc, the cost of a metre: 1 or more, and infinite where it is closed."""
    head: Ints
    """The junction at which each arc ends."""
    head_xy: Floats
    ends_at_fork: Flags
    """Whether three streets or more meet there, so that a traveller has a choice."""
    heading: Floats
    """The direction in which each arc begins."""
    first_exit: Ints
    exits: Ints
    """The arcs that leave junction `j` are `exits[first_exit[j]:first_exit[j + 1]]`."""
    first_piece: Ints
    """For each bucket of squares. Far squares may share one, so the index needs no extent."""
    pieces: Floats
    """Straight pieces: x, y, the direction's x and y, the length, and the metres before it."""
    segment_of_piece: Ints


def graph_of(xy: Floats, offsets: Ints, ends: Ints, weight: Floats) -> Graph:
    """`offsets` bound each segment's vertices, and `ends` are its two junctions."""
    segment = owners_of(offsets)
    edge = np.flatnonzero(segment[1:] == segment[:-1])
    segment, step = segment[edge], xy[edge + 1] - xy[edge]
    size = np.hypot(*step.T)
    direction = step / np.maximum(size, 1e-9)[:, None]
    first_edge = offsets - np.arange(len(offsets))
    before = np.cumsum(size) - size
    before -= before[first_edge[segment]]
    heading = np.stack([direction[first_edge[:-1]], -direction[first_edge[1:] - 1]], axis=1)

    parts = np.ceil(size / SQUARE).astype(np.int64)
    bounds = offsets_of(parts)
    own = owners_of(bounds)
    short = size[own] / parts[own]
    into = (np.arange(len(own)) - bounds[own]) * short
    middle = xy[edge[own]] + direction[own] * (into + short / 2)[:, None]
    column, row = np.floor(middle / SQUARE).astype(np.int64).T
    buckets = 1 << max((2 * len(own)).bit_length(), 12)
    bucket = (row * ROW_STRIDE + column) & (buckets - 1)
    order = np.argsort(bucket, kind="stable")
    own, short, into = own[order], short[order], into[order]
    start = xy[edge[own]] + direction[own] * into[:, None]

    is_open = np.isfinite(weight).any(axis=0)
    tail, head, junctions = ends.ravel()[is_open], ends[:, ::-1].ravel(), int(ends.max()) + 1
    neighbours = np.unique(ends.ravel().astype(np.int64) * junctions + head) // junctions
    return Graph(
        np.bincount(segment, size).astype(np.float64),
        np.ascontiguousarray(weight),
        head.astype(np.int32),
        xy[np.column_stack([offsets[1:] - 1, offsets[:-1]]).ravel()],
        np.bincount(neighbours)[head] > 2,
        heading.reshape(-1, 2),
        offsets_of(np.bincount(tail, minlength=junctions)).astype(np.int32),
        np.flatnonzero(is_open)[np.argsort(tail, kind="stable")].astype(np.int32),
        offsets_of(np.bincount(bucket, minlength=buckets)).astype(np.int32),
        np.column_stack([start, direction[own], short, before[own] + into]),
        segment[own],
    )
