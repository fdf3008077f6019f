"""Thinning: counting a person once per lattice square, and setting isolated squares aside."""

from functools import partial
from typing import NamedTuple

import numpy as np

from trajanon.areas.points import Located
from trajanon.areas.voronoi.tessellation import RADIUS, REACH, Lattice
from trajanon.core.earth import OFF_THE_PLANE
from trajanon.core.kernels import Flags, Floats, Ints, lean_kernel
from trajanon.core.ragged import Ragged, changes_in, number_distinct, offsets_of, owners_of
from trajanon.core.workers import Parts

_ROW = 1 << 32


class Squares(NamedTuple):
    """The centres of the occupied squares, from south-west to north-east, and their people."""

    xy: Ints
    people: Ragged
    """All of them, or only as many as any step must tell apart."""
    counts: Ints

    def select(self, chosen: Flags) -> "Squares":
        people = self.people.take(np.flatnonzero(chosen))
        return Squares(self.xy[chosen], people, self.counts[chosen])

    def places_of(self, other: "Squares") -> Ints:
        """For each of its squares, the place among these, or -1."""
        keys, wanted = _keys(self.xy), _keys(other.xy)
        found = np.searchsorted(keys, wanted)
        return np.where(
            np.append(keys, 0)[found] == wanted, np.where(found < len(keys), found, -1), -1
        )


def _keys(xy: Ints) -> Ints:
    keys: Ints = xy[:, 1] * _ROW + xy[:, 0]
    return keys


def distinct_people(xy: Ints, person: Ints) -> Squares:
    """The distinct people in each square. The order of the input and its repeats do not matter."""
    square, keys = number_distinct(_keys(xy))
    people = int(person.max(initial=0)) + 1
    pairs = np.sort(square * people + person)
    square, person = np.divmod(pairs[changes_in(pairs)], people)
    y = (keys + _ROW // 2) // _ROW
    members = Ragged(person.astype(np.int32), offsets_of(np.bincount(square)))
    return Squares(np.column_stack([keys - y * _ROW, y]), members, members.lengths)


def thin_parts(points: Parts[Located], lattice: Lattice) -> Parts[Squares]:
    return points.map(_thin_part, lattice)


def added_up(parts: Parts[Squares], most: int) -> Squares:
    """With only the first `most` people of each square, so that all fit on this machine."""
    return parts.map(_with_few, most).reduced(partial(_merged, most)).only()


def _with_few(squares: Squares, most: int) -> Squares:
    people = squares.people
    return squares._replace(
        people=people.stretches(people.offsets[:-1], people.lengths.clip(max=most))
    )


def _merged(most: int, parts: list[Squares]) -> Squares:
    xy = np.concatenate([part.xy for part in parts])
    people = Ragged.concatenate(part.people for part in parts)
    # Parts come in order of person, so the people of a square stay in order.
    order = np.argsort(keys := _keys(xy), kind="stable")
    firsts = np.unique(keys[order], return_index=True)[1]
    people, counts = people.take(order), np.concatenate([part.counts for part in parts])[order]
    people = Ragged(people.values, people.offsets[[*firsts, -1]])
    return _with_few(Squares(xy[order[firsts]], people, np.add.reduceat(counts, firsts)), most)


def _thin_part(points: Located, lattice: Lattice) -> Squares:
    steps = lattice.locate(points.lon, points.lat)
    on_plane = steps[:, 0] * lattice.step < OFF_THE_PLANE / 2
    if on_plane.all():
        return thin(steps, points.person)
    return thin(steps[on_plane], points.person[on_plane])


def thin(steps: Floats, person: Ints) -> Squares:
    return distinct_people(np.floor(steps + 0.5).astype(np.int64), person)


def has_people_nearby(squares: Squares, min_people: int) -> Flags:
    """For each square, whether `min_people` people are within about `REACH` of it.

    Distances are measured between blocks of squares, so they are approximate.
    """
    block_xy = squares.xy // RADIUS
    blocks = distinct_people(block_xy[owners_of(squares.people.offsets)], squares.people.values)
    keys, people = _keys(blocks.xy), blocks.people
    span = np.arange(-REACH // RADIUS, REACH // RADIUS + 1)
    around = np.array([(x, y) for x in span for y in span if x * x + y * y <= span[-1] ** 2])
    sparse = np.flatnonzero(people.lengths < min_people)
    wanted = keys[sparse, None] + _keys(around)
    found = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
    neighbours = np.where(keys[found] == wanted, found, -1)
    crowded = np.ones(len(keys), np.bool_)
    counted_for, counts = np.full(people.values.max(initial=0) + 1, -1), np.zeros_like(sparse)
    _count_people(neighbours, people.values, people.offsets, min_people, counted_for, counts)
    crowded[sparse] = counts >= min_people
    return crowded[np.searchsorted(keys, _keys(block_xy))]


@lean_kernel
def _count_people(
    neighbours: Ints, people: Ints, offsets: Ints, enough: int, counted_for: Ints, counts: Ints
) -> None:
    for block in range(len(neighbours)):
        for side in range(neighbours.shape[1]):
            other = neighbours[block, side]
            if other >= 0 and counts[block] < enough:
                for at in range(offsets[other], offsets[other + 1]):
                    counts[block] += counted_for[people[at]] != block
                    counted_for[people[at]] = block
