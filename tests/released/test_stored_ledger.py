"""A ledger of each format version, as that version wrote it. Never write these anew."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

from trajanon import noise
from trajanon.noise.ledger import FORMAT_VERSION

ROWS = pd.DataFrame({"age": [30, 40]})


@pytest.fixture(params=range(1, FORMAT_VERSION + 1))
def ledger(request, tmp_path):
    return shutil.copy(Path(__file__).with_name(f"ledger-{request.param}.json"), tmp_path)


def test_it_opens_with_its_charges(ledger):
    found = noise.read_ledger(ledger)
    assert (found.budget, found.spent, found.remaining) == (2, 1, 1)
    assert [(each["what"], each["unit"], each["epsilon"]) for each in found.charges] == [
        ("flows", "person", 0.7),
        ("count", "row", 0.1),
        ("randomized response", "answer", 0.2),
    ]


def test_exactly_what_is_left_can_be_spent(ledger):
    earlier = noise.read_ledger(ledger).charges
    with pytest.raises(noise.BudgetError):
        noise.count(ROWS, per_row=True, epsilon=1.000001, ledger=ledger)
    assert noise.count(ROWS, per_row=True, epsilon=1, ledger=ledger).remaining == 0
    assert noise.read_ledger(ledger).charges[:-1] == earlier
