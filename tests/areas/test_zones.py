import geopandas as gpd
import numpy as np
import pytest
import shapely

import trajanon as ta
from trajanon.areas.zones.reading import read_zones

BOXES = shapely.box([10.2, 10.1, 10.1], [50.0, 50.0, 50.1], [10.3, 10.2, 10.3], [50.1, 50.1, 50.2])
ZONES = gpd.GeoDataFrame({"nr": ["007", "7", "NA"], "title": list("abc")}, geometry=BOXES, crs=4326)
WRITERS = {
    "a.gpkg": lambda path: ZONES.to_crs(25832).to_file(path),
    "a.shp": ZONES.to_file,
    "a.fgb": ZONES.to_file,
    "a.geojson": ZONES.to_file,
    "a.parquet": ZONES.to_parquet,
    "a.csv": lambda path: ZONES.to_wkt().to_csv(path, index=False),
}


@pytest.mark.parametrize("name", WRITERS)
def test_zones_in_any_format_are_numbered_by_position(name, tmp_path):
    WRITERS[name](tmp_path / name)
    zones = read_zones(tmp_path / name, "NR", "title", None)
    found = dict(zip(zones.codes.to_pylist(), zones.shapes, strict=True))
    assert (shapely.hausdorff_distance([found[code] for code in ZONES.nr], BOXES) < 2e-4).all()
    assert zones.names.to_pylist()[-1] == "c"
    assert (np.diff(zones.seeds[:, 1]) >= 0).all()


def with_third(shape):
    return ZONES.set_geometry([*BOXES[:2], shape])


@pytest.mark.parametrize(
    ("zones", "message"),
    [
        (with_third(shapely.box(10.15, 50, 10.25, 50.2)), "2 pairs .* such as row 1 and row 3"),
        (with_third(shapely.Polygon([(0, 0), (1, 1), (2, 2)])), "no area.*row 3"),
        (with_third(shapely.Point(1, 1)), "no polygons; the first is row 3"),
        (with_third(None), "no polygons"),
        (ZONES.assign(nr="1"), 'repeated "nr"'),
        (ZONES.drop(columns="nr"), "no such column"),
        (ZONES.to_crs(25832).set_crs(None, allow_override=True), "not in degrees"),
        (ZONES[:0], "holds no polygons"),
    ],
)
def test_zones_that_cannot_serve_are_refused(zones, message):
    with pytest.raises(ta.InputError, match=message):
        read_zones(zones, "nr", None, None)


def test_a_sliver_is_no_overlap():
    assert (
        len(read_zones(with_third(shapely.box(10.1, 50.09999, 10.3, 50.2)), None, None, None)) == 3
    )


def test_a_file_with_two_layers_of_polygons_needs_a_choice(tmp_path):
    for layer in ("wards", "districts"):
        ZONES[: len(layer) // 3].to_file(tmp_path / "a.gpkg", layer=layer)
    with pytest.raises(ta.InputError, match='`zone_layer="wards"`'):
        read_zones(tmp_path / "a.gpkg", None, None, None)
    assert len(read_zones(tmp_path / "a.gpkg", None, None, "wards")) == 1
