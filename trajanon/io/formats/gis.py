"""GeoPackage, Shapefile and FlatGeobuf, through GDAL.

GDAL is given only local files whose first bytes match these formats, because other formats that it
knows can refer to more files or to a server.
"""

import re
import shutil
import sqlite3
import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from trajanon.core.errors import InputError
from trajanon.core.machine import scratch_folder
from trajanon.core.sqlite_files import read_only
from trajanon.io.formats.text import find_encoding
from trajanon.io.options import Reading
from trajanon.io.sheet import Sheet, choose_layer, distinct_names, note_on_layers
from trajanon.io.sources import Source

_DRIVERS = {"GeoPackage": "GPKG", "Shapefile": "ESRI Shapefile", "FlatGeobuf": "FlatGeobuf"}
_SHAPEFILE_PARTS = (".shx", ".dbf", ".prj", ".cpg")
_IS_A_GEOPACKAGE = "SELECT 1 FROM sqlite_master WHERE name LIKE 'gpkg_contents'"
# The order matters: the first query checks that gpkg_contents is safe for the second to read.
_COMPUTED = (
    "SELECT 1 FROM sqlite_master WHERE type = 'view' AND (name LIKE 'gpkg%' OR name LIKE 'rtree%') "
    "OR type = 'table' AND NOT rootpage AND sql NOT LIKE 'CREATE VIRTUAL TABLE % USING rtree(%'",
    "SELECT 1 FROM sqlite_master JOIN gpkg_contents ON name LIKE table_name WHERE type = 'view'",
)


def read_geopackage(source: Source, reading: Reading) -> Sheet:
    with _on_disk(source, ".gpkg") as path:
        try:
            with read_only(path) as database:
                if not database.execute(_IS_A_GEOPACKAGE).fetchone():
                    raise InputError(
                        f"{source.name} is an SQLite database, but no GeoPackage. Export its table "
                        "as CSV, or in QGIS as a GeoPackage."
                    )
                is_computed = any(database.execute(query).fetchone() for query in _COMPUTED)
        except (sqlite3.Error, UnicodeError):
            raise source.damaged("is cut off or damaged") from None
        if is_computed:
            raise InputError(
                f"{source.name} has a view or a virtual table as a layer, which can read other "
                "files or run without end. Export the layer to a new GeoPackage."
            )
        return _read_layer(source, path, "GeoPackage", reading)


def read_shapefile(source: Source, reading: Reading) -> Sheet:
    with _on_disk(source, ".shp") as path:
        for ending in (".shp", ".shx", ".dbf"):
            named = (path.with_suffix(ending), path.with_suffix(ending.upper()))
            if (part := next(filter(Path.is_file, named), None)) is None:
                raise InputError(f"{source.name} lacks its {ending} file. Put that beside it.")
            # GDAL would read a cut-off file as features that have no geometry.
            if part.stat().st_size < _stated_size(part):
                raise source.damaged(f"has a {ending} file that is cut off")
        is_told = reading.encoding and not (reading.wants_shapes and _beside(source, ".cpg"))
        encoding = find_encoding(source, reading.encoding) if is_told else None
        return _read_layer(source, path, "Shapefile", replace(reading, layer=None), encoding)


def _stated_size(part: Path) -> int:
    with part.open("rb") as file:
        start = file.read(32).ljust(32, b"\xff")
    if part.suffix.lower() != ".dbf":
        return 2 * int.from_bytes(start[24:28], "big")
    rows, header, row = struct.unpack("<IHH", start[4:12])
    return int(header + rows * row)


def read_flatgeobuf(source: Source, reading: Reading) -> Sheet:
    with _on_disk(source, ".fgb") as path:
        return _read_layer(source, path, "FlatGeobuf", replace(reading, layer=None))


@contextmanager
def _on_disk(source: Source, ending: str) -> Iterator[Path]:
    """A path for GDAL: the file itself, or a private copy if GDAL could misread its name.

    A source that is not a plain file on disk is copied too.
    """
    if (
        source.path is not None
        and source.ending == ending
        and not set("!;?#") & set(str(source.path))
    ):
        yield source.path
        return
    with scratch_folder(None) as folder:
        copy = folder / f"layer{ending}"
        parts = {part: _beside(source, part) for part in _SHAPEFILE_PARTS if ending == ".shp"}
        for part, found in {ending: source, **parts}.items():
            if found is not None:
                with found.open() as original, copy.with_suffix(part).open("wb") as file:
                    shutil.copyfileobj(original, file)
        yield copy


def _beside(source: Source, ending: str) -> Source | None:
    stem = source.place.stem
    return source.beside(stem + ending) or source.beside(stem + ending.upper())


def _read_layer(
    source: Source, path: Path, kind: str, reading: Reading, encoding: str | None = None
) -> Sheet:
    import pyogrio

    wanted, shapes = reading.layer, reading.wants_shapes
    name = f"GPKG:{path}" if kind == "GeoPackage" and ":" not in str(path) else path
    try:
        with warnings.catch_warnings():
            # GDAL's warnings may quote a value from the data.
            warnings.simplefilter("ignore")
            layers = dict(pyogrio.list_layers(name).tolist())
            likely = [
                each
                for each, shape in layers.items()
                if shape and (re.search(shapes, shape) if shapes else "Polygon" not in shape)
            ]
            layer = choose_layer(list(layers), likely, wanted, source.name)
            stated = pyogrio.read_info(name, layer, encoding)
            if stated["driver"] != _DRIVERS[kind]:
                raise source.damaged(f"is no {kind}")
            about, table = pyogrio.read_arrow(name, layer, encoding, datetime_as_string=True)
            table.validate(full=True)
    except (RuntimeError, OSError, UnicodeError, pa.ArrowInvalid) as error:
        if kind == "Shapefile" and (isinstance(error, UnicodeError) or "UTF8" in str(error)):
            raise InputError(
                f"The text of {source.name} is not {encoding or 'utf-8'}. Name its code page with "
                "`encoding`, such as cp1252 or cp1250."
            ) from None
        raise source.damaged("is cut off or damaged") from None
    # A Shapefile's feature count includes its deleted features.
    if len(table) < stated["features"] and kind != "Shapefile":
        raise source.damaged("is cut off")

    columns = table.column_names
    if about["geometry_type"]:
        columns[columns.index(about["geometry_name"] or "wkb_geometry")] = "geometry"
    columns = distinct_names(columns, source.name)
    table = table.rename_columns(columns)
    has_crs = about["crs"] and "undefined" not in about["crs"][:60].lower()
    return Sheet(
        source.name, source.place, kind, table,
        crs=about["crs"] if has_crs else None,
        known={"geometry": columns[-1]} if about["geometry_type"] else {},
        # FlatGeobuf's spatial index sorts the features by location.
        keeps_order=kind != "FlatGeobuf",
        locate=lambda row: f"feature {row + 1:,}",
        dialect={"layer": layer} if kind == "GeoPackage" else {},
        notes=note_on_layers(list(layers), layer, wanted),
    )  # fmt: skip
