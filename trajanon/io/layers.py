"""A file beside the input, such as zones, stations or streets."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
import shapely

from trajanon.core.earth import Geometries
from trajanon.core.errors import InputError, known_as
from trajanon.io.detection import names
from trajanon.io.formats import osm, read_sheet
from trajanon.io.formats.frames import read_object
from trajanon.io.options import Reading
from trajanon.io.sheet import Sheet
from trajanon.io.sources import find_sources
from trajanon.io.values import crs as systems

POLYGONS, LINES, ANY_SHAPE = "Polygon", "Line", "."
_NAMES = names.words("name nome nombre nom naam nazwa title label neighborhood neighbourhood")
# A projected edge of this many units bends by only centimetres when converted to degrees.
_LONGEST_EDGE = 1_000


@contextmanager
def layer_of(
    source: Any, parameter: str, layer: str | None, encoding: str | None, feeds: Sequence[str] = (),
    kind: str = POLYGONS, layer_parameter: str = "zone_layer",
) -> Iterator[Sheet]:  # fmt: skip
    """The file's one table. Among the files of a feed, it is one of `feeds`."""
    reading = Reading(layer=layer, wants_shapes=kind, wants_table=bool(feeds))
    if not isinstance(source, str | os.PathLike):
        yield read_object(source, reading)
        return
    with find_sources([source]) as (found, _):
        found = [each for each in found if each.place.name in feeds] or found
        if len(found) > 1:
            raise InputError(f"{parameter} names {len(found):,} files. Name one.")
        if kind != POLYGONS and (extract := osm.read_extract(found[0])):
            yield extract
            return
        if found[0].ending in (".kml", ".gpx", ".xml"):
            raise InputError(
                f"{parameter} is not read from {found[0].name}. Save it as a GeoPackage."
            )
        # The input's encoding says nothing of another file, unless that has no way to tell.
        reading = replace(reading, encoding=encoding if found[0].ending == ".shp" else None)
        with known_as(layer=layer_parameter):
            sheet = read_sheet(found[0], reading)
        yield sheet


def geometry_column(sheet: Sheet) -> str:
    """Empty if there is none."""
    columns = sheet.sample.column_names
    return sheet.known.get("geometry") or next(iter(names.matching(columns, names.GEOMETRY)), "")


def name_column(columns: Sequence[str]) -> str | None:
    return next(iter(names.matching(columns, _NAMES)), None)


def in_degrees(sheet: Sheet, shapes: Geometries, what: str) -> tuple[Geometries, bool]:
    """Also whether they were projected."""
    try:
        crs = sheet.crs and systems.stored_crs(sheet.crs, sheet.name)
    except InputError:
        crs = None
    is_projected = bool(crs and crs.is_projected)
    if crs:
        shapes = shapely.transform(
            shapely.segmentize(shapes, _LONGEST_EDGE) if is_projected else shapes,
            lambda xy: np.column_stack(systems.to_degrees(xy[:, 0], xy[:, 1], crs)),
        )
    if not systems.in_range(*shapely.get_coordinates(shapes).T).all():
        raise InputError(
            f"The {what} in {sheet.name} are not in degrees, and have no CRS that fits them. Save "
            "them with their CRS, as a GeoPackage."
        )
    return shapes, is_projected
