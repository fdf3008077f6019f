"""Fitting cells to trips: characteristic points, thinning, groups and seeds."""

from dataclasses import asdict
from typing import NamedTuple

import numpy as np

from trajanon.areas.points import Located, PointRules, locate_points
from trajanon.areas.voronoi.groups import find_groups
from trajanon.areas.voronoi.scale import choose_radius, find_crowd
from trajanon.areas.voronoi.seeds import fit_seeds, members_of
from trajanon.areas.voronoi.tessellation import (
    REACH,
    Lattice,
    SeedRows,
    Steps,
    Tessellation,
    VoronoiMap,
)
from trajanon.areas.voronoi.thinning import Squares, added_up, has_people_nearby, thin_parts
from trajanon.core.errors import InputError, NoCellsError, warn
from trajanon.core.kernels import Flags, Floats, Ints
from trajanon.core.progress import stage
from trajanon.core.workers import Parts
from trajanon.trips.table import Trips
from trajanon.trips.tracks import Tracks

_TOLERATED_STRETCH = 1.05
_POINTS_DRAWN = 40_000


class Thinned(NamedTuple):
    lattice: Lattice
    squares: Squares
    has_people_nearby: Flags
    points: Parts[Located]
    parts: Parts[Squares]


def thin_trips(
    trips: Trips, max_radius: float | None, min_people: int, rules: PointRules
) -> Thinned:
    points = locate_points(trips, rules)
    with stage("Thinning"):
        crowd = find_crowd(points, min_people)
        lattice = Lattice(crowd.projection, max_radius or choose_radius(points, crowd, min_people))
        parts = thin_parts(points, lattice).keep(len)[0]
        squares = added_up(parts, min_people)
        return Thinned(lattice, squares, has_people_nearby(squares, min_people), points, parts)


def group_squares(thinned: Thinned, min_people: int) -> tuple[Squares, Ints, Floats]:
    """The squares with enough people nearby, the group of each, and the groups' centroids."""
    squares = thinned.squares.select(thinned.has_people_nearby)
    if not len(squares.xy):
        raise _no_cells(thinned.lattice, min_people)
    return squares, *find_groups(squares.xy.astype(np.float64), squares.counts)


def fit_cells(
    trips: Trips, max_radius: float | None, min_people: int, rules: PointRules
) -> Tessellation:
    thinned = thin_trips(trips, max_radius, min_people, rules)
    lattice = thinned.lattice
    with stage("Fitting cells"):
        squares, group, centroids = group_squares(thinned, min_people)
        seeds = fit_seeds(squares, thinned.parts, group, centroids, min_people)
    if not len(seeds.xy):
        raise _no_cells(lattice, min_people)
    poles = lattice.locate(np.zeros(2), np.array([-90.0, 90.0]))
    if np.linalg.norm(seeds.xy[:, None] - poles, axis=2).min() <= 1.5 * REACH:
        raise InputError(
            "A cell would reach a pole, where longitude and latitude cannot outline it. "
            "Lower `max_radius`, or leave out the fixes nearest the pole."
        )
    if far := int((lattice.projection.stretch(seeds.xy * lattice.step) > _TOLERATED_STRETCH).sum()):
        warn(
            f"{far:,} cells lie thousands of kilometres from the busiest area, so they are smaller "
            "on the ground than `max_radius`. The guarantee holds; for true sizes, "
            "make a release for each region."
        )
    firsts, tracks = trips.before_each("ids"), trips.in_parts()[0]
    if len(tracks) == 1:
        # Its points were divided among the cores.
        firsts = firsts * len(thinned.parts)
    members = thinned.parts.map(
        _seed_rows, squares, seeds.cell, lattice, each=firsts, beside=tracks
    )
    settings = {"max_radius": lattice.max_radius, **asdict(rules)}
    cell_map = VoronoiMap(lattice, seeds.xy)
    steps = _steps(thinned, group)
    return Tessellation(cell_map, settings, seeds.people, members.keep(bool)[0].lasting(), steps)


def _seed_rows(
    part: Squares, trips: Tracks, first_person: int, squares: Squares, cell: Ints, lattice: Lattice
) -> SeedRows:
    members = members_of(part, squares, cell)
    people = trips.index.person.names.take(members.person - first_person)
    return SeedRows(members.cell, people, members.mean, lattice)


def _steps(thinned: Thinned, group: Ints) -> Steps:
    groups = np.full(len(thinned.has_people_nearby), -1)
    groups[thinned.has_people_nearby] = group
    points, kinds = np.empty((0, 2)), np.empty(0, np.int8)
    if thinned.points.are_here:
        lon, lat, _, kind = map(np.concatenate, zip(*thinned.points.gather(), strict=True))
        some = np.random.default_rng(0).choice(len(lon), min(len(lon), _POINTS_DRAWN), False)
        points, kinds = np.column_stack([lon[some], lat[some]]), kind[some]
    return Steps(points, kinds, thinned.lattice, thinned.squares.xy, groups)


def _no_cells(lattice: Lattice, min_people: int) -> InputError:
    return NoCellsError(
        f"No place was visited by {min_people} people at a radius of {lattice.max_radius:g} m, so "
        "there is no cell and nothing could be published. Raise `max_radius`, lower k, or add data."
    )
