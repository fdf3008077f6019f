"""A release folder of each format version, as that version wrote it. A released one never changes.

Each is synthetic_city(people=60) at k=5 and 1,000 m, with weekdays and weekends apart.
release-1.zip is by kam-rec, and release-2.zip a publication with every table.
"""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import trajanon as ta
from tests.verification import tampering
from trajanon.verification.files import NEWEST_FORMAT

STORED = sorted(Path(__file__).parent.glob("release-*.zip"))


@pytest.fixture(params=STORED, ids=lambda path: path.stem)
def folder(request, tmp_path):
    shutil.unpack_archive(request.param, tmp_path / "release")
    return tmp_path / "release"


def test_every_format_version_is_stored():
    assert [path.stem for path in STORED] == [f"release-{n + 1}" for n in range(NEWEST_FORMAT)]


def test_it_verifies_with_and_without_its_private_part(folder):
    whole = ta.verify(folder, k=5)
    assert whole.passed
    assert not whole.unchecked
    shutil.rmtree(folder / "private")
    assert ta.verify(folder, k=5).passed


def test_it_can_be_attacked_and_asked(folder):
    attack = ta.attack_release(folder)
    assert attack["passed"]
    assert attack["trips"] == len(pd.read_csv(folder / "private/audit.csv"))
    record = pd.read_csv(folder / "public/trajectories.csv", dtype={"cells": str}).iloc[0]
    answer = ta.query_release(folder, record["cells"].split(), slot=record["slot"])
    assert answer["trips"] >= record["count"]
    assert answer["people_after"] >= 5


def test_its_atlas_can_be_built_again(folder):
    (folder / "public/atlas.html").unlink()
    assert ta.write_atlas(folder).exists()
    assert ta.verify(folder).passed
    assert ta.plot_release(folder).axes


@pytest.mark.parametrize("change", [{"unit": "vehicle"}, {"title": "Another city"}])
def test_its_readme_still_vouches_for_its_manifest(folder, change):
    shutil.rmtree(folder / "private")
    tampering.manifest(lambda content: content.update(change))(folder)
    assert "describe different releases" in tampering.faults(folder)


@pytest.mark.parametrize("trips", [5, "many"])
def test_its_readme_vouches_for_its_coverage(folder, trips):
    shutil.rmtree(folder / "private")
    tampering.manifest(lambda content: content["coverage"][0].update(trips=trips))(folder)
    assert not ta.verify(folder).passed
