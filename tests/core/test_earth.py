import numpy as np
import pyproj
import pytest
import shapely
from hypothesis import given, strategies as st

from tests.support import GEOD
from trajanon.core.earth import Projection, to_space

lons, lats = st.integers(-180, 180), st.integers(-89, 89)
bearings = st.floats(0, 360)


@given(lons, lats, bearings, st.floats(0, 3_000_000))
def test_the_projection_equals_proj(lon_0, lat_0, bearing, distance):
    lon, lat, _ = GEOD.fwd(lon_0, lat_0, bearing, distance)
    plane = Projection(lon_0, lat_0)
    found = plane.to_metres(np.array([lon]), np.array([lat]))
    assert found[0] == pytest.approx(pyproj.Proj(plane.definition)(lon, lat), abs=1e-3)


@given(lons, lats, bearings, st.floats(1, 20_000))
def test_distances_in_space_are_distances_on_the_ground(lon, lat, bearing, distance):
    other_lon, other_lat, _ = GEOD.fwd(lon, lat, bearing, distance)
    a, b = to_space(np.array([lon, other_lon]), np.array([lat, other_lat]))
    assert np.linalg.norm(a - b) == pytest.approx(distance, rel=1e-5)


def test_the_far_side_of_the_earth_stays_finite():
    assert np.isfinite(Projection(10, 50).to_metres(np.array([-170.0]), np.array([-50.0]))).all()


def test_shapes_are_cut_at_the_antimeridian():
    shapes = np.array([shapely.box(-900, 0, 900, 900), shapely.LineString([(-900, 0), (900, 9)])])
    for shape in Projection(180, -17).shapes_to_degrees(shapes):
        bounds = shapely.bounds(shapely.get_parts(shape))
        assert len(bounds) == 2
        assert (bounds[:, 2] - bounds[:, 0] < 0.01).all()
        assert np.abs(bounds).max() == 180


def test_a_line_along_the_antimeridian_keeps_every_stretch_and_its_direction():
    plane = Projection(-180, 65)
    way = np.array(
        [(500, 0), (0, 100), (0, 900), (-400, 900), (0, 1_200), (-300, 1_500), (300, 1_500)]
    )
    (line,) = plane.shapes_to_degrees(np.array([shapely.LineString(way)]))
    assert (np.ptp(shapely.bounds(line.geoms)[:, ::2], axis=1) < 0.1).all()
    back = shapely.transform(line, lambda points: plane.to_metres(*points.T.copy()))
    assert back.length == pytest.approx(shapely.LineString(way).length)
    assert shapely.get_coordinates(back)[[0, -1]] == pytest.approx(way[[0, -1]], abs=1e-3)


def test_positions_in_space_equal_those_of_proj_all_around_the_earth():
    lon, lat = (a.ravel() for a in np.meshgrid(np.arange(-180, 181, 2.5), np.arange(-90, 91, 2.5)))
    proj = pyproj.Transformer.from_crs("EPSG:4979", "EPSG:4978", always_xy=True)
    expected = np.column_stack(proj.transform(lon, lat, np.zeros_like(lon)))
    assert np.abs(to_space(lon, lat) - expected).max() < 1e-7


def test_a_position_does_not_depend_on_its_place_in_the_batch():
    lon, lat = np.random.default_rng(0).uniform(-80, 80, (2, 100))
    for convert in (to_space, Projection(10, 20).to_metres):
        alone = [convert(lon[at : at + 1], lat[at : at + 1])[0] for at in range(100)]
        assert np.array_equal(convert(lon, lat), alone)
