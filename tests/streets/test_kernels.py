"""The kernels of matching, against their naive twins."""

from itertools import pairwise

import numpy as np
import pytest
import shapely
from scipy.spatial import Delaunay

from tests.naive import streets as naive
from trajanon.core.times import SECOND
from trajanon.streets import modes, passing
from trajanon.streets.graph import graph_of
from trajanon.streets.viterbi import ARC, FIX, HOW, JOINS, STAYS, Model, most_likely


def random_town(random):
    junctions = random.uniform(-400, 400, (14, 2))
    edges = np.unique(np.sort(Delaunay(junctions).simplices[:, :2], axis=1), axis=0)
    bends = junctions[edges].mean(axis=1) + random.normal(0, 15, (len(edges), 2))
    xy = np.stack([junctions[edges[:, 0]], bends, junctions[edges[:, 1]]], axis=1)
    weight = random.uniform(1, 1.4, 2 * len(edges))
    weight[random.random(len(weight)) < 0.2] = np.inf
    graph = graph_of(xy.reshape(-1, 2), 3 * np.arange(len(edges) + 1), edges, weight[None])
    return shapely.linestrings(xy), weight, graph


def wander(random, fixes):
    xy = random.normal(0, random.choice([15, 60, 200]), (fixes, 2)).cumsum(axis=0)
    return xy, random.choice([2, 15, 60], fixes).cumsum()


@pytest.mark.parametrize("seed", range(40))
def test_the_most_likely_way(seed):
    random = np.random.default_rng(seed)
    (lines, weight, graph), (xy, seconds) = random_town(random), wander(random, 12)
    steps = np.hypot(*np.diff(xy, axis=0, prepend=xy[:1]).T)
    fixes = passing.with_costs(xy, seconds * SECOND, steps, np.array([0, 12]), np.zeros(1, int))
    model = Model(beam=1e9)
    # So little room that it has to grow.
    rows = most_likely(graph, fixes, model, size=4).rows
    found = rows[rows[:, FIX] >= 0][:, [FIX, ARC]].tolist()
    due = naive.most_likely(lines, weight, fixes, model)
    arcs = naive.arcs_of(lines)

    def spots(way):
        """A fix that is matched to a junction is as much on one of its arcs as on another."""
        points = shapely.points(xy)
        return [(fix, round(arcs[arc].distance(points[fix]), 6)) for fix, arc in way]

    assert spots(found) == spots(due)
    for (before, _, _), (arc, _, how) in pairwise(rows):
        assert weight[arc] < np.inf
        assert how in (JOINS, STAYS) or arcs[before].coords[-1] == arcs[arc].coords[0]
    assert not len(rows) or rows[0, HOW] == JOINS


@pytest.mark.parametrize("seed", range(10))
def test_thinning_and_pace(seed):
    xy, seconds = wander(np.random.default_rng(seed), 30)
    arguments = seconds * SECOND, np.array([0, 30])
    assert np.flatnonzero(passing._thinned(xy, *arguments)).tolist() == naive.thinned(xy, seconds)
    pace = modes._pace_and_interval(np.column_stack([xy, np.zeros(30)]), *arguments)[0, 0]
    assert pace == pytest.approx(naive.pace(xy, seconds))


@pytest.mark.parametrize("seed", range(10))
def test_the_speed_on_each_segment(seed):
    random = np.random.default_rng(seed)
    metres, seconds = random.uniform(130, 250, 15).cumsum(), 15 * np.arange(15)
    inner = np.sort(random.uniform(metres[0] + 20, metres[-1] - 20, 20))
    junctions = np.concatenate([[0], inner, [metres[-1] + 50]])
    ends = np.column_stack([np.arange(21), np.arange(1, 22)])
    xy = np.column_stack([junctions[ends].ravel(), np.zeros(42)])
    graph = graph_of(xy, 2 * np.arange(22), ends, np.ones((1, 42)))
    fixes = np.column_stack([metres, np.zeros(15)])
    found = passing.pass_streets(
        graph, fixes, seconds * SECOND, np.array([0, 15]), np.zeros(1, int), Model()
    )
    assert found.arcs.tolist() == list(range(0, 42, 2))
    assert found.speeds / 10 == pytest.approx(
        naive.speeds_along(junctions, metres, seconds), abs=0.06
    )
