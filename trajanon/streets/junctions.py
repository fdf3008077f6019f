"""Where lines meet: at a vertex that they share, or across a small gap."""

from typing import NamedTuple

import numpy as np
import scipy
import shapely

from trajanon.core.kernels import Flags, Floats, Ints
from trajanon.core.ragged import offsets_of, owners_of, positions_in

WIDEST_GAP = 5.0
"""In metres. A loose end this near to a street's middle line lies on that street."""
_SLIP = 2.0
"""A loose end meets every line that is this near, and not only the nearest."""
_TOUCHING = 0.02
_STEPS_A_DEGREE = 10**7
_RARELY = 0.005
"""If fewer of a layer's lines would be cut to close a gap, it is cut at its junctions already, and
those gaps are dead ends and bridges."""


class Lines(NamedTuple):
    """Single lines of two distinct vertices or more."""

    degrees: Floats
    xy: Floats
    offsets: Ints
    row: Ints
    """The row of the layer that each comes from."""

    def tips(self) -> Ints:
        """Each line's first and last vertex."""
        return np.column_stack([self.offsets[:-1], self.offsets[1:] - 1])


def spots_of(degrees: Floats) -> Ints:
    """One number for vertices that are the same to a centimetre."""
    lon, lat = np.rint(degrees * _STEPS_A_DEGREE).astype(np.int64).T
    spots: Ints = lat * 360 * _STEPS_A_DEGREE + lon % (360 * _STEPS_A_DEGREE)
    return spots


def cut_at_junctions(lines: Lines, level: Ints, mends_gaps: bool) -> tuple[Lines, Ints]:
    """The segments, and the junction of each of their vertices. `level` is that of each row."""
    node = _shared_vertices(lines, level)
    if mends_gaps:
        lines, node = _across_gaps(lines, node, level)
    is_cut = np.bincount(node)[node] > 1
    is_cut[lines.tips()] = True
    cuts, line = np.flatnonzero(is_cut), owners_of(lines.offsets)
    goes_on = line[cuts[1:]] == line[cuts[:-1]]
    first, sizes = cuts[:-1][goes_on], np.diff(cuts)[goes_on] + 1
    at = positions_in(first, sizes)
    return Lines(lines.degrees[at], lines.xy[at], offsets_of(sizes), lines.row[line[first]]), node[
        at
    ]


def _shared_vertices(lines: Lines, level: Ints) -> Ints:
    node: Ints = np.unique(spots_of(lines.degrees), return_inverse=True)[1]
    if not level.any():
        return node
    # Where no line ends, lines of different levels cross without meeting.
    has_end = np.zeros(len(node), np.bool_)
    has_end[node[lines.tips()]] = True
    levels = np.unique(level, return_inverse=True)[1][lines.row[owners_of(lines.offsets)]]
    return np.unique(node * (levels.max() + 1) + levels * ~has_end[node], return_inverse=True)[1]


def _across_gaps(lines: Lines, node: Ints, level: Ints) -> tuple[Lines, Ints]:
    tip, edge, share = _gaps(lines, node, level)
    if not len(tip):
        return lines, node
    is_new = (share > 0) & (share < 1)
    order = np.lexsort((share, edge, ~is_new))
    tip, edge, share, added = tip[order], edge[order], share[order], int(is_new.sum())
    met = node[edge + (share >= 1)]
    # Two ends that meet a line in one spot make one junction.
    is_first = np.diff(edge[:added] + share[:added], prepend=-1) > 1e-6
    met[:added] = len(node) + np.cumsum(is_first) - 1
    size = len(node) + added
    joined = scipy.sparse.coo_array((np.ones(len(tip)), (node[tip], met)), (size, size))
    same = scipy.sparse.csgraph.connected_components(joined, directed=False)[1]
    first = np.flatnonzero(is_first)
    at, into, new = edge[first], share[first], met[first]

    def with_new(points: Floats) -> Floats:
        between = points[at] + into[:, None] * (points[at + 1] - points[at])
        return np.insert(points, at + 1, between, axis=0)

    offsets = lines.offsets + np.searchsorted(at, lines.offsets)
    mended = Lines(with_new(lines.degrees), with_new(lines.xy), offsets, lines.row)
    return mended, same[np.insert(node, at + 1, new)]


def _gaps(lines: Lines, node: Ints, level: Ints) -> tuple[Ints, Ints, Floats]:
    """Each end that meets another line: its vertex, the edge that it meets, and where on that."""
    line, tips = owners_of(lines.offsets), lines.tips().ravel()
    is_loose = np.bincount(node)[node[tips]] == 1
    tips, first = np.unique(node[tips], return_index=True)
    tips, is_loose = lines.tips().ravel()[first], is_loose[first]
    reach = np.where(is_loose, WIDEST_GAP, _TOUCHING)
    shapes = shapely.linestrings(lines.xy, indices=line)
    x, y = lines.xy[tips].T
    which, other = shapely.STRtree(shapes).query(
        shapely.box(x - reach, y - reach, x + reach, y + reach)
    )
    del shapes

    edges = np.diff(lines.offsets)[other] - 1
    which, edge = np.repeat(which, edges), positions_in(lines.offsets[other], edges)
    tip = tips[which]
    step, to_tip = lines.xy[edge + 1] - lines.xy[edge], lines.xy[tip] - lines.xy[edge]
    size = np.maximum(np.hypot(*step.T), 1e-9)
    into = np.clip((step * to_tip).sum(axis=1) / size, 0, size)
    distance = np.hypot(*(to_tip - step * (into / size)[:, None]).T)
    near = np.flatnonzero(distance <= reach[which])
    near = near[~_are_joined(lines, node, tip[near], line[edge[near]], is_loose[which[near]])]
    tip, edge, into, size, distance = (each[near] for each in (tip, edge, into, size, distance))

    # A junction or an end that is there already is better than a new one beside it.
    is_junction = np.bincount(node)[node] > 1
    is_junction[lines.tips()] = True
    at_start = (into < _TOUCHING) | (is_junction[edge] & (into < np.minimum(WIDEST_GAP, size / 2)))
    at_end = (size - into < _TOUCHING) | (is_junction[edge + 1] & (size - into < WIDEST_GAP))
    share = np.where(at_start, 0.0, np.where(at_end, 1.0, into / size))
    # A bridge is joined only at its ends.
    is_level = level[lines.row[line[tip]]] == level[lines.row[line[edge]]]
    is_end = np.isin(edge + (share >= 1), lines.tips()) & (at_start | at_end)
    order = np.lexsort((distance, tip))
    order = order[(is_level | is_end)[order]]
    met = order[_are_met(tip[order], line[edge[order]], distance[order], is_end[order])]
    tip, edge, share = tip[met], edge[met], share[met]
    cuts = (share % 1 > 0) | ~is_junction[edge + (share >= 1)]
    is_kept = ~cuts | (len(np.unique(tip[cuts])) >= _RARELY * len(lines.row))
    return tip[is_kept], edge[is_kept], share[is_kept]


def _are_met(tip: Ints, line: Ints, distance: Floats, is_end: Flags) -> Flags:
    """In order of tip and distance. With the nearest alone, a crossing's four ends would make two
    pairs. A street may also have a line for each direction."""
    _, first, own = np.unique(tip, return_index=True, return_inverse=True)
    reach = np.maximum(distance[first][own] * np.where(is_end, 2, 1) + 1e-3, _SLIP)
    is_nearest_of_line = np.zeros(len(tip), np.bool_)
    keys = own.astype(np.int64) * (line.max(initial=0) + 1) + line
    is_nearest_of_line[np.unique(keys, return_index=True)[1]] = True
    met: Flags = is_nearest_of_line & (distance <= reach)
    return met


def _are_joined(lines: Lines, node: Ints, tip: Ints, other: Ints, is_loose: Flags) -> Flags:
    """Whether the `other` line has the tip already, or the vertex next to a loose one."""
    line, size = owners_of(lines.offsets).astype(np.int64), len(node)
    inward = tip + np.where(tip == lines.offsets[line[tip]], 1, -1)
    members = np.sort(line * size + node)

    def holds(vertex: Ints) -> Flags:
        keys = other.astype(np.int64) * size + node[vertex]
        found: Flags = members.take(np.searchsorted(members, keys), mode="clip") == keys
        return found

    return holds(tip) | (is_loose & holds(inward))
