"""The verifier notices a change to any table, figure or layer of a publication."""

import shutil

import pytest
import shapely

import trajanon as ta
from tests.io.trip_tables import RIDES
from tests.verification.tampering import AUDIT, faults, first, layer, sql, table

pytestmark = pytest.mark.filterwarnings("ignore::trajanon.DataWarning")


@pytest.fixture(scope="module")
def publication(city, tmp_path_factory):
    folder = tmp_path_factory.mktemp("publication") / "out"
    ta.publish(city, k=5, grid=2_000, timezone="UTC").write(folder, reports=False)
    return folder


def more(by):
    return lambda text: f"{float(text) + by:g}"


def rewritten(name, old, new):
    def tamper(folder):
        text = (folder / name).read_text()
        assert old in text
        (folder / name).write_text(text.replace(old, new))

    return tamper


def moved(rows):
    return rows.set_geometry(
        shapely.transform(rows.geometry.to_numpy(), lambda xy: xy + 0.002), crs=4326
    )


def swapped_parents(rows):
    other = rows.index[rows["parent"] != rows.at[0, "parent"]][5]
    rows.loc[[0, other], "parent"] = rows.loc[[other, 0], "parent"].to_numpy()
    return rows


def at_one_place(rows):
    return rows.assign(from_area=rows["from_area"].where(rows["from_area"] == "", "outside"))


TABLES = ("links", "places", "od", "profiles")
CHANGES = {
    **{
        f"a count in {t}": (
            table(f"public/{t}.csv", first("count", more(5))),
            f"In {t}.csv: Counts",
        )
        for t in TABLES
    },
    **{
        f"a row less in {t}": (
            table(f"public/{t}.csv", lambda rows: rows[1:]),
            f"In {t}.csv: Counts",
        )
        for t in TABLES
    },
    **{
        f"the order of {t}": (table(f"public/{t}.csv", lambda rows: rows[::-1]), "unsorted")
        for t in TABLES
    },
    **{
        f"the layer {t}": (
            layer(t, lambda rows: rows.assign(count=rows["count"] + 5)),
            f"layer {t} differs",
        )
        for t in TABLES[:3]
    },
    **{f"the shapes of {t}": (layer(t, moved), f"layer {t} do not follow") for t in TABLES[:3]},
    "a speed": (table("public/links.csv", first("speed_kmh", more(1))), "medians"),
    "no speed": (table("public/links.csv", first("speed_kmh", "")), "medians"),
    "minutes": (table("public/od.csv", first("minutes", more(1))), "medians"),
    "an exact length": (table("public/od.csv", first("km", more(0.01))), "medians"),
    "an exact bound": (table("public/profiles.csv", first("to", more(-0.25))), "not round"),
    "a parent": (table("public/areas.csv", swapped_parents), "areas"),
    "a loop of areas": (
        table("public/areas.csv", lambda rows: rows.assign(parent="A1")),
        "not a tree",
    ),
    "the shapes of areas": (layer("areas", moved), "union of their parts"),
    "a style": (sql("UPDATE layer_styles SET description = 'ann'"), "other styles"),
    "the data package": (rewritten("public/datapackage.json", "Mobility", "Ann's"), "datapackage"),
    "an area of the audit": (table(AUDIT, at_one_place), "Truth: In od.csv"),
    "the lengths of the audit": (table(AUDIT, lambda rows: rows.assign(km="7")), "In od.csv: Fig"),
    "a time of the audit": (table(AUDIT, first("start", "2024-13-45T08")), "cannot be read"),
    "the speeds of the audit": (
        table(AUDIT, first("speeds", "1 2 3 4 5 6 7 8 9 1 2 3 4")),
        "each move",
    ),
    "one person for all": (
        table(AUDIT, lambda rows: rows.assign(user_id="ann")),
        "Crowd: In places",
    ),
    "the people of the blocks": (
        table(AUDIT, lambda rows: rows.assign(user_id="ann")),
        "whole blocks",
    ),
    "the recipe": (rewritten("private/recipe.toml", "k = 5", "k = 50"), "recipe.toml"),
    "the summary": (rewritten("private/summary.json", '"rows": ', '"rows": 1'), "summary.json"),
}


@pytest.mark.parametrize("name", CHANGES)
def test_a_change_is_found(name, publication, tmp_path):
    folder, (tamper, fault) = shutil.copytree(publication, tmp_path / "out"), CHANGES[name]
    tamper(folder)
    assert fault in faults(folder)
    if "audit" not in name and name not in list(CHANGES)[-4:]:
        assert not ta.verify(folder / "public").passed


def test_the_untouched_one_passes_and_says_what_public_alone_cannot_show(publication):
    assert (ta.verify(publication).passed, ta.verify(publication).unchecked) == (True, ())
    assert any("median" in line for line in ta.verify(publication / "public").unchecked)


def test_a_zones_code_is_checked(tmp_path):
    ta.publish(RIDES, k=3).write(tmp_path / "out", reports=False)
    layer("cells", first("code", "another"))(tmp_path / "out")
    assert "not as they were written" in faults(tmp_path / "out" / "public")


@pytest.mark.parametrize(
    ("tamper", "fault"),
    [
        (rewritten("public/datapackage.json", '"format"', '"rows": 1, "format"'), "or holds more"),
        (rewritten("public/release.json", '"links": ', '"links": 1'), "The repeats in"),
    ],
)
def test_what_describes_the_tables_is_checked(tamper, fault, publication, tmp_path):
    tamper(copy := shutil.copytree(publication, tmp_path / "copy"))
    assert fault in faults(copy)
