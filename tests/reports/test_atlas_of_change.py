"""The atlas of a comparison."""

import pytest

import trajanon as ta
from tests.reports.pages import (
    all_rows,
    click,
    go,
    names_in,
    rows_of,
    serious_findings,
    table_in,
    tips_of,
)
from tests.support import sequences


@pytest.fixture(scope="module")
def months(tmp_path_factory):
    """Half of the people have gone in the second."""
    folder, city = tmp_path_factory.mktemp("months"), ta.synthetic_city(people=400)
    given = {"k": 5, "timezone": "UTC", "streets": ta.synthetic_streets(), "split_weekend": True}
    given["tables"] = "links,places,od,profiles,streets"
    ta.publish(city, max_radius=1500, **given).write(folder / "a", reports=False)
    half = city[city.user_id.isin(city.user_id.unique()[::3])]
    ta.publish(half, cells_from=folder / "a/public", period="April", **given).write(
        folder / "b", reports=False
    )
    ta.compare(folder / "a", folder / "b").write(folder / "change")
    return folder


def as_shown(row):
    numbers = [f"{row.before:,.0f}", f"{row.after:,.0f}", f"{row.change:+,.0f}".replace("+0", "0")]
    return [
        *("unknown" if "nan" in text else text for text in numbers),
        "yes" if row.clear == "true" else "no",
    ]


def test_each_view_has_the_rows_of_its_table(months, open_page, size):
    page = open_page(months / "change/atlas.html", size=size, bypass_csp=True)
    change, names = table_in(months / "change", "change"), names_in(months / "a/public")
    assert page.inner_text("#period") == "Before is March 2024. After is April."
    assert page.locator("#findings li").count() in (3, 4)
    tables = {
        **dict(list(change.groupby("table"))),
        "districts": table_in(months / "change", "districts"),
    }
    for name, table in tables.items():
        go(page, lambda name=name: page.evaluate(f"location.hash = 'view={name}&days=weekday'"))
        table = table[table.slot == "weekday"]
        clear = table[table.clear == "true"]
        assert page.inner_text("#tally") == (
            f"Of {table.change.count():,} rows in both releases, {(clear.change > 0).sum():,} "
            f"clearly rose and {(clear.change < 0).sum():,} clearly fell. "
            f"{table.change.isna().sum():,} more are in only one."
        )
        if name == "streets":
            rows = all_rows(page, "#changes")
            assert len({row[0] for row in rows}) == len(rows) < len(clear)
            assert {tuple(row[1:]) for row in rows} <= {
                tuple(as_shown(row)) for row in clear.itertuples()
            }
            continue
        assert sorted(row[1:] for row in all_rows(page, "#changes")) == sorted(
            map(as_shown, clear.itertuples())
        )
        assert len(clear) or name == "od"
        if name == "links":
            due = {
                f"{names[row[3]]} → {names[row[4]]}": as_shown(row) for row in table.itertuples()
            }
            assert all(
                tip[-1].startswith(" → ".join(due[tip[0]][:2])) for tip in tips_of(page, "arrow")
            )
            click(page, "#controls a:has-text('All rows')")
            assert {name: rest for name, *rest in all_rows(page, "#changes")} == due
            page.click("#changes .opener")
        if name in ("places", "profiles"):
            click(page, "#changes a")
            assert page.locator("#picked dd").all_inner_texts() == rows_of(page, "#changes")[0][1:3]
            if page.locator("#changes .opener").count():
                page.click("#changes .opener")
            assert serious_findings(page) == []
        assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]


def test_ready_sequences_compare_without_a_map(tmp_path, open_page):
    for name, trips in (("a", ["AB"] * 200 + ["C"] * 5), ("b", ["AB"] * 20 + ["CD"] * 5)):
        ta.anonymize(sequences(*trips), k=5, method="links").write(tmp_path / name)
    ta.compare(tmp_path / "a", tmp_path / "b").write(tmp_path / "change")
    page = open_page(tmp_path / "change/atlas.html", "show=every")
    assert rows_of(page, "#changes")[0] == ["A → B", "200", "20", "-180", "yes"]
    assert {row[0] for row in rows_of(page, "#changes")} == {"A → B", "C (within)", "C → D"}


def test_squares_that_only_one_release_has_are_named(city, tmp_path, open_page):
    west = city[city.groupby("trip_id").lon.transform("max") < -35]
    for name, fixes in (("a", city), ("b", west)):
        ta.publish(fixes, k=3, grid=1000, grid_origin="-35,42", tables="places").write(
            tmp_path / name, reports=False
        )
    change = ta.compare(tmp_path / "a", tmp_path / "b")
    change.write(tmp_path / "change")
    rows = all_rows(open_page(tmp_path / "change/atlas.html", "show=every"), "#changes")
    assert len({row[0] for row in rows}) == change.table["from"].nunique()
