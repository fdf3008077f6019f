"""GeoPackage, Shapefile and FlatGeobuf, through GDAL.

GDAL is given only local files whose first bytes match these formats, because other formats that it
knows can refer to more files or to a server.
"""

import shutil
import sqlite3
import struct
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path, PurePosixPath

import pyarrow as pa

from trajanon.core.errors import InputError
from trajanon.core.machine import scratch_folder
from trajanon.io.options import Reading
from trajanon.io.sheet import Sheet, choose_layer, distinct_names, note_on_layers
from trajanon.io.sources import Source

_SHAPEFILE_PARTS = (".shx", ".dbf", ".prj", ".cpg")
# The order matters: the first query checks that gpkg_contents is safe for the second to read.
_COMPUTED = (
    "SELECT 1 FROM sqlite_master WHERE type = 'view' AND (name LIKE 'gpkg%' OR name LIKE 'rtree%') "
    "OR type = 'table' AND NOT rootpage AND sql NOT LIKE 'CREATE VIRTUAL TABLE % USING rtree(%'",
    "SELECT 1 FROM sqlite_master JOIN gpkg_contents ON name LIKE table_name WHERE type = 'view'",
)


def read_geopackage(source: Source, reading: Reading) -> Sheet:
    with _on_disk(source, ".gpkg") as path:
        try:
            with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as database:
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
        return _read_layer(source, path, "Shapefile", replace(reading, layer=None))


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
        with source.open() as original, copy.open("wb") as file:
            shutil.copyfileobj(original, file)
            for part in _SHAPEFILE_PARTS if ending == ".shp" else ():
                _copy_beside(source, copy.with_suffix(part))
        yield copy


def _copy_beside(source: Source, copy: Path) -> None:
    for ending in (copy.suffix, copy.suffix.upper()):
        if source.archive is not None:
            archive, member = source.archive
            name = member.removesuffix(PurePosixPath(member).suffix) + ending
            if name in archive.NameToInfo:
                with archive.open(name) as original, copy.open("wb") as file:
                    shutil.copyfileobj(original, file)
        elif source.path is not None and source.path.with_suffix(ending).is_file():
            shutil.copyfile(source.path.with_suffix(ending), copy)


def _read_layer(source: Source, path: Path, kind: str, reading: Reading) -> Sheet:
    import pyogrio

    wanted, areas = reading.layer, reading.wants_areas
    try:
        with warnings.catch_warnings():
            # GDAL's warnings may quote a value from the data.
            warnings.simplefilter("ignore")
            layers = dict(pyogrio.list_layers(path).tolist())
            likely = [
                name for name, shape in layers.items() if shape and ("Polygon" in shape) == areas
            ]
            layer = choose_layer(list(layers), likely, wanted, source.name)
            expected = pyogrio.read_info(path, layer)["features"]
            about, table = pyogrio.read_arrow(path, layer, datetime_as_string=True)
            table.validate(full=True)
    except (RuntimeError, OSError, UnicodeError, pa.ArrowInvalid):
        raise source.damaged("is cut off or damaged") from None
    # A Shapefile's feature count includes its deleted features.
    if len(table) < expected and kind != "Shapefile":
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
