"""change.gpkg: the rows of a comparison on the map, with their names."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import shapely

from trajanon.core.frames import geodataframe
from trajanon.products.places import Places as PlacesTable
from trajanon.products.profiles import Profiles
from trajanon.products.streets import Streets
from trajanon.publication.geopackage import Layers, backdrop_layers
from trajanon.reports.places import Places


def change_layers(
    tables: Mapping[str, pd.DataFrame], places: Places, streets: pd.DataFrame | None
) -> Layers:
    """A layer for each table that has places. A row with an end outside has no shape."""
    if places.points is None or places.shapes is None:
        return {}
    names, layers = np.array(places.names, object), {}
    for name, rows in tables.items():
        if name == Streets.name and streets is not None:
            own = streets.loc[rows["from"]]
            titles, shapes = own["name"].to_numpy(), np.asarray(own["geometry"])
        elif name != Profiles.name:
            is_point = name == PlacesTable.name
            first = places.find(rows["from"])
            last = (
                first if is_point else places.find(rows["to"].mask(rows["to"] == "", rows["from"]))
            )
            ends, shapes = places.points[np.column_stack([first, last])], np.full(len(rows), None)
            is_placed = np.isfinite(ends).all(axis=(1, 2))
            ends = ends[is_placed]
            # The short way round, also across the antimeridian.
            ends[:, 1, 0] = ends[:, 0, 0] + (np.diff(ends[..., 0])[:, 0] + 180) % 360 - 180
            shapes[is_placed] = (
                shapely.points(ends[:, 0]) if is_point else shapely.linestrings(ends)
            )
            titles = names[first] if is_point else names[first] + " → " + names[last]
        else:
            continue
        frame = geodataframe(rows.reset_index(drop=True).assign(name=titles), shapes)
        layers[name] = frame, "Point" if name == PlacesTable.name else "LineString"
    cells = slice(places.cells)
    layers["cells"] = geodataframe({"name": names[cells]}, places.shapes[cells]), "Polygon"
    return layers | backdrop_layers(places.backdrop)
