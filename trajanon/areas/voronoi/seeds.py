"""From groups to seeds, each based on enough people. Lengths are in steps of the lattice."""

import heapq
from functools import partial
from typing import NamedTuple

import numpy as np
import scipy

from trajanon.areas.voronoi.tessellation import REACH
from trajanon.areas.voronoi.thinning import Squares
from trajanon.core.kernels import Floats, Ints
from trajanon.core.ragged import number_distinct, offsets_of, owners_of
from trajanon.core.workers import Parts

NO_GROUP = -1
# A mean exactly between two lattice points rounds up, whatever order it was summed in.
_HALF = 0.5 + 1e-7


class Seeds(NamedTuple):
    """The seeds, sorted by position, how many people each stands on, and each square's cell."""

    xy: Ints
    people: Ints
    cell: Ints


class Members(NamedTuple):
    """The mean position of each person in each cell, in order of person."""

    cell: Ints
    person: Ints
    mean: Floats


def fit_seeds(
    squares: Squares, parts: Parts[Squares], group: Ints, centroids: Floats, min_people: int
) -> Seeds:
    """Distinct seeds, each the rounded mean of the positions of `min_people` or more people.

    Every point that contributes to a seed lies within `REACH` of it. `parts` have all the people.
    """
    group = group.copy()
    while True:
        dissolve(squares, group, centroids, min_people)
        inside, cell = np.flatnonzero(group != NO_GROUP), np.full(len(group), NO_GROUP)
        if not len(inside):
            return Seeds(np.empty((0, 2), np.int64), inside, cell)
        alive, cell[inside] = np.unique(group[inside], return_inverse=True)
        sums = parts.map(_sums_of_means, squares, cell).reduced(partial(np.sum, axis=0)).only()
        xy = np.floor(sums[:, 1:] / sums[:, :1] + _HALF).astype(np.int64)
        too_far = ((squares.xy[inside] - xy[cell[inside]]) ** 2).sum(axis=1) > REACH**2
        _, first, place = np.unique(xy[:, ::-1], axis=0, return_index=True, return_inverse=True)
        if len(first) == len(alive) and not too_far.any():
            cell[inside] = place[cell[inside]]
            return Seeds(xy[first], sums[first, 0].astype(np.int64), cell)
        # Merge groups with equal seeds and drop far points. Both move a mean, so check again.
        group[inside] = np.where(too_far, NO_GROUP, alive[first[place[cell[inside]]]])


def members_of(part: Squares, squares: Squares, cell: Ints) -> Members:
    """`cell` is that of each of `squares`."""
    own, cells = np.append(cell, NO_GROUP)[squares.places_of(part)], int(cell.max()) + 1
    square = owners_of(part.people.offsets)
    is_inside = own[square] != NO_GROUP
    square, person = square[is_inside], part.people.values[is_inside].astype(np.int64)
    pair, pairs = number_distinct(person * cells + own[square])
    return Members(pairs % cells, pairs // cells, _means(pair, part.xy[square]))


def _sums_of_means(part: Squares, squares: Squares, cell: Ints) -> Floats:
    """For each cell: its people, and the sums of their means."""
    members, cells = members_of(part, squares, cell), int(cell.max()) + 1
    return np.column_stack([np.bincount(members.cell, w, cells) for w in (None, *members.mean.T)])


def _means(owner: Ints, xy: Floats) -> Floats:
    sums = np.column_stack([np.bincount(owner, xy[:, axis]) for axis in range(2)])
    means: Floats = sums / np.bincount(owner)[:, None]
    return means


def dissolve(squares: Squares, group: Ints, centroids: Floats, min_people: int) -> None:
    """Dissolve the groups with fewer than `min_people`, smallest first. Changes `group` in place.

    Each of their squares goes to the nearest remaining centroid, or to no group if none is within
    `REACH`.
    """
    values, offsets = squares.people.values, squares.people.offsets.tolist()
    by_group = np.argsort(group, kind="stable")
    bounds = offsets_of(np.bincount(group + 1, minlength=len(centroids) + 1))[1:]
    alive = np.diff(bounds) > 0
    weak: dict[int, tuple[list[int], set[int]]] = {}

    def add(number: int, square: int) -> None:
        members, people = weak[number]
        members.append(square)
        people.update(values[offsets[square] : offsets[square + 1]][:min_people].tolist())
        if len(people) >= min_people:
            del weak[number]

    for number in np.flatnonzero(alive).tolist():
        weak[number] = ([], set())
        for square in by_group[bounds[number] : bounds[number + 1]].tolist():
            add(number, square)
            if number not in weak:
                break

    tree = scipy.spatial.KDTree(centroids)
    queue = sorted((len(people), number) for number, (_, people) in weak.items())
    while queue:
        strength, number = heapq.heappop(queue)
        if number not in weak:
            continue
        members, people = weak[number]
        if len(people) > strength:
            heapq.heappush(queue, (len(people), number))
            continue
        del weak[number]
        alive[number] = False
        for square, near in zip(
            members, tree.query_ball_point(squares.xy[members], REACH), strict=True
        ):
            heirs = [other for other in sorted(near) if alive[other]]
            group[square] = NO_GROUP
            if heirs:
                distances = ((centroids[heirs] - squares.xy[square]) ** 2).sum(axis=1)
                group[square] = heir = heirs[distances.argmin()]
                if heir in weak:
                    add(heir, square)
