"""The synthetic city, and the main job run on it."""

from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
from geopandas import GeoDataFrame as GeoDataFrame

from trajanon.core import parameters as p
from trajanon.core.desktop_files import is_desktop_file
from trajanon.core.errors import InputError
from trajanon.output.staging import staged_folder
from trajanon.output.table_files import write_frame
from trajanon.publication.folder import check_output
from trajanon.publication.publishing import publish
from trajanon.publication.result import Result
from trajanon.synthetic.city import (
    SOURCE,
    city_batches,
    city_districts,
    city_river,
    city_streets,
    write_city,
)
from trajanon.verification.report import Verification

DEMO_K = 10
_TITLE = "A week in a synthetic city"
CITY_FILE = "synthetic_city.csv"
_LAYERS = {
    "streets": ("synthetic_streets.gpkg", city_streets),
    "names": ("synthetic_districts.gpkg", city_districts),
    "backdrop": ("synthetic_river.gpkg", city_river),
}
_FILES = (CITY_FILE, *(file for file, _ in _LAYERS.values()))


@p.checked(p.PEOPLE, p.SEED)
def synthetic_city(*, people: int = p.PEOPLE.default, seed: int = p.SEED.default) -> pd.DataFrame:
    """Make a week of GPS fixes in which there is no real person.

    The city has roads, a river, homes, workplaces, commutes, errands, a daily rhythm, GPS noise
    and a few jumps. It lies in the middle of the Atlantic.

    Returns
    -------
    DataFrame
        The fixes, with `user_id`, `timestamp`, `lon`, `lat` and `trip_id`.

    Examples
    --------
    >>> ta.synthetic_city(people=60)["user_id"].nunique()
    60
    """
    return pa.concat_tables(city_batches(people, seed)).to_pandas()


@p.checked()
def synthetic_streets() -> GeoDataFrame:
    """Make the streets on which the people of `synthetic_city` drive. They are always the same.

    Returns
    -------
    GeoDataFrame
        A line from each junction to the next, with `id` and `name`.

    Examples
    --------
    >>> "Ring Road" in set(ta.synthetic_streets()["name"])
    True
    """
    return city_streets()


@p.checked()
def synthetic_districts() -> GeoDataFrame:
    """Make the districts of `synthetic_city`, to give as `names` or `zones`.

    Returns
    -------
    GeoDataFrame
        Eight polygons, with `name`.

    Examples
    --------
    >>> "Old Town" in set(ta.synthetic_districts()["name"])
    True
    """
    return city_districts()


def run_demo(folder: Path, people: int, seed: int, overwrite: bool) -> tuple[Result, Verification]:
    """Write the city's fixes, its map and their publication into one folder."""
    if people < 5 * DEMO_K:
        raise InputError(f"`people` is {people}, but the demo needs at least {5 * DEMO_K}.")
    replace = overwrite or (
        folder.is_dir() and all(is_desktop_file(f, ()) for f in folder.iterdir())
    )
    check_output(folder, replace, _FILES)
    with staged_folder(folder, replace) as staged:
        write_city(staged / CITY_FILE, people, seed)
        layers: dict[str, Any] = {name: staged / file for name, (file, _) in _LAYERS.items()}
        for name, (_, make) in _LAYERS.items():
            write_frame(layers[name], make(), private=False)
        result = publish(
            staged / CITY_FILE, k=DEMO_K, timezone="UTC", title=_TITLE, source=SOURCE,
            street_id="id", **layers,
        )  # fmt: skip
        verification = result._write_into(staged, reports=True)
        check_output(folder, replace, _FILES)
    return result, verification
