"""Reading the stations or the zones that give a trip table's ids their places."""

from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import shapely

from trajanon.areas.zones.reading import read_zones
from trajanon.areas.zones.zone_map import ZoneMap
from trajanon.core.errors import InputError, known_as
from trajanon.core.progress import quietly
from trajanon.io.detection import names
from trajanon.io.layers import layer_of
from trajanon.io.options import Reading
from trajanon.io.stations import MOST_STATIONS, Stations
from trajanon.io.tables.table import table_of
from trajanon.io.values.shapes import parse_shapes
from trajanon.io.values.text import flags, to_given_text

_NOUNS = ("stop", "station", "dock", "kiosk", "location", "zone", "place", "")
_IDS = [*(noun + mark for mark in ("id", "code", "number") for noun in _NOUNS), *_NOUNS[:-1]]
_NAMES = [*(f"{noun}name" for noun in _NOUNS), "nom", "nombre", "label", "title"]
_FEEDS = ("stops.txt", "station_information.json")


def zones_as_stations(zones: ZoneMap) -> Stations:
    lon, lat = zones.seeds.T.copy()
    return Stations(zones.codes, zones.names, lon, lat, are_points=False)


def read_stations(source: Any, id_column: str | None, encoding: str | None) -> Stations:
    with quietly(), layer_of(source, "`stations`", None, encoding, _FEEDS) as sheet:
        columns = sheet.sample.column_names
        name = next(iter(names.matching(columns, _NAMES)), None)
        # If this is the wrong column, the trips' ids will not be found, and that is refused.
        code = next(iter(names.matching(columns, _IDS) or columns), None)
        if id_column is not None:
            code = names.find_named(columns, id_column, "`station_id`", sheet.name)
        if code is None or not len(sheet.sample):
            raise InputError(f"{sheet.name} holds no stations. Check that it is the right file.")
        shapes = sheet.known.get("geometry") or next(
            iter(names.matching(columns, names.GEOMETRY)), None
        )
        if shapes and (shapely.get_dimensions(parse_shapes(sheet.sample[shapes])) == 2).any():
            with known_as(zones="stations", zone_id="station_id"):
                return zones_as_stations(read_zones(source, code, name, None, encoding=encoding))
        table = table_of([sheet], Reading(wants_table=True))
        try:
            lon, lat, *_ = table.points
        except InputError as error:
            raise InputError(
                f"The points of `stations` cannot be read. {str(error).partition('. ')[0]}. Give a "
                "layer with its CRS, or degrees in the columns lon and lat."
            ) from None
    codes, titles = (
        to_given_text(table.given(each)).combine_chunks() for each in (code, name or code)
    )
    rows = np.flatnonzero(np.isfinite(lon) & flags(pc.not_equal(codes, "")))
    places = pa.table({"code": codes, "lon": lon, "lat": lat}).take(rows).to_pandas()
    if places.drop_duplicates()["code"].duplicated().any() or not 0 < len(rows) <= MOST_STATIONS:
        raise InputError(
            f"{sheet.name} must have from 1 to {MOST_STATIONS:,} stations, and one place "
            f'for each "{code}". Mend it, or name another `station_id`.'
        )
    return Stations(codes.take(rows), pc.coalesce(titles, codes).take(rows), lon[rows], lat[rows])


def with_stations_read(reading: Reading) -> Reading:
    if reading.stations is None:
        return reading
    return replace(
        reading, stations=read_stations(reading.stations, reading.station_id, reading.encoding)
    )
