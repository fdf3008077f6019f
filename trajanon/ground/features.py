"""Public features of the ground: a table of `kind`, `name` and `shape`, in degrees."""

from typing import Any

import numpy as np
import pandas as pd

DISTRICT, LANDMARK, TOWN = "district", "landmark", "town"
"""A polygon and a point of the user's names, and a place of the gazetteer."""
MAIN_STREET, STREET = STREETS = "main street", "street"
WATER, OTHER = "water", "other"

_MAIN = ("motorway", "trunk", "primary", "secondary")
_PATHS = ("footway", "path", "steps", "cycleway", "service", "track", "corridor", "elevator")


def features(kind: Any = (), name: Any = (), shape: Any = ()) -> pd.DataFrame:
    shapes = np.asarray(shape, object)
    kinds, names = (np.broadcast_to(np.asarray(each, object), len(shapes)) for each in (kind, name))
    return pd.DataFrame({"kind": kinds, "name": names, "shape": shapes}, dtype=object)


def joined(*parts: pd.DataFrame) -> pd.DataFrame:
    return pd.concat([features(), *parts], ignore_index=True)


def streets(highway: Any, name: Any, shape: Any) -> pd.DataFrame:
    """`highway` is OpenStreetMap's class. Paths without a name would only clutter the map."""
    classes = pd.Series(np.asarray(highway, object))
    found = features(np.where(classes.isin(_MAIN), MAIN_STREET, STREET), name, shape)
    return found[~classes.isin(_PATHS) | (found["name"] != "")]
