"""Each measure on a case that is worked out by hand, and the kernels against their twins."""

import json
import math
from collections import Counter

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import scipy
import shapely
from hypothesis import given, strategies as st

import trajanon as ta
from tests.products.strategies import small_cities
from tests.support import GEOD, read, sequences, track
from trajanon.core.ragged import Ragged
from trajanon.products.records import Records
from trajanon.publication.utility import clusters, patterns, volumes

# At k=2, kam-rec publishes ABC for the first three, skipping x, and withholds DE.
TRIPS = sequences("ABC", "ABC", "ABxC", "DE")


@pytest.fixture(scope="module")
def result():
    found = ta.anonymize(TRIPS, k=2)
    assert found.audit.published.tolist() == ["A B C"] * 3 + [""]
    return found


def test_what_is_kept(result):
    # Of 12 visits 9 remain. Of 8 moves 5 remain, and the third B to C is false.
    expected = {"trips_kept": 3 / 4, "visits_kept": 9 / 12, "moves_kept": 5 / 8}
    expected |= {"false_moves": 1 / 6, "mean_cells": 3}
    assert {name: result.utility[name] for name in expected} == pytest.approx(expected)


def test_a_joint_is_one_visit_and_a_trip_in_pieces_is_one_trip():
    utility = ta.anonymize(sequences("ABC", "ABCD"), k=2, method="links").utility
    assert (utility["visits_kept"], utility["trips_kept"]) == (6 / 7, 1)


def test_links_and_their_error(result, tmp_path):
    result.write(tmp_path / "out")
    links = pd.read_csv(tmp_path / "out/private/links.csv")
    assert links.to_numpy().tolist() == result.links.to_numpy().tolist() == [
        ["all", "A", "B", 3, 3], ["all", "B", "C", 2, 3], ["all", "B", "x", 1, 0],
        ["all", "D", "E", 1, 0], ["all", "x", "C", 1, 0],
    ]  # fmt: skip
    assert result.utility["flow_error"] == (0 + 1 + 1 + 1 + 1) / 8
    summary = json.loads((tmp_path / "out/private/summary.json").read_bytes())
    assert summary["utility"] == result.utility


def test_error_and_rank_of_cell_visits(result):
    # A, B and C keep their 3 visits, while x, D and E lose their one: no pair changes its order.
    assert (result.utility["visit_error"], result.utility["visit_tau"]) == (
        3 / 12,
        pytest.approx(1),
    )
    # True visits of A, B, C, D are 4, 2, 3, 1, and published ones 2, 2, 0, 0. Of the six pairs,
    # AC, AD and BD agree, BC disagrees, and two are tied in the release.
    data = sequences("AB", "AB", "AC", "AC", "DC", people=[0, 1, 2, 2, 2])
    tau = ta.anonymize(data, k=2).utility["visit_tau"]
    assert tau == pytest.approx((3 - 1) / math.sqrt(6 * 4))


@given(
    st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9) | st.integers(0, 10**9)), max_size=40)
)
def test_tau_is_that_of_scipy(cells):
    true, published = np.array(cells, np.int64).reshape(-1, 2).T
    visited = true[true > 0], published[true > 0]
    has_order = all(len(set(side)) > 1 for side in visited)
    expected = pytest.approx(scipy.stats.kendalltau(*visited).statistic) if has_order else None
    assert volumes.kendall_tau(true, published) == expected


def test_f1_of_frequent_runs(result):
    # The trips have AB, BC, ABC, Bx, xC, ABx, BxC, ABxC and DE. The records have the first three.
    assert result.utility["frequent_runs_f1"] == 2 * 3 / (9 + 3)


def test_divergence_of_ends_and_of_lengths(result):
    # Ends: AC and DE at (3/4, 1/4) against (1, 0). Their mean is (7/8, 1/8).
    ends = (3 / 4 * math.log2(6 / 7) + 1 / 4 * math.log2(2) + math.log2(8 / 7)) / 2
    # Lengths 2, 3, 4 at (1/4, 1/2, 1/4) against (0, 1, 0). Their mean is (1/8, 3/4, 1/8).
    lengths = (1 / 4 + 1 / 2 * math.log2(2 / 3) + 1 / 4 + math.log2(4 / 3)) / 2
    assert result.utility["od_divergence"] == pytest.approx(ends)
    assert result.utility["length_divergence"] == pytest.approx(lengths)


def test_measures_of_distance_need_a_map(result):
    assert result.utility["displacement_mean"] is result.utility["range_query_error"] is None


def test_displacement_is_the_distance_on_the_ground_to_the_seed():
    way = [(0, 100), (0, 300), (0, 90_000)]
    trips = read(*(track(n, way, [0, 60, 1000 + s]) for s, n in enumerate("ab")), max_speed=999)
    zone = gpd.GeoDataFrame(geometry=[shapely.box(10.1, 50, 10.3, 50.2)], crs=4326)
    utility = ta.anonymize(trips, k=2, zones=zone, method="ends").utility
    assert GEOD.inv(10.2, 50.1, *zone.geometry[0].centroid.coords[0])[2] < 0.01
    assert [utility["displacement_mean"], utility["displacement_p95"]] == pytest.approx([200, 300])


def test_range_query_error():
    # 200 trips pass cell 0, and one of them goes on to cell 1. 150 are published, without cell 1.
    trips = Ragged.from_lists([[0, 1], *[[0]] * 199])
    records = Records(Ragged.from_lists([[0]] * 151), np.array([0, *range(150)]))
    inside = np.array([[True, False], [False, True]])
    # The second region's one trip is measured against 1% of all trips.
    assert patterns.range_query_error(trips, records, inside) == (50 / 200 + 1 / 2) / 2


@given(small_cities(), st.integers(0, 99))
def test_range_queries_equal_their_naive_twin(city, seed):
    trips, random = city[0], np.random.default_rng(seed)
    inside, kept = random.random((7, 70)) < 0.2, np.flatnonzero(random.random(len(trips)) < 0.6)
    records = Records(Ragged.from_lists([trips[at][:2] for at in kept]), kept)
    true = sum(inside[trip].any(axis=0) for trip in trips)
    published = sum(inside[trips[at][:2]].any(axis=0) for at in kept)
    expected = np.mean(abs(published - true) / np.maximum(true, len(trips) / 100))
    found = patterns.range_query_error(Ragged.from_lists(trips), records, inside)
    assert found == pytest.approx(expected)


def test_regions_are_200_seeded_discs_that_each_hold_a_visited_cell():
    seeds = np.column_stack([np.arange(50.0), np.zeros(50)])
    inside = patterns.draw_regions(seeds, np.arange(40))
    assert (inside == patterns.draw_regions(seeds, np.arange(40))).all()
    assert inside[:40].any(axis=0).sum() == 200
    assert (np.abs(np.diff(inside.astype(int), axis=0, prepend=0, append=0)).sum(axis=0) == 2).all()


@given(small_cities(), st.integers(1, 12))
def test_frequent_runs_equal_their_naive_twin(city, most):
    counts = Counter(
        tuple(trip[at : at + size])
        for trip in city[0]
        for size in range(2, 9)
        for at in range(len(trip) - size + 1)
    )
    expected = sorted(counts, key=lambda run: (-counts[run], len(run), run))[:most]
    assert patterns.frequent_runs(Ragged.from_lists(city[0]), most) == set(expected)


def members(labels):
    return {frozenset(np.flatnonzero(labels == label)) for label in set(labels) - {-1}}


def naive_leaves(apart):
    """From the top: the groups that a larger one splits into, and that do not split again."""
    core = np.sort(apart)[:, 4]
    reach = np.maximum(apart, np.maximum.outer(core, core))
    everyone = frozenset(range(len(apart)))
    leaves = {everyone}
    for level in np.unique(reach)[::-1]:
        found = members(scipy.sparse.csgraph.connected_components(reach <= level)[1])
        for leaf in list(leaves):
            inside = {group for group in found if len(group) >= 10 and group <= leaf}
            leaves = leaves - {leaf} | inside if len(inside) > 1 else leaves
    return leaves - {everyone}


def blobs(seed):
    dice = np.random.default_rng(seed)
    points = dice.uniform(0, 25, (7, 2))[dice.integers(7, size=120)] + dice.normal(size=(120, 2))
    return scipy.spatial.distance.cdist(points, points)


@pytest.mark.parametrize("seed", range(8))
def test_leaf_clusters_equal_their_naive_twin_where_many_distances_are_equal(seed):
    apart = (blobs(seed) * 3).round()
    assert members(clusters.leaf_clusters(apart)) == naive_leaves(apart) != set()


@pytest.mark.parametrize("seed", range(8))
def test_leaf_clusters_are_those_of_scikit_learn_for_some_order_of_the_rows(seed):
    from sklearn.cluster import HDBSCAN

    theirs = HDBSCAN(10, 5, metric="precomputed", cluster_selection_method="leaf", copy=True)
    apart, scores = blobs(seed), []
    for order in np.random.default_rng(0).permuted(np.tile(np.arange(120), (10, 1)), axis=1):
        found = theirs.fit_predict(apart[order][:, order])
        scores.append(clusters.compare(found, clusters.leaf_clusters(apart)[order])["cluster_f"])
    assert max(scores) > 0.95


def test_clusters_do_not_depend_on_the_order_of_the_routes():
    dice = np.random.default_rng(0)
    routes = Ragged.from_lists(
        [range(a, a + 2 + b) for a, b in dice.integers(0, [60, 6], (600, 2))]
    )
    order = dice.permutation(len(routes))
    found = members(clusters.cluster(routes)[order])
    assert members(clusters.cluster(routes.take(order))) == found != set()


def test_clusters_are_matched_to_their_best_counterparts():
    # A cluster of 4 finds 3 of its own in one of 5; a cluster of 2 finds itself in the same one.
    scores = clusters.compare(np.array([0, 0, 0, 0, 1, 1, -1]), np.array([0, 0, 0, -1, 0, 0, 1]))
    assert scores == pytest.approx(
        {
            "clusters_before": 2,
            "clusters_after": 2,
            "cluster_precision": (4 * 3 / 5 + 2 * 2 / 5) / 6,
            "cluster_recall": (4 * 3 / 4 + 2 * 1) / 6,
            "cluster_f": (4 * 6 / 9 + 2 * 4 / 7) / 6,
        }
    )


def test_a_cluster_of_one_persons_routes_is_lost():
    routes = ["ABCDE"] * 20 + ["EDCBA"] * 20 + ["PQRS"] * 10
    utility = ta.anonymize(sequences(*routes, people=[*range(40), *[99] * 10]), k=5).utility
    assert (utility["clusters_before"], utility["clusters_after"]) == (3, 2)
    assert utility["cluster_recall"] == utility["cluster_f"] == pytest.approx(40 / 50)
