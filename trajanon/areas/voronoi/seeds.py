"""From groups to seeds, each based on enough people. Lengths are in steps of the lattice."""

import heapq
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from trajanon.areas.voronoi.tessellation import REACH
from trajanon.areas.voronoi.thinning import Squares
from trajanon.core.kernels import Floats, Ints
from trajanon.core.ragged import offsets_of, owners_of

NO_GROUP = -1
# A mean exactly between two lattice points rounds up, whatever order it was summed in.
_HALF = 0.5 + 1e-7


class Seeds(NamedTuple):
    """The seeds, sorted by position, and the mean position of each person in each cell."""

    xy: Ints
    member_cell: Ints
    member: Ints
    member_mean: Floats


def fit_seeds(squares: Squares, group: Ints, centroids: Floats, min_people: int) -> Seeds:
    """Distinct seeds, each the rounded mean of the positions of `min_people` or more people.

    Every point that contributes to a seed lies within `REACH` of it.
    """
    group = group.copy()
    while True:
        dissolve(squares, group, centroids, min_people)
        inside = np.flatnonzero(group != NO_GROUP)
        if not len(inside):
            return Seeds(np.empty((0, 2), np.int64), inside, inside, np.empty((0, 2)))
        alive, cell = np.unique(group[inside], return_inverse=True)
        seeds = _round_means(squares.select(group != NO_GROUP), cell)
        too_far = ((squares.xy[inside] - seeds.xy[cell]) ** 2).sum(axis=1) > REACH**2
        by_position, first, place = np.unique(
            seeds.xy[:, ::-1], axis=0, return_index=True, return_inverse=True
        )
        if len(by_position) == len(alive) and not too_far.any():
            break
        # Merge groups with equal seeds and drop far points. Both move a mean, so check again.
        group[inside] = np.where(too_far, NO_GROUP, alive[first[place[cell]]])

    member_cell = place[seeds.member_cell]
    order = np.argsort(member_cell, kind="stable")
    return Seeds(seeds.xy[first], member_cell[order], seeds.member[order], seeds.member_mean[order])


def _round_means(squares: Squares, cell: Ints) -> Seeds:
    square, person = owners_of(squares.people.offsets), squares.people.values
    everyone = int(person.max()) + 1
    pairs, pair = np.unique(cell[square] * everyone + person, return_inverse=True)
    member_cell, member = np.divmod(pairs, everyone)
    member_mean = _means(pair, squares.xy[square])
    seeds = np.floor(_means(member_cell, member_mean) + _HALF).astype(np.int64)
    return Seeds(seeds, member_cell, member.astype(np.int32), member_mean)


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

    tree = KDTree(centroids)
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
