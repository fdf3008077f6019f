"""What every product must do, and that a new one needs no more than its two modules."""

import re
import shutil
from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import trajanon as ta
from tests.products.toy_product import Lengths
from tests.products.toy_rules import LengthRules
from tests.support import sequences as support_sequences
from tests.verification import tampering
from trajanon.core.parameters import METHOD, TABLES as TABLE_NAMES
from trajanon.products.method import Method
from trajanon.products.noisy import NoisyCounts, NoisyEnds, NoisyFlows, NoisyVisits
from trajanon.products.product import SlottedTrips
from trajanon.products.protection import Protection
from trajanon.products.registry import METHODS, TABLES
from trajanon.products.routes import KamRec
from trajanon.publication.building import build
from trajanon.publication.recipe import Recipe
from trajanon.streets.reading import StreetSettings
from trajanon.trips.slots import SlotSettings
from trajanon.verification.products.registry import RULES

K = 4
IN_FOLDERS = [*METHODS.values(), *TABLES.values(), Lengths]
NOISY = [NoisyFlows, NoisyEnds, NoisyVisits]


def over(products):
    return pytest.mark.parametrize("product", [each() for each in products], ids=lambda p: p.name)


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    monkeypatch.setitem(TABLES, Lengths.name, Lengths)
    monkeypatch.setitem(RULES, LengthRules.name, LengthRules)


@pytest.fixture(scope="module")
def sequences(city_trips):
    return ta.generalize(city_trips, min_people=K, max_radius=1_500)


def written(product, data, folder):
    products = (product, ()) if isinstance(product, Method) else (KamRec(), (product,))
    recipe = Recipe(Protection(K), *products, slots=SlotSettings(split_weekend=True))
    if product.name == "streets":
        recipe = replace(recipe, streets=StreetSettings(ta.synthetic_streets()))
    build(replace(data, log=replace(data.log, timezone="UTC")), recipe).write(
        folder, reports=product.name in ("kam-rec", "lengths")
    )
    return folder


def with_one_traveller(audit):
    return audit.assign(user_id=audit["user_id"].where(audit.index % 2 == 0, "one"))


def test_the_registries_agree():
    assert list(RULES) == list(TABLES)
    assert ("routes", *TABLES)[:-1] == TABLE_NAMES.choices
    assert tuple(METHODS) == METHOD.choices
    assert set(NoisyCounts.__subclasses__()) == set(NOISY)


@over([*METHODS.values(), *NOISY])
def test_entries_are_in_order_of_trip_and_can_be_listed_in_the_audit(product, sequences):
    trips = SlottedTrips(product.counted_trips(sequences), np.zeros(len(sequences), np.int32), K)
    records, labels = product.entries(trips)
    assert len(records) > len(sequences) / 4
    assert (np.diff(records.trip) >= 0).all()
    assert not any(re.search(r"[ |]|^[=+@-]|^$", label) for label in labels.to_pylist())
    assert product.about


@over([*METHODS.values(), *NOISY])
def test_trips_without_paths_are_refused_where_a_path_is_needed(product, city_trips):
    ends_only = replace(ta.generalize(city_trips, grid=1_000), has_paths=False)
    if product.needs_paths:
        with pytest.raises(ta.InputError, match="only its two ends are known"):
            product.counted_trips(ends_only)
    else:
        assert len(product.counted_trips(ends_only)) == len(city_trips)


@over(IN_FOLDERS)
def test_a_product_is_written_described_protected_and_verified(
    product, sequences, city_trips, tmp_path
):
    data = city_trips if product.name == "streets" else sequences
    folder = written(product, data, tmp_path / "out")
    table = pd.read_csv(folder / "public" / product.file, dtype=str)
    figures = [figure.name for figure in getattr(product, "figures", ())]
    assert list(table.columns) == ["slot", *product.columns, "count", *figures]
    readme = " ".join((folder / "public/README.txt").read_text().split())
    assert f"- {product.file}: " in readme
    assert product.about in readme
    if isinstance(product, Method):
        assert_records_are_protected(product, table, folder)
    else:
        assert not (table["count"].astype(int) % K).any()

    assert (ta.verify(folder).passed, ta.verify(folder / "public").passed) == (True, True)
    assert ta.attack_release(folder)["passed"]
    if not isinstance(product, Method):
        ta.compare(folder, folder).write(tmp_path / "change")
        assert set(pd.read_csv(tmp_path / "change/change.csv")["change"]) == {0}
    raised = tampering.first("count", lambda count: str(int(count) + K))
    for name, change, fault in (
        (f"public/{product.file}", raised, "Counts"),
        (tampering.AUDIT, with_one_traveller, "Weight"),
        (tampering.AUDIT, lambda rows: rows.assign(published="9 9"), "Truth: Rec"),
    ):
        copy = shutil.copytree(folder, tmp_path / fault[:5])
        tampering.table(name, change)(copy)
        assert fault in tampering.faults(copy)


def assert_records_are_protected(method, table, folder):
    people = defaultdict(Counter)
    audit = pd.read_csv(folder / tampering.AUDIT, dtype=str).dropna(subset="published")
    for slot, person, rows in audit[["slot", "user_id", "published"]].to_numpy():
        for row in rows.split("|"):
            people[slot, row][person] += 1
    counts = {(slot, " ".join(row)): int(count) for slot, *row, count in table.to_numpy()}
    assert counts.keys() == people.keys()
    for row, repeats in people.items():
        (_, most), _, (_, third) = repeats.most_common(3)
        assert (len(repeats) >= K, most) == (True, third)
        assert abs(counts[row] - repeats.total()) < (K if method.is_rounded else 1)
        assert not (method.is_rounded and counts[row] % K)


def test_the_toy_counts_what_it_says_and_goes_with_an_overwrite(tmp_path):
    trips = ta.read_sequences(support_sequences(*["ABCDE"] * 4, *["AB"] * 7, "ABC"))
    result = build(trips, Recipe(Protection(K), KamRec(), (Lengths(),)))
    result.write(tmp_path / "out")
    lengths = tmp_path / "out/public/lengths.csv"
    assert lengths.read_text() == "slot,size,count\nall,long,4\nall,short,8\n"
    lengths.unlink()
    assert "lengths.csv is missing" in tampering.faults(tmp_path / "out")
    result.write(tmp_path / "out", overwrite=True)
    ta.anonymize(trips, k=K).write(tmp_path / "out", overwrite=True)
    assert not lengths.exists()


def test_a_product_that_the_verifier_does_not_know_is_not_published(
    sequences, tmp_path, monkeypatch
):
    monkeypatch.delitem(RULES, LengthRules.name)
    with pytest.raises(ta.VerificationError):
        written(Lengths(), sequences, tmp_path / "out")
    assert not list(tmp_path.iterdir())
