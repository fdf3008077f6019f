"""Spellings of one id are one person toward k and epsilon."""

import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, strategies as st

import trajanon as ta
from tests.support import eastward, read, sequences, track
from tests.verification.tampering import AUDIT, faults, table
from trajanon import noise
from trajanon.core.ids import plain_ids
from trajanon.verification.counts import person_behind

TWINS = [("7", "007"), ("12", "12.0"), ("Ada", "ADA"), ("u04", "U4"), ("Straße", "STRASSE")]


def side_by_side(ids):
    """All at the same time, so that mixed tracks would show."""
    return [track(name, eastward(6, north=3 * at)) for at, name in enumerate(ids)]


@pytest.mark.parametrize("pair", [("10", "1"), ("1.5", "1.50"), ("1.05", "1.5"), ("a10", "a1")])
def test_other_ids_stay_apart(pair):
    assert read(*side_by_side(pair)).people == 2


@given(st.lists(st.text("01aA.,-ßİ٠", min_size=1, max_size=6)))
def test_the_verifier_takes_the_same_ids_for_twins(ids):
    assert plain_ids(pa.array(ids, pa.string())).to_pylist() == list(map(person_behind, ids))


def test_twins_count_once_keep_their_tracks_and_are_audited_as_given(tmp_path):
    ids = [name for pair in TWINS for name in pair]
    with pytest.warns(ta.DataWarning, match="5 ids .* count as the same people"):
        trips = read(*side_by_side(ids))
    assert (trips.people, len(trips), trips.dropped) == (5, 10, {})
    with pytest.raises(ta.InputError, match="only 5 people"):
        ta.anonymize(trips, k=6, max_radius=300)
    result = ta.anonymize(trips, k=5, max_radius=300)
    assert sorted(result.audit.user_id) == sorted(ids)
    assert result.write(tmp_path / "out")
    assert ta.attack_release(tmp_path / "out")["linking"][0]["after"]["highest"] == 1 / 5
    assert len(ta.assess_risk(trips, max_radius=300)) == 5
    assert len(ta.assess_risk(trips, max_radius=300, targets=["ada", "7", "007"])) == 2


def test_they_are_one_person_in_ready_sequences_and_visits():
    ids = ["9", "09", "9.0", "x"]
    assert ta.read_sequences(pd.DataFrame({"user_id": ids, "cells": "A B"})).people == 2
    assert ta.read_visits(pd.DataFrame({"user_id": ids, "place": "A"})).people == 2


def test_verify_does_not_take_twins_for_a_crowd(tmp_path):
    ta.anonymize(sequences(*["AB"] * 3), k=3).write(tmp_path / "out")
    table(AUDIT, lambda rows: rows.assign(user_id=["p1", "P1", "p01"]))(tmp_path / "out")
    assert "fewer than 3 people" in faults(tmp_path / "out")


def test_twins_share_one_limit_under_noise(tmp_path):
    result = noise.od(
        pd.concat(side_by_side(["3", "03", "3.0", "4"])), epsilon=1, max_per_person=1, grid=2_000,
        bounds="10.1,50,10.3,50.2", ledger=noise.create_ledger(tmp_path / "l.json", epsilon=1),
    )  # fmt: skip
    assert (result.private["before_cut"], result.private["after_cut"]) == (4, 2)
