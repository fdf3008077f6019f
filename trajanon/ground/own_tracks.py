"""Refusing a map that is made of the travellers' own positions, whatever its columns are called."""

import numpy as np
import pandas as pd
import shapely

from trajanon.core.errors import InputError
from trajanon.core.kernels import Floats, Ints
from trajanon.ground import features as kinds
from trajanon.ground.reading import Sources
from trajanon.trips.table import Trips
from trajanon.trips.tracks import Tracks

_SAMPLE = 2_000
_PER_DEGREE = 10**6
_MOST_PRIVATE = 0.25
"""Of a layer's vertices. Stations and venues are visited too, but by many."""


def require_public(sources: Sources, trips: Trips) -> None:
    is_name = sources.features["kind"].isin([kinds.DISTRICT, kinds.LANDMARK])
    for parameter, own in (("names", is_name), ("backdrop", ~is_name)):
        vertices = shapely.get_coordinates(sources.features["shape"][own].to_numpy())
        if not len(vertices):
            continue
        spots = np.unique(_spots(*vertices[:: len(vertices) // _SAMPLE + 1].T))
        found = trips.partitions.map(_people_at, spots)
        people = np.sum(found.gather("Checking the maps"), axis=0)
        if (people == 1).mean() > _MOST_PRIVATE:
            raise InputError(
                f"Many positions in `{parameter}` are those of single travellers, so it may hold "
                "trips or homes, and it would be published. Give a public map."
            )


def _spots(lon: Floats, lat: Floats) -> Ints:
    x, y = (np.rint(axis * _PER_DEGREE).astype(np.int64) for axis in (lon, lat))
    return (x << 32) + y


def _people_at(tracks: Tracks, spots: Ints) -> Ints:
    spot = pd.Index(spots).get_indexer(_spots(tracks.lon, tracks.lat))
    fixes = np.flatnonzero(spot >= 0)
    person = tracks.index.person.codes[np.searchsorted(tracks.offsets, fixes, "right") - 1]
    visits = np.unique(np.column_stack([spot[fixes], person]), axis=0)
    return np.bincount(visits[:, 0], minlength=len(spots))
