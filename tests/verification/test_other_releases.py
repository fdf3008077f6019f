"""Tampering with releases that have pieces, slots, groups, squares or zones."""

import geopandas as gpd
import pandas as pd
import pytest
import shapely

import trajanon as ta
from tests.support import eastward, read, sequences, track
from tests.verification.tampering import AUDIT, RECORDS, faults, first, layer, manifest, table

UNTRUE = "Truth: Records are not the part"


@pytest.mark.parametrize(
    ("method", "published"),
    [
        ("kam-split", "A B C|B C D E"),
        ("kam-split", "C D E|A B C"),
        ("kam-split", "A B D E"),
        ("kam-split", "A B|B C D E"),
        ("links", "A B|A B"),
        ("links", "A B C"),
        ("links", "A"),
        ("ends", "A D"),
        ("kam-cut", "B C D E"),
        ("kam-rec", "A B|B C"),
    ],
)
def test_a_record_that_its_method_does_not_make_is_untrue(method, published, tmp_path):
    ta.anonymize(sequences("ABCDE", "ABCDE"), k=2, method=method).write(
        tmp_path / "out", reports=False
    )
    table(AUDIT, first("published", published))(tmp_path / "out")
    assert UNTRUE in faults(tmp_path / "out")


def name_the_hearse(content):
    content["coverage"].append({**content["coverage"][0], "slot": "hearse weekday 07:00-19:00"})


SLOTS = {
    "another hour": (table(AUDIT, first("start", "2024-05-13T19:00:00")), "do not start in"),
    "another day": (table(AUDIT, first("start", "2024-05-12T08:00:00")), "do not start in"),
    "a time in a name": (table(RECORDS, first("slot", "bike weekday 08:03")), "have a slot"),
    "an idle group": (manifest(name_the_hearse), "groups with nothing published"),
    "a repeat": (table(AUDIT, first("user_id", "p1")), "more often than max_repeats"),
    "a column's name": (manifest(lambda m: m["parameters"].update(grouped="mode")), "the format"),
    "another title": (manifest(lambda m: m.update(title="Other")), "different releases"),
    "no title": (manifest(lambda m: m.update(title=None)), "different releases"),
    "another unit": (manifest(lambda m: m.update(unit="vehicle")), "different releases"),
}


@pytest.mark.parametrize("name", SLOTS)
def test_slots_and_statements(name, tmp_path):
    rows = sequences(*["AB"] * 4).assign(mode=[*["bike"] * 3, "hearse"], at="2024-05-13 08:00")
    data = ta.read_sequences(rows, by="mode", time_column="at")
    options = {"time_slots": [7, 19], "split_weekend": True, "max_repeats": 1, "title": "Bikes"}
    ta.anonymize(data, k=2, **options).write(tmp_path / "out", reports=False)
    tamper, expected = SLOTS[name]
    tamper(tmp_path / "out")
    assert expected in faults(tmp_path / "out")


def with_an_unused_square(cells):
    return pd.concat([cells, cells[-1:].assign(cell_id=cells.cell_id.max() + 1, visits=0)])


GRID = {"grid": 1000}
ZONES = {
    "zones": gpd.GeoDataFrame(
        geometry=shapely.box([10.1, 10.21], 50, [10.21, 10.3], 50.2), crs=4326
    )
}
CELLS = {
    "a shrunk square": (GRID, "cells", first("geometry", lambda c: c.buffer(-1e-4)), "no squares"),
    "a moved centre": (GRID, "cells", first("seed_lat", lambda lat: lat + 1e-4), "no squares"),
    "other numbers": (GRID, "cells", lambda c: c.assign(cell_id=range(len(c))), "by position"),
    "an unused square": (GRID, "cells", with_an_unused_square, "no record uses"),
    "a fitted seed": (ZONES, "cells", first("seed_lat", 50.09), "do not follow from their zones"),
    "a zone's column": (ZONES, "cells", lambda c: c.assign(people=2), "does not have just"),
    "a jump": (ZONES, "flows", first("jump", True), "Jumps"),
}


@pytest.mark.parametrize("name", CELLS)
def test_squares_and_zones(name, tmp_path):
    cells, changed, change, expected = CELLS[name]
    trips = read(track("a", eastward(9)), track("b", eastward(9, north=1)))
    ta.anonymize(trips, k=2, **cells).write(tmp_path / "out", reports=False)
    layer(changed, change)(tmp_path / "out")
    assert expected in faults(tmp_path / "out" / "public")


def test_the_readme_may_be_worded_in_any_way_but_must_be_this_releases(tmp_path, monkeypatch):
    monkeypatch.setattr("trajanon.publication.readme._wrap", lambda line: line[::-1])
    ta.anonymize(sequences("AB", "AB", "AB"), k=3, title="May").write(tmp_path / "out")
    assert "k = 3" not in (tmp_path / "out/public/README.txt").read_text()
    assert ta.verify(tmp_path / "out").passed
    manifest(lambda content: content.update(title="June"))(tmp_path / "out")
    assert "describe different releases" in faults(tmp_path / "out")
