import geopandas as gpd
import pandas as pd
import pytest
import shapely

from tests.reports.pages import HOSTILE, rows_of, serious_findings, tips_of
from tests.support import track
from trajanon import noise


def counted(kind, folder, names):
    boxes = shapely.box([10.19, 10.21, 10.23], 50, [10.21, 10.23, 10.25], 50.2)
    zones = gpd.GeoDataFrame({"title": names}, geometry=boxes, crs=4326)
    fixes = pd.concat(track(person, [(0, 0), (200, 0), (1_500, person)]) for person in range(200))
    noise.create_ledger(folder / "ledger", epsilon=1)
    return getattr(noise, kind)(
        fixes, zones=zones, zone_id="title", epsilon=1, max_per_person=2, ledger=folder / "ledger"
    )


@pytest.mark.parametrize(
    ("kind", "section", "name"),
    [
        ("flows", "#links", f"={HOSTILE} → the middle"),
        ("od", "#pairs", f"={HOSTILE} (within)"),
        ("visits", "#places", f"={HOSTILE}"),
    ],
)
def test_the_page_shows_only_what_stands_out(open_page, tmp_path, size, kind, section, name):
    result = counted(
        kind, tmp_path, [f"={HOSTILE}", "the middle", "east" if kind == "od" else "outside"]
    )
    result.table["count"] = result.about["threshold"] - 1
    result.table.loc[0, "count"] = 1_234
    result.write(tmp_path / "counts.csv")
    page = open_page(tmp_path / "counts.html", size=size, bypass_csp=True)
    assert rows_of(page, section) == [[name, "1,234"]]
    assert f"±{result.about['margin']}" in page.inner_text("#lead")
    assert f"1 of {len(result.table)} counts stand out" in page.inner_text("#findings")
    assert kind == "od" or tips_of(page, "arrow" if kind == "flows" else "circle")[0][0] == name
    assert serious_findings(page) == []


@pytest.mark.parametrize("kind", ["flows", "od", "visits"])
def test_a_page_on_which_nothing_stands_out_says_so(open_page, tmp_path, kind):
    result = counted(kind, tmp_path, list("abc"))
    result.table["count"] = 0
    result.write(tmp_path / "counts.csv")
    assert "Nothing is published here" in open_page(tmp_path / "counts.html").inner_text("#panel")
