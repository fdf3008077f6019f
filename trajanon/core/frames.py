"""Building the DataFrames and MovingPandas collections that are returned to users."""

import warnings
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import shapely

from trajanon.core.earth import WGS84, Geometries
from trajanon.core.errors import InputError
from trajanon.core.kernels import Floats, Ints
from trajanon.core.ragged import owners_of
from trajanon.core.times import NO_TIME

if TYPE_CHECKING:
    from geopandas import GeoDataFrame as GeoDataFrame
else:
    # For annotations. Importing GeoPandas is slow, and many runs never need it.
    GeoDataFrame = Any


def geodataframe(columns: Mapping[str, Any], geometry: Geometries | None) -> Any:
    """A GeoDataFrame in longitude and latitude, or a DataFrame where there is no geometry."""
    if geometry is None:
        return pd.DataFrame(columns)
    import geopandas as gpd

    return gpd.GeoDataFrame(columns, geometry=geometry, crs=WGS84)


def trajectory_collection(
    ids: pd.DataFrame, offsets: Ints, lon: Floats, lat: Floats, instant: Ints, **columns: Any
) -> Any:
    """A MovingPandas TrajectoryCollection of the trips.

    `ids` has one row per trip. The coordinates, times and `columns` have one entry per point.
    """
    if (instant == NO_TIME).any():
        raise InputError(
            "MovingPandas needs a time for every point, and some trips have none. "
            "Use to_geodataframe, or read the trips with a `time_column` or `fix_interval`."
        )
    trip = owners_of(offsets)
    # MovingPandas drops points with repeated times, so move each repeat a microsecond later.
    place = np.arange(len(trip)) - offsets[trip]
    rising = pd.Series(instant - place).groupby(trip).cummax().to_numpy() + place
    table = ids.iloc[trip].reset_index(drop=True)
    table = table.assign(trajectory=trip, time=rising.view("datetime64[us]"), **columns)
    with warnings.catch_warnings():
        # On import it warns of optional packages that are not needed here.
        warnings.simplefilter("ignore")
        try:
            import movingpandas
        except ImportError:
            raise InputError("This needs MovingPandas: pip install movingpandas") from None
        points = geodataframe(table, shapely.points(lon, lat))
        return movingpandas.TrajectoryCollection(points, "trajectory", "user_id", t="time")
