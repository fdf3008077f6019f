"""Cases that are worked out by hand, and the figures on real sequences."""

import pytest

import trajanon as ta
from tests.support import records_of, sequences, shared

WORKED = sequences(*["ABCDEFG"] * 3, *["ADEF"] * 3, "CHL", "DEJFG", "DECHL")
every_variant = pytest.mark.parametrize(
    "variant",
    [{"method": m, "allow_small_counts": s} for m in ("kam-cut", "kam-rec") for s in (False, True)],
    ids=str,
)


@pytest.mark.parametrize(
    ("method", "small_counts", "rest"),
    [
        ("kam-cut", False, {"DE": 2}),
        ("kam-cut", True, {"DE": 2}),
        ("kam-rec", False, {"CHL": 2}),
        ("kam-rec", True, {"CHL": 2, "DEFG": 1}),
    ],
)
def test_the_worked_example(method, small_counts, rest):
    result = ta.anonymize(WORKED, k=2, method=method, allow_small_counts=small_counts)
    assert records_of(result) == {"ABCDEFG": 3, "ADEF": 3, **rest}


@pytest.mark.parametrize("small_counts", [False, True])
def test_a_part_whose_other_owner_recovers_something_else_is_not_published(small_counts):
    result = ta.anonymize(sequences("XAB", "YABCDE", "ZCDE"), k=2, allow_small_counts=small_counts)
    assert records_of(result) == {"CDE": 2}


@every_variant
def test_a_single_cell_does_not_hide_behind_a_trip_that_is_not_published(variant):
    assert records_of(ta.anonymize(sequences("A", "AB", "YZ", "YZ"), k=2, **variant)) == {"YZ": 2}


@every_variant
def test_people_who_stay_in_one_cell_are_published(variant):
    assert records_of(ta.anonymize(sequences("A", "A", "B"), k=2, **variant)) == {"A": 2}


@every_variant
def test_one_commuters_200_identical_trips_publish_nothing(variant):
    data = sequences(*["HOME"] * 200, "YZ", "YZ", people=[0] * 200 + [1, 2])
    assert records_of(ta.anonymize(data, k=2, **variant)) == {"YZ": 2}


@pytest.mark.parametrize(
    ("city", "k", "cut", "greedy", "small_cut", "small_greedy"),
    [
        ("porto", 5, 0.406, 0.607, 0.436, 0.681),
        ("porto", 16, 0.213, 0.403, 0.229, 0.504),
        ("san_francisco", 5, 0.452, 0.657, 0.474, 0.741),
        ("san_francisco", 16, 0.296, 0.508, 0.317, 0.623),
    ],
)
def test_real_sequences_keep_what_they_should(city, k, cut, greedy, small_cut, small_greedy):
    data = ta.read_sequences(shared(f"data/sequences/{city}.csv.gz"))
    for small_counts, exact, floor in ((False, cut, greedy), (True, small_cut, small_greedy)):
        options = {"k": k, "allow_small_counts": small_counts}
        kept = ta.anonymize(data, method="kam-cut", **options).summary["kept"]
        assert round(kept["moves_kept"], 3) == exact
        kept = ta.anonymize(data, method="kam-rec", **options).summary["kept"]
        assert kept["moves_kept"] >= floor
        assert kept["false_moves"] <= 0.06
