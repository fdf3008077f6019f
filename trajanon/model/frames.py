"""The tables that users get to look at."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from trajanon.model.earth import WGS84, Geometries


def geodataframe(columns: Mapping[str, Any], geometry: Geometries | None) -> Any:
    """A GeoDataFrame in longitude and latitude, or a DataFrame where there is no geometry."""
    if geometry is None:
        return pd.DataFrame(columns)
    import geopandas as gpd

    return gpd.GeoDataFrame(columns, geometry=geometry, crs=WGS84)
