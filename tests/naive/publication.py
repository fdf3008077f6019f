"""The tables of a publication from its audit, in plain Python."""

import math
from collections import Counter, defaultdict
from datetime import datetime
from itertools import pairwise
from statistics import median

import numpy as np


def entries(trip):
    """Each table and row that a trip of the audit counts toward, with its figures."""
    speeds = [None if text == "?" else float(text) for text in trip.speeds.split()]
    for move, speed in zip(pairwise(trip.original.split()), speeds, strict=True):
        yield ("links", trip.slot, *move), {"speed_kmh": speed}
    if trip.from_cell:
        yield ("places", trip.slot, trip.from_cell, "start"), {}
        yield ("places", trip.slot, trip.to_cell, "end"), {}
    if trip.from_area:
        start, end = map(datetime.fromisoformat, (trip.start, trip.end))
        figures = {"minutes": (end - start).total_seconds() / 60, "km": float(trip.km)}
        yield ("od", trip.slot, trip.from_area, trip.to_area), figures


def rows_of(audit, k):
    """For each row with k people, its weighed count and its medians of medians."""
    given = defaultdict(lambda: defaultdict(list))
    for trip in audit.itertuples():
        for row, figures in entries(trip):
            given[row][trip.user_id].append(figures)
    rows = {}
    for row, people in given.items():
        if len(people) >= k:
            most = sorted(map(len, people.values()))[-min(3, k)]
            rows[row] = {"count": sum(min(len(own), most) for own in people.values())}
            for name in next(iter(people.values()))[0]:
                own = [[f[name] for f in each if f[name] is not None] for each in people.values()]
                own = [median(values) for values in own if values]
                rows[row][name] = median(own) if len(own) >= k else math.nan
    return rows


def speeds_of(xy, seconds, cells):
    """Of a dense track with each fix's cell: each move, and its km/h between the middles."""
    along = np.append(0, np.hypot(*np.diff(xy, axis=0).T).cumsum())
    firsts = np.flatnonzero(np.diff(cells, prepend=-1))
    bounds = np.append(along[firsts], along[-1])
    middles = (bounds[:-1] + bounds[1:]) / 2
    lasting = np.diff(np.interp(middles, along, seconds))
    moves = zip(pairwise(cells[firsts].tolist()), np.diff(middles), lasting, strict=True)
    return [(move, 3.6 * metres / time) for move, metres, time in moves if time > 0]


def ancestors(tree, area):
    return [] if area < 0 else [area, *ancestors(tree, tree.parent[area])]


def blur(tree, ends, areas):
    return float(np.linalg.norm(tree.centres[list(ends)] - tree.centres[list(areas)], axis=1).sum())


def pairs_holding(tree, ends):
    return [(a, b) for a in ancestors(tree, ends[0]) for b in ancestors(tree, ends[1])]


def least_blur(tree, ends, k, due):
    """The total blur that no assignment of `due` trips can beat, if each is another person's."""
    from scipy.optimize import LinearConstraint, milp
    from scipy.sparse import dok_array

    kinds = Counter(map(tuple, ends.tolist()))
    crowd = Counter()
    for kind, trips in kinds.items():
        crowd.update(dict.fromkeys(pairs_holding(tree, kind), trips))
    rows = {pair: at for at, pair in enumerate(p for p in crowd if crowd[p] >= k)}
    ways = [(kind, pair) for kind in kinds for pair in pairs_holding(tree, kind) if pair in rows]
    number, first = {kind: at for at, kind in enumerate(kinds)}, len(kinds) + len(rows)
    matrix = dok_array((first + len(ways) + 1, len(ways) + len(rows)))
    for at, (kind, pair) in enumerate(ways):
        is_open = len(ways) + rows[pair]
        matrix[number[kind], at] = matrix[first + at, at] = 1
        matrix[first + at, is_open] = -kinds[kind]
        matrix[len(kinds) + rows[pair], at] = matrix[-1, at] = -1
        matrix[len(kinds) + rows[pair], is_open] = k
    most = [*kinds.values(), *[0] * (len(rows) + len(ways)), -due]
    cost = [blur(tree, *way) for way in ways] + [0] * len(rows)
    limits = (0, [np.inf] * len(ways) + [1] * len(rows))
    is_whole = [0] * len(ways) + [1] * len(rows)
    found = milp(
        cost, integrality=is_whole, bounds=limits, options={"mip_rel_gap": 0.002},
        constraints=LinearConstraint(matrix.tocsr(), ub=most),
    )  # fmt: skip
    return found.mip_dual_bound
