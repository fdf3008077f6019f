"""The audit is written and verified in parts, and their size changes nothing."""

import pandas as pd
import pytest

import trajanon as ta
from trajanon.trips import index
from trajanon.verification import files

pytestmark = pytest.mark.filterwarnings("ignore::trajanon.DataWarning")


@pytest.fixture(scope="module")
def trips():
    city = ta.synthetic_city(people=120)
    # Ids that need quotes, and sort otherwise once they are in lower case.
    city["user_id"] = [f'{"aB"[n % 2]}, "{n}"' for n in pd.factorize(city["user_id"])[0]]
    return ta.read_trips(city, timezone="UTC")


@pytest.fixture
def small_parts(monkeypatch):
    def shrink():
        monkeypatch.setattr(index, "TRIPS_A_PART", 37)
        monkeypatch.setattr(files, "PIECE_BYTES", 9_000)

    return shrink


@pytest.mark.parametrize(
    "options",
    [{"method": "links", "time_slots": [6, 12]}, {"allow_small_counts": True}, {"method": "ends"}],
)
def test_small_parts_give_the_same_files(trips, options, small_parts, tmp_path):
    ta.anonymize(trips, k=3, max_radius=900, **options).write(tmp_path / "whole", reports=False)
    small_parts()
    ta.anonymize(trips, k=3, max_radius=900, **options).write(tmp_path / "parts", reports=False)
    assert (tmp_path / "whole/private/audit.csv").stat().st_size > 10 * files.PIECE_BYTES
    for name in ("private/audit.csv", "public/trajectories.csv", "public/release.json"):
        assert (tmp_path / "whole" / name).read_bytes() == (tmp_path / "parts" / name).read_bytes()


def test_one_person_in_distant_parts_counts_once(small_parts, tmp_path):
    rides = pd.DataFrame({"user_id": [f"p{n:04}" for n in range(1_000)], "cells": "A B"})
    rides.loc[[0, 500, 999], "cells"] = "C D"
    ta.anonymize(rides, k=3).write(tmp_path / "out", reports=False)
    small_parts()
    path = tmp_path / "out/private/audit.csv"
    audit = pd.read_csv(path, dtype=str)
    audit.sample(frac=1, random_state=0).to_csv(path, index=False)
    assert ta.verify(tmp_path / "out").passed
    audit.replace({"user_id": {"p0999": "P0"}}).to_csv(path, index=False)
    assert "Crowd" in {fault.promise for fault in ta.verify(tmp_path / "out").faults}


def test_a_piece_does_not_end_within_quotes(monkeypatch, tmp_path):
    table = pd.DataFrame({"a": ['x\n"y"\nz'] * 50, "b": "1"})
    table.to_csv(tmp_path / "table.csv", index=False)
    monkeypatch.setattr(files, "PIECE_BYTES", 23)
    read = files.read_table(tmp_path / "table.csv", dict.fromkeys("ab", files.pa.string()))
    assert read.to_pydict() == table.to_dict("list")
