"""Each trip's pair of areas: what must hold, and how close it gets to the best."""

from collections import Counter, defaultdict

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

from tests.naive import publication as naive
from trajanon.areas.tree import tree_of, ward_joins
from trajanon.areas.voronoi.tessellation import Lattice, VoronoiMap
from trajanon.core.earth import Projection
from trajanon.products.od.assignment import assign
from trajanon.products.od.candidates import Tickets, find_candidates

NO_LIMIT = 10**9


def town(random, cells, trips):
    seeds = np.unique(random.normal(0, 30, (cells, 2)).astype(int), axis=0)
    tree = tree_of(VoronoiMap(Lattice(Projection(10, 50), 500), seeds))
    weights = random.pareto(1.5, len(seeds)) + 0.1
    return tree, random.choice(len(seeds), (trips, 2), p=weights / weights.sum())


@pytest.fixture(scope="module", autouse=True)
def loaded():
    """A library's first use stirs `random`, which Hypothesis forbids inside a strategy."""
    town(np.random.default_rng(0), 9, 1)


@st.composite
def towns(draw):
    random = np.random.default_rng(draw(st.integers(0, 10**6)))
    tree, ends = town(random, draw(st.integers(1, 14)), draw(st.integers(1, 120)))
    ends[random.random(ends.shape) < 0.05] = tree.outside
    return tree, ends, np.sort(random.integers(0, draw(st.integers(1, 60)), len(ends)))


@settings(max_examples=60)
@given(case=towns(), k=st.integers(2, 5), most=st.sampled_from([1, 2, NO_LIMIT]))
def test_rows_hold_their_trips_and_keep_crowd_and_weight(case, k, most):
    tree, ends, person = case
    people = defaultdict(Counter)
    areas = assign(ends, person, tree, k, most, int(0.95 * len(ends)))
    for own, pair, who in zip(ends, map(tuple, areas.tolist()), person, strict=True):
        if pair != (-1, -1):
            assert pair in naive.pairs_holding(tree, own)
            people[pair][who] += 1
    for repeats in people.values():
        top = [n for _, n in repeats.most_common(min(3, k))]
        assert (len(repeats) >= k, len(set(top)), top[0] <= most) == (True, 1, True)


@settings(max_examples=60)
@given(case=towns(), k=st.integers(2, 5))
def test_a_trip_is_in_a_row_only_if_no_finer_one_holds_it(case, k):
    tree, ends, _ = case
    ends = ends.clip(max=tree.outside - 1)
    due = int(0.95 * len(ends))
    areas = list(map(tuple, assign(ends, np.arange(len(ends)), tree, k, NO_LIMIT, due).tolist()))
    # A pair of cells with k people keeps its trips, so the others need a crowd of their own.
    exact = sum(n for n in Counter(map(tuple, ends.tolist())).values() if n >= k)
    assert len(ends) - areas.count((-1, -1)) >= (due if len(ends) - exact >= k else exact)
    for own, pair in zip(ends, areas, strict=True):
        holding = set(naive.pairs_holding(tree, own)) & set(areas)
        finer = {p for p in holding if pair == (-1, -1) or pair in naive.pairs_holding(tree, p)}
        assert finer <= {pair}


@settings(max_examples=40)
@given(case=towns(), k=st.integers(2, 5))
def test_candidates_are_those_of_trying_every_pair(case, k):
    tree, ends, person = case
    members = defaultdict(set)
    for ticket, own in enumerate(ends):
        for pair in naive.pairs_holding(tree, own):
            members[pair].add(ticket)
    due = {
        (a, b): own
        for (a, b), own in members.items()
        if len(own) >= k
        and not any(members.get((a, part)) == own for part in np.flatnonzero(tree.parent == b))
    }
    found = find_candidates(Tickets(*ends.T, person, person * 0 + 1), tree, k)
    rows = zip(found.origin, found.target, found.first, found.end, strict=True)
    assert {(a, b): set(found.members[first:end]) for a, b, first, end in rows} == due


def test_the_search_comes_close_to_the_best_possible():
    tree, ends = town(np.random.default_rng(0), 12, 150)
    areas = assign(ends, np.arange(len(ends)), tree, 5, NO_LIMIT, 143)
    placed = areas[:, 0] >= 0
    found = sum(naive.blur(tree, *each) for each in zip(ends[placed], areas[placed], strict=True))
    assert 0.999 <= found / naive.least_blur(tree, ends, 5, placed.sum()) < 1.15


@pytest.mark.parametrize("seeds", [[(0, 0)], [(0, 0), (5, 0)], [(n, 0) for n in range(9)]])
def test_any_seeds_give_one_tree_beside_outside(seeds):
    tree = tree_of(VoronoiMap(Lattice(Projection(10, 50), 500), np.array(seeds)))
    assert (len(tree), np.count_nonzero(tree.parent < 0)) == (2 * len(seeds), 2)
    assert np.diff(tree.spans).max() == len(seeds)


@pytest.mark.parametrize("seed", range(5))
def test_cells_join_as_by_wards_method_in_scikit_learn(seed):
    from sklearn.cluster import ward_tree
    from sklearn.neighbors import kneighbors_graph

    seeds = np.unique(np.random.default_rng(seed).integers(0, 25, (300, 2)), axis=0) * 100.0
    near = kneighbors_graph(seeds, 7)
    found = ward_joins(
        seeds, {(min(pair), max(pair)) for pair in zip(*near.nonzero(), strict=True)}
    )
    assert found.tolist() == np.sort(ward_tree(seeds, connectivity=near)[0]).tolist()


@pytest.mark.parametrize("seed", range(3))
def test_areas_have_no_cracks_between_their_cells(seed):
    seeds = np.unique(np.random.default_rng(seed).integers(0, 150, (80, 2)), axis=0)
    whole = tree_of(VoronoiMap(Lattice(Projection(10, 50), 500), seeds)).outlines()[-1]
    closed = whole.buffer(1e-6, join_style="mitre").buffer(-1e-6, join_style="mitre")
    assert whole.length == pytest.approx(closed.length, rel=1e-3)
