import sys
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import geopandas as gpd
import pytest

from tests.qgis_plugin.real_qgis import Profile, Session, build_zip, micromamba_archive


@pytest.fixture(scope="session")
def archive(tmp_path_factory):
    return build_zip(tmp_path_factory.mktemp("zip"))


@pytest.fixture(scope="session")
def mirror(tmp_path_factory):
    """The address of micromamba's archive, on a server of our own."""
    packed = micromamba_archive(tmp_path_factory.mktemp("mirror"))
    serve = partial(SimpleHTTPRequestHandler, directory=packed.parent)
    with HTTPServer(("127.0.0.1", 0), serve) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/{packed.name}"
        server.shutdown()


@pytest.fixture(scope="session")
def profile(archive, tmp_path_factory):
    return Profile(tmp_path_factory.mktemp("profil é"), archive, TRAJANON_PYTHON=sys.executable)


@pytest.fixture(scope="session")
def session(profile):
    session = Session(profile)
    yield session
    session.close()


@pytest.fixture
def qgis(session):
    session.clear()
    return session


@pytest.fixture(scope="session")
def city_layer(city, tmp_path_factory):
    path = tmp_path_factory.mktemp("données de la ville") / "città.gpkg"
    points = gpd.points_from_xy(city["lon"], city["lat"], crs=4326)
    gpd.GeoDataFrame(city.drop(columns=["lon", "lat"]), geometry=points).to_file(path)
    return path
