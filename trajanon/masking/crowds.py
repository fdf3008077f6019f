"""Spatial k-anonymity: how many addresses a moved point hides among."""

import numpy as np
from scipy.spatial import KDTree

from trajanon.kernels import Floats, Ints
from trajanon.model.earth import to_space

# In metres: the point's own address lies right on the circle.
_ROUNDING = 0.01
_FARTHER_THAN_ANY_MOVE = 1e8


def nearer_addresses(addresses: Floats, before: Floats, after: Floats) -> Ints:
    """The usual measure: those that are no farther from the new place than the true one."""
    old, new = _in_space(before), _in_space(after)
    reach = np.linalg.norm(new - old, axis=1) + _ROUNDING
    return np.maximum(_count(KDTree(_in_space(addresses)), new, reach), 1)


def possible_addresses(
    addresses: Floats, zones: tuple[Ints, Ints], after: Floats, shortest: float, longest: float
) -> Ints:
    """Those left for an attacker who knows the settings: in the ring, and in the same zone."""
    places, new = (
        np.column_stack([_in_space(degrees), zone * _FARTHER_THAN_ANY_MOVE])
        for degrees, zone in zip((addresses, after), zones, strict=True)
    )
    tree = KDTree(places)
    inner, outer = (_count(tree, new, r) for r in (shortest - _ROUNDING, longest + _ROUNDING))
    possible: Ints = np.maximum(outer - inner, 1)
    return possible


def _in_space(degrees: Floats) -> Floats:
    return to_space(*np.ascontiguousarray(degrees.T))


def _count(tree: KDTree, centres: Floats, reach: Floats | float) -> Ints:
    found: Ints = tree.query_ball_point(centres, reach, return_length=True, workers=-1)
    return found
