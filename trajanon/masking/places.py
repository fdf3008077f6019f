"""Finding the points that are at one place: equal ones, and clouds such as GPS leaves at a door.

Moved apart, their mean would lead back to it. A place is a peak of density and what lies near
that peak, so it cannot grow along a street or across an evenly dense layer.
"""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree
from scipy.special import bdtrc

from trajanon.core.errors import warn
from trajanon.core.kernels import Flags, Floats, Ints
from trajanon.masking.moves import in_space

# In metres. One finds a thin, wide cloud, and the other a tight one among other points.
_WIDE, _TIGHT = 40.0, 20.0
_LEAST_REACH, _MOST_REACH = 50.0, 100.0
# Peaks this near are one cloud's.
_SAME_PEAK = 35.0
# A peak stands out if it is so much denser than a disc so much wider, and hardly by chance.
_DENSER, _WIDER, _CHANCE = 4, 5, 2e-3
# So many others within the tight scale are a place even where homes stand wall to wall.
_CROWD, _REACH_OF_A_CROWD = 20, 30.0
# A small cloud beside a large one stands out only when that is gone.
_ROUNDS = 3
_FREE = -1


class Places(NamedTuple):
    centre: Ints
    """By place: a point near its middle."""
    of_point: Ints


def find_places(points: Floats, room: float, together: bool) -> Places:
    """`room` is the radius, in metres, that a place may have without bending the masking."""
    _, first, spot, weight = np.unique(points @ [1, 1j], True, True, True)
    if not together:
        if shared := int(weight[weight > 1].sum()):
            message = f"{shared:,} points share their place with another, and their mean shows it."
            warn(f"{message} Leave out `move_together=False`.")
        return Places(np.arange(len(points)), np.arange(len(points)))
    xyz, centre = in_space(points[first]), np.full(len(first), _FREE)
    reach = float(np.clip(room, _LEAST_REACH, _MOST_REACH))
    for scale in [_WIDE] * (room >= _WIDE) + [_TIGHT] * _ROUNDS:
        if len(free := np.flatnonzero(centre == _FREE)) < 2:
            break
        own = _gather(xyz[free], weight[free], scale, reach)
        centre[free[own != _FREE]] = free[own[own != _FREE]]
        if scale == _TIGHT and (own == _FREE).all():
            break
    centre = np.where(centre == _FREE, np.arange(len(first)), centre)
    centres, place = np.unique(centre, return_inverse=True)
    return Places(first[centres], place[spot])


def _gather(xyz: Floats, weight: Ints, scale: float, reach: float) -> Ints:
    """For each distinct spot, the one in the middle of its place, or `_FREE`."""
    peaks, others = _peaks(xyz, weight, scale)
    centre = np.full(len(xyz), _FREE)
    if not len(peaks):
        return centre
    stands_out = _stands_out(xyz, weight, peaks, others, scale)
    is_place = stands_out | ((others.near >= _CROWD) & (scale == _TIGHT))
    if not is_place.any():
        return centre
    middle = KDTree(xyz).query(others.middle[is_place])[1]
    reaches = np.where(stands_out[is_place], reach, _REACH_OF_A_CROWD)
    away, nearest = KDTree(xyz[middle]).query(xyz, distance_upper_bound=reach)
    near = np.flatnonzero(away <= np.append(reaches, 0)[nearest])
    own = middle[_leaders(xyz[middle])[nearest[near]]]
    is_within = np.linalg.norm(xyz[near] - xyz[own], axis=1) <= reach
    centre[near[is_within]] = own[is_within]
    return centre


class _Around(NamedTuple):
    """By peak."""

    middle: Floats
    near: Ints
    """The points within the scale, less those of one spot: equal points alone make no cloud."""
    equal: Ints
    """The points of that spot."""


def _peaks(xyz: Floats, weight: Ints, scale: float) -> tuple[Floats, _Around]:
    """Where the points are denser than anywhere else within `scale`, the densest first."""
    # In small cubes, so that a million fixes at one door make few pairs.
    cubes = np.floor(xyz / (scale / 3)).astype(np.int64)
    order = np.lexsort(cubes.T)
    starts = np.flatnonzero(np.append(True, np.diff(cubes[order], axis=0).any(axis=1)))
    held = np.add.reduceat(weight[order], starts)
    equal = np.maximum.reduceat(weight[order], starts)
    at = np.add.reduceat((xyz * weight[:, None])[order], starts) / held[:, None]

    pairs = KDTree(at).query_pairs(scale, output_type="ndarray")
    one, other = np.concatenate([pairs, pairs[:, ::-1]]).T
    offset = at[other] - at[one]

    def total(amounts: Floats) -> Floats:
        return np.bincount(one, held[other] * amounts, len(at)).astype(float)

    density = held + total(1 - (offset**2).sum(axis=1) / scale**2)
    densest = np.argsort(-density, kind="stable")
    rank, is_peak = np.argsort(densest), np.ones(len(at), np.bool_)
    is_peak[one[rank[other] < rank[one]]] = False
    count = held + total(np.ones(len(one)))
    middle = at + np.column_stack([total(axis) for axis in offset.T]) / count[:, None]
    near = (count - equal).astype(np.int64)
    peaks = densest[(is_peak & (near > 1))[densest]]
    return at[peaks], _Around(middle[peaks], near[peaks], equal[peaks])


def _stands_out(xyz: Floats, weight: Ints, peaks: Floats, others: _Around, scale: float) -> Flags:
    tree = KDTree(np.repeat(xyz, weight, axis=0))
    around = tree.query_ball_point(peaks, _WIDER * scale, return_length=True) - others.equal
    share = 1 / _WIDER**2
    is_unlikely = bdtrc(others.near - 1, around, share) < _CHANCE
    return np.asarray(is_unlikely & (others.near >= _DENSER * share * around))


def _leaders(peaks: Floats) -> Ints:
    """Each peak follows a denser one nearby that follows none, so that no chain can form."""
    leader = np.arange(len(peaks))
    for denser, other in sorted(KDTree(peaks).query_pairs(_SAME_PEAK)):
        if leader[denser] == denser and leader[other] == other:
            leader[other] = denser
    return leader
