"""Cases that are worked out by hand, and the figures on real sequences."""

from collections import Counter

import pytest

import trajanon as ta
from tests.support import records_of, sequences, shared
from trajanon.core.parameters import METHOD

WORKED = sequences(*["ABCDEFG"] * 3, *["ADEF"] * 3, "CHL", "DEJFG", "DECHL")
every_variant = pytest.mark.parametrize(
    "variant",
    [{"method": m, "allow_small_counts": s} for m in METHOD.choices for s in (False, True)],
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
    data = sequences("A", "A", "B", "YZ", "YZ")
    assert records_of(ta.anonymize(data, k=2, **variant)) == {"A": 2, "YZ": 2}


@every_variant
def test_one_commuters_200_identical_trips_publish_nothing(variant):
    data = sequences(*["HOME"] * 200, "YZ", "YZ", people=[0] * 200 + [1, 2])
    assert records_of(ta.anonymize(data, k=2, **variant)) == {"YZ": 2}


@pytest.mark.parametrize(
    ("city", "k", "cut", "greedy"),
    [
        ("porto", 5, 0.390, 0.592),
        ("porto", 16, 0.202, 0.385),
        ("san_francisco", 5, 0.447, 0.650),
        ("san_francisco", 16, 0.288, 0.495),
    ],
)
def test_real_sequences_keep_what_they_should(city, k, cut, greedy):
    data = ta.read_sequences(shared(f"data/sequences/{city}.csv.gz"))

    def kept(method, small_counts=False):
        result = ta.anonymize(data, k=k, method=method, allow_small_counts=small_counts)
        assert result.summary["kept"]["false_moves"] <= 0.06
        return result.summary["kept"]["moves_kept"]

    assert kept("kam-cut") == pytest.approx(cut, abs=0.0006)
    assert kept("kam-cut", small_counts=True) >= cut + 0.01
    assert kept("kam-rec") >= greedy + 0.02
    assert kept("kam-rec", small_counts=True) >= greedy + 0.08
    assert kept("links") >= 0.93


@pytest.mark.parametrize(
    ("method", "records"),
    [
        ("kam-split", {"ABCDEFG": 3, "ADEF": 3, "CHL": 2}),
        ("ends", {"AG": 3, "AF": 3}),
        (
            "links",
            {"AB": 3, "BC": 3, "CD": 3, "AD": 3, "DE": 8, "EF": 6, "FG": 4, "CH": 2, "HL": 2},
        ),
    ],
)
def test_the_worked_example_in_pieces(method, records):
    result = ta.anonymize(WORKED, k=2, method=method)
    pieces = "|".join(filter(None, result.audit.published)).replace(" ", "").split("|")
    assert Counter(pieces) == records
    assert records_of(result) == pytest.approx(records, abs=0 if method == "kam-split" else 1)


def test_pieces_share_their_joint_and_a_short_trip_goes_whole_or_not_at_all():
    data = sequences("ABCDE", "xABC", "CDEy", "AB", "PQ", "PQ", "PQR")
    result = ta.anonymize(data, k=2, method="kam-split")
    assert result.audit.published.tolist() == [
        "A B C|C D E",
        "A B C",
        "C D E",
        "",
        *["P Q"] * 2,
        "",
    ]
    shorter = ta.anonymize(data, k=2, method="kam-split", min_cells=2)
    assert records_of(shorter) == {"ABC": 2, "CDE": 2, "PQ": 3}


def test_a_round_trip_is_its_cell_twice():
    data = sequences("ABA", "ACA", "A", "A")
    assert records_of(ta.anonymize(data, k=2, method="ends")) == {"A": 2, "AA": 2}


@pytest.mark.parametrize(
    ("city", "k", "moves", "cells"),
    [
        ("porto", 5, 0.821, 5.7),
        ("porto", 16, 0.677, 5.0),
        ("san_francisco", 5, 0.880, 5.8),
        ("san_francisco", 16, 0.753, 5.2),
    ],
)
def test_real_sequences_split_into_long_pieces(city, k, moves, cells):
    result = ta.anonymize(shared(f"data/sequences/{city}.csv.gz"), k=k, method="kam-split")
    assert result.utility["moves_kept"] >= moves + 0.02
    assert round(result.utility["mean_cells"], 2) >= cells
    assert result.utility["false_moves"] == 0
