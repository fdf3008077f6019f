import pytest
from hypothesis import HealthCheck, settings

import trajanon as ta

# Seeded, and with no deadline, since a kernel's first call compiles it.
settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=150,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def city():
    """Fixes of a small synthetic city. Tests must not change them."""
    return ta.synthetic_city(people=150, seed=1)


@pytest.fixture(scope="session")
def city_file(city, tmp_path_factory):
    path = tmp_path_factory.mktemp("city") / "city.csv"
    city.to_csv(path, index=False)
    return path


@pytest.fixture(scope="session")
def city_trips(city_file):
    return ta.read_trips(city_file)


@pytest.fixture(scope="session")
def city_result(city_trips):
    return ta.anonymize(city_trips, k=5, max_radius=500)


@pytest.fixture(scope="session")
def city_release(city_result, tmp_path_factory):
    folder = tmp_path_factory.mktemp("release") / "out"
    city_result.write(folder)
    return folder
