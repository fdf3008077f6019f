import geopandas as gpd
import pandas as pd
import shapely

from tests.support import track
from trajanon import noise


def test_the_page_shows_only_what_stands_out(open_page, tmp_path):
    boxes = shapely.box([10.19, 10.21, 10.23], 50, [10.21, 10.23, 10.25], 50.2)
    zones = gpd.GeoDataFrame({"name": ["<b>$west$", "middle", "east"]}, geometry=boxes, crs=4326)
    fixes = pd.concat(track(person, [(0, 0), (200, 0), (1_500, person)]) for person in range(200))
    noise.create_ledger(tmp_path / "ledger", epsilon=1)
    result = noise.flows(
        fixes,
        zones=zones,
        zone_name="name",
        epsilon=1,
        max_per_person=2,
        ledger=tmp_path / "ledger",
    )
    result.table.loc[1:, "count"] = result.about["threshold"] - 1
    result.write(tmp_path / "flows.csv")
    page = open_page(tmp_path / "flows.html")
    assert page.locator("td").all_inner_texts() == [
        "<b>$west$ → middle",
        str(result.table["count"][0]),
    ]
    assert f"±{result.about['margin']}" in page.inner_text("#reading")
    assert page.evaluate("document.querySelector('img').naturalWidth") > 1_000
