"""Each change to a good folder must be noticed, under the right promise."""

import shutil

import pandas as pd
import pytest
import shapely

import trajanon as ta
from tests.support import sequences
from tests.verification.tampering import (
    AUDIT,
    RECORDS,
    SEEDS,
    faults,
    first,
    layer,
    manifest,
    sql,
    table,
    text,
)


@pytest.fixture
def folder(city_release, tmp_path):
    return shutil.copytree(city_release, tmp_path / "out")


def one_person_behind_a_record(audit):
    audit.loc[audit.published == audit.published.max(), "user_id"] = audit.user_id[0]
    return audit


def clipped(cells):
    west, south, east, north = cells.total_bounds
    return cells.set_geometry(cells.intersection(shapely.box(west + 1e-3, south, east, north)))


def nudged(line):
    return shapely.transform(line, lambda points: points + 2e-4)


IN_PUBLIC = {
    "a count of one": (table(RECORDS, first("count", "1")), "Crowd: Records have fewer"),
    "a raised count": (table(RECORDS, first("count", "999")), "differs from trajectories.csv"),
    "unsorted rows": (table(RECORDS, lambda rows: rows[::-1]), "unsorted"),
    "a repeated row": (table(RECORDS, lambda rows: rows.iloc[[0, *rows.index]]), "repeated"),
    "an id column": (table(RECORDS, lambda rows: rows.assign(user="x")), "not a table of"),
    "a time as slot": (table(RECORDS, first("slot", "08:03")), "have a slot"),
    "an unknown cell": (table(RECORDS, first("cells", "0 home")), "not on the map"),
    "no records": (table(RECORDS, lambda rows: rows[:0]), "has no record"),
    "an extra file": (text("public/raw.csv", "x"), "no part of a release"),
    "a changed readme": (text("public/README.txt", "x"), "README.txt"),
    "another atlas": (text("public/atlas.html", "<p>raw fixes</p>"), "atlas.html was changed"),
    "a stale atlas": (table(RECORDS, lambda rows: rows[1:]), "atlas.html was changed"),
    "a broken map": (text("public/release.gpkg", "no database"), "cannot be read"),
    "a broken manifest": (text("public/release.json", "{"), "cannot be read"),
    "an extra key": (manifest(lambda m: m.update(input="raw.csv")), "no part of the format"),
    "a lower k": (manifest(lambda m: m["parameters"].update(k=2)), "different releases"),
    "a higher k": (manifest(lambda m: m["parameters"].update(k=9)), "fewer than 9"),
    "exact coverage": (
        manifest(lambda m: m["coverage"][0].update(trips=1837)),
        "different releases",
    ),
    "visits": (layer("cells", first("visits", lambda n: n + 1)), "Visits"),
    "an exact seed": (layer("cells", first("seed_lon", lambda lon: lon + 1e-4)), "lattice"),
    "cells as found": (
        layer("cells", lambda cells: cells[::-1].assign(cell_id=range(len(cells)))),
        "numbered by position",
    ),
    "a bounding box": (layer("cells", clipped), "Outlines"),
    "no outline": (layer("cells", first("geometry", None)), "geometry that is missing"),
    "a point in a cell": (
        layer(
            "cells",
            first("geometry", lambda cell: shapely.GeometryCollection([cell, cell.centroid])),
        ),
        "of another kind",
    ),
    "reversed arrows": (
        layer("flows", lambda flows: flows.set_geometry(flows.reverse())),
        "Lines of",
    ),
    "a table in disguise": (sql("CREATE TABLE gpkg_people (id)"), "other layers"),
    "deleted data": (sql("CREATE TABLE raw AS SELECT zeroblob(9999); DROP TABLE raw"), "deleted"),
    "a description": (sql("UPDATE gpkg_contents SET description = 'x'"), "description"),
    "an extent": (sql("UPDATE gpkg_contents SET min_x = min_x - 0.1"), "extent"),
    "a repeated key": (
        text("public/release.json", '{"source": "x", "source": null}'),
        "cannot be read",
    ),
    "another unit": (manifest(lambda m: m.update(unit="trip")), "different releases"),
    "a column": (layer("cells", lambda cells: cells.assign(people=1)), "does not have just"),
    "an extra layer": (layer("raw", lambda cells: cells, "cells"), "other layers"),
    "a flow": (layer("flows", first("count", lambda n: n + 1)), "Flows"),
    "a missing flow": (layer("flows", lambda flows: flows[1:]), "Flows"),
    "a jump": (layer("flows", first("jump", lambda jump: not jump)), "Jumps"),
    "a flow's line": (layer("flows", first("geometry", nudged)), "Lines of the layer flows"),
    "a raw track": (layer("trajectories", first("geometry", nudged)), "Lines of the layer traj"),
}
IN_PRIVATE = {
    "one commuter": (table(AUDIT, one_person_behind_a_record), "Crowd: Records have fewer"),
    "an invented route": (
        table(AUDIT, first("original", "0 1")),
        "Truth: Records are not the part",
    ),
    "a one-cell part": (
        table(AUDIT, first("published", lambda cells: cells.split()[0])),
        "Truth: Records are not the part",
    ),
    "a trip twice": (table(AUDIT, lambda rows: pd.concat([rows, rows])), "published twice"),
    "missing trips": (table(AUDIT, lambda rows: rows[rows.published != ""]), "coverage"),
    "another count": (table(AUDIT, first("published", "")), "Counts differ"),
    "few people": (table(SEEDS, lambda rows: rows.groupby("cell_id").head(4)), "fewer than 5"),
    "a heavy person": (table(SEEDS, lambda rows: rows.iloc[[0, *rows.index]]), "more than once"),
    "a stranger": (table(SEEDS, first("user_id", "nobody")), "not in the audit"),
    "a far mean": (table(SEEDS, first("lat", "43")), "beyond their reach"),
    "other means": (
        table(SEEDS, lambda rows: rows.assign(lat=rows.lat.astype(float) + 1e-3)),
        "rounded mean",
    ),
    "no seeds": (lambda folder: (folder / SEEDS).unlink(), "seeds.csv is missing"),
    "other parameters": (manifest(lambda m: m["parameters"].update(max_gap=1)), "summary.json"),
}


def test_rewriting_the_files_unchanged_is_no_fault(folder):
    for name in (RECORDS, AUDIT, SEEDS):
        table(name, lambda rows: rows)(folder)
    for name in ("cells", "trajectories", "flows"):
        layer(name, lambda rows: rows)(folder)
    manifest(lambda content: None)(folder)
    assert ta.verify(folder).to_dict() == {
        "passed": True,
        "k": 5,
        "unit": "person",
        "small_counts": False,
        "faults": (),
        "unchecked": (),
    }


@pytest.mark.parametrize("name", IN_PUBLIC)
def test_tampering_with_the_public_part_is_found_even_without_the_private(folder, name):
    tamper, expected = IN_PUBLIC[name]
    tamper(folder)
    assert expected in faults(folder)
    shutil.rmtree(folder / "private")
    assert expected in faults(folder)


@pytest.mark.parametrize("name", IN_PRIVATE)
def test_a_release_that_the_private_part_does_not_bear_out_fails(folder, name):
    tamper, expected = IN_PRIVATE[name]
    tamper(folder)
    assert expected in faults(folder)


def test_counter_examples_name_the_record_and_no_person(folder):
    audit = pd.read_csv(folder / AUDIT, dtype=str, keep_default_na=False)
    table(AUDIT, one_person_behind_a_record)(folder)
    (fault,) = [fault for fault in ta.verify(folder).faults if fault.promise == "Crowd"]
    assert fault.examples == (f"{audit.published.max()}: 1 at most",)


def test_the_public_part_alone_passes_and_names_what_was_not_checked(city_release):
    verification = ta.verify(city_release / "public")
    assert verification.passed
    promises = [item.split(":")[0] for item in verification.unchecked]
    assert sorted(promises) == ["Crowd", "Nothing else", "Places", "Rounding", "Truth", "Weight"]


def test_a_release_for_a_smaller_crowd_than_required_fails(city_release):
    assert ta.verify(city_release, k=5).passed
    assert not ta.verify(city_release, k=6).passed


def test_a_small_count_outside_every_crowd_fails(tmp_path):
    data = sequences("ABC", "ABC", "BC", "CB")
    ta.anonymize(data, k=2, allow_small_counts=True).write(tmp_path / "out")
    table(AUDIT, lambda rows: rows.assign(published=rows.original))(tmp_path / "out")
    with (tmp_path / "out" / RECORDS).open("a") as file:
        file.write("all,C B,1\n")
    for part in (tmp_path / "out", tmp_path / "out" / "public"):
        (fault,) = [fault for fault in ta.verify(part).faults if fault.promise == "Crowd"]
        assert fault.examples == ("C B: 1 at most",)


def test_a_later_format_is_refused_and_not_misjudged(folder):
    manifest(lambda content: content.update(format_version=3))(folder)
    with pytest.raises(ta.InputError, match="Upgrade trajanon"):
        ta.verify(folder)
