import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely

from trajanon import InputError, tabular


@pytest.fixture(scope="module")
def homes():
    random = np.random.default_rng(0)
    xy = random.normal([560_000, 5_550_000], 1_500, (800, 2))
    columns = {"home": np.arange(800), "sex": random.choice(["F", "M"], 800)}
    return gpd.GeoDataFrame(columns, geometry=shapely.points(xy), crs=25832)


@pytest.fixture(scope="module")
def districts():
    corners = [(x, y) for x in range(552, 568, 4) for y in range(5542, 5558, 4)]
    boxes = [shapely.box(x * 1e3, y * 1e3, x * 1e3 + 4e3, y * 1e3 + 4e3) for x, y in corners]
    columns = {"code": [f"d{n}" for n in range(16)], "half": np.repeat(["west", "east"], 8)}
    return gpd.GeoDataFrame(columns, geometry=boxes, crs=25832)


def assert_areas_hold_their_points(table, homes):
    placed = table[table.geometry.notna()].to_crs(homes.crs)
    assert len(placed) > 0.9 * len(homes)
    assert placed.distance(homes.geometry[placed["home"]], align=False).max() < 0.1


@pytest.mark.parametrize("method", ["optimal", "local"])
def test_points_become_nested_squares(homes, method):
    options = {"k": 5, "quasi": "geometry,sex", "keep": "home", "max_suppressed": 0.05}
    table = tabular.anonymize(homes, method=method, **options).table
    assert_areas_hold_their_points(table, homes)
    assert table.groupby([table.geometry.to_wkt(), "sex"]).size().min() >= 5
    squares = table[table.geometry.notna()].to_crs(25832)
    sides = squares["area"].str.split().str[0].astype(int)
    assert np.sqrt(squares.area).to_numpy() == pytest.approx(sides, rel=0.01)
    assert sides.median() <= 2_000
    assert (sides.nunique() > 1) == (method == "local")


def test_points_become_zones_and_unions_of_them(homes, districts):
    nesting = {"geometry": districts[["code", "half"]]}
    table = tabular.anonymize(
        homes, k=20, quasi="geometry", keep="home", zones=districts, zone_id="code",
        hierarchies=nesting, method="local",
    ).table  # fmt: skip
    assert_areas_hold_their_points(table, homes)
    sizes = table.to_crs(25832).area.groupby(table["area"]).first() / 16e6
    assert {"d6", "west"} <= set(sizes.index)
    assert sizes["d6"] == pytest.approx(1, rel=1e-3)
    assert sizes["west"] == pytest.approx(8, rel=1e-3)


def test_two_columns_can_be_the_point_and_may_be_missing(homes):
    degrees = homes.to_crs(4326).geometry
    table = pd.DataFrame({"lon": degrees.x, "lat": degrees.y, "sex": homes["sex"]})
    table.loc[:39, "lon"] = None
    published = tabular.anonymize(
        table, k=5, quasi="geometry,sex", method="local", max_suppressed=0
    ).table
    assert list(published) == ["sex", "area", "geometry"]
    assert len(published) == len(table)
    assert published["area"].isna().sum() == 40


@pytest.mark.parametrize("ending", [".csv", ".gpkg", ".geojson", ".parquet"])
def test_a_written_layer_passes_the_check_and_hides_its_people(homes, tmp_path, ending):
    path = tmp_path / f"out{ending}"
    tabular.anonymize(homes, k=5, quasi="geometry,sex", max_suppressed=0.05).write(path)
    for area in ("geometry", "area"):
        assert tabular.check(path, k=5, quasi=[area, "sex"]).passed
    found = tabular.link(path, homes, quasi="geometry,sex")
    assert (found["matches"] > 0).mean() >= 0.95
    assert found["probability"].max() <= 1 / 5


@pytest.mark.parametrize("column", ["geometry", "latitude", "spot", "c1"])
def test_a_position_is_never_kept_as_it_is(homes, column):
    table = homes.assign(latitude=50.1, spot=homes.geometry.to_wkt(), c1=homes.geometry.x.round())
    quasi = "sex" if column == "geometry" else "geometry"
    with pytest.raises(InputError, match="holds positions"):
        tabular.anonymize(table, k=5, quasi=quasi, keep=column)


def test_a_geometry_without_a_role_is_left_out(homes):
    assert list(tabular.anonymize(homes, k=5, quasi="sex").table) == ["sex"]


@pytest.mark.parametrize("quasi", ["sex", "geometry"])
def test_a_coordinate_in_another_system_is_noticed(homes, quasi):
    table = homes.assign(a=homes.to_crs(3035).geometry.y.where(homes.index % 3 == 0)).to_crs(4326)
    with pytest.raises(InputError, match='"a" holds positions'):
        tabular.anonymize(table, k=5, quasi=quasi, sensitive="a")
