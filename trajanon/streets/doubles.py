"""Streets that are drawn twice. Their traffic must not be split between the lines."""

import numpy as np
import pandas as pd

from trajanon.core.kernels import Floats, Ints
from trajanon.streets.junctions import Lines

_ALIKE = 1.0
"""In metres."""
_SHARES = (0.25, 0.5, 0.75)


def without_doubles(weight: Floats, segments: Lines, ends: Ints) -> Floats:
    """Of the arcs with one course, the lightest takes all the traffic, or the first."""
    course = _courses(segments, ends)
    for own in weight:
        is_open = np.argsort(own, kind="stable")[: np.count_nonzero(np.isfinite(own))]
        own[is_open[pd.Series(course[is_open]).duplicated().to_numpy()]] = np.inf
    return weight


def _courses(segments: Lines, ends: Ints) -> Ints:
    """One number for the arcs that join the same junctions through the same places."""
    pair = ends.ravel().astype(np.int64) * (ends.max() + 1) + ends[:, ::-1].ravel()
    course = np.arange(len(pair))
    left = np.flatnonzero(pd.Series(pair).duplicated(keep=False).to_numpy())
    places = _places_along(segments, left)
    while len(left):
        _, first, own = np.unique(pair[left], return_index=True, return_inverse=True)
        is_alike = np.abs(places - places[first[own]]).max(axis=1) <= _ALIKE
        course[left[is_alike]] = left[first[own]][is_alike]
        left, places = left[~is_alike], places[~is_alike]
    return course


def _places_along(segments: Lines, arcs: Ints) -> Floats:
    steps = np.hypot(*np.diff(segments.xy, axis=0, prepend=segments.xy[:1]).T)
    metres = np.cumsum(steps)
    tips = segments.tips()
    start, end = metres[tips.ravel()[arcs]], metres[tips.ravel()[arcs ^ 1]]
    at = start[:, None] + np.multiply.outer(end - start, _SHARES)
    return np.hstack([np.interp(at, metres, axis) for axis in segments.xy.T])
