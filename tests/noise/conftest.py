import geopandas as gpd
import pytest
import shapely

from tests.support import to_degrees
from trajanon import noise


@pytest.fixture
def ledger(tmp_path):
    noise.create_ledger(tmp_path / "ledger.json", epsilon=1e9)
    return tmp_path / "ledger.json"


@pytest.fixture(scope="session")
def zones():
    """Four in a row from west to east, each a kilometre wide."""
    (edges, _), (_, (south, north)) = (
        to_degrees(range(0, 5_000, 1_000), [0] * 5),
        to_degrees([0, 0], [-900, 900]),
    )
    boxes = shapely.box(edges[:-1], south, edges[1:], north)
    return gpd.GeoDataFrame({"code": list("ABCD")}, geometry=boxes, crs=4326)
