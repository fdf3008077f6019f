"""Formats that are not read, so that a refusal can name them, and a way to convert them."""

import re

from trajanon.core.errors import InputError
from trajanon.io.sources import Source

_BABEL = "Convert it to GPX, as with GPSBabel."
_QGIS = "Open it in QGIS, and export it as a GeoPackage."
_UNPACK = "Unpack it, and name the files in it."
_EXPORT = "Export its table as CSV or Parquet."
# The name, the first bytes or the endings that show it, and the remedy.
_KINDS = (
    ("an NMEA log", rb"\s*[$!][A-Z]{5},.*\*[0-9A-F]{2}", ".nmea", _BABEL),
    ("a Garmin FIT file", rb"(?s:.{8})\.FIT", ".fit", _BABEL),
    ("an IGC flight log", b"", ".igc", _BABEL),
    ("a 7-Zip or RAR archive", rb"7z\xbc\xaf|Rar!\x1a", "", _UNPACK),
    ("a tar archive", rb"(?s:.{257})ustar", "", _UNPACK),
    ("packed with bzip2, xz or zstd", rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd", "", _UNPACK),
    ("an Arrow or Feather file", rb"ARROW1|FEA1", "", "Save it as Parquet."),
    ("an R data file", rb"RD[XA][23]\n|X\n\0\0\0", ".rds .rdata .rda", "Save it with write.csv."),
    ("a Python pickle, which could run code", rb"\x80[\x02-\x05]", ".pkl .pickle", _EXPORT),
    ("an HDF5, NetCDF or MATLAB file", rb"\x89HDF|CDF[\x01\x02\x05]|MATLAB \d", "", _EXPORT),
    ("an Avro or ORC file", rb"Obj\x01", ".orc", _EXPORT),
    ("an Access or DuckDB database", rb"\0\x01\0\0Standard |(?s:.{8})DUCK\W", "", _EXPORT),
    ("an OpenStreetMap extract", rb"(?s:.{6})OSMHeader", ".osm", "It serves only as `streets`."),
    ("a protocol buffer, such as GTFS Realtime", b"", ".pb .pbf", _EXPORT),
    ("an uncommon GIS file", b"", ".gml .dxf .mif .topojson .gdbtable .dbf", _QGIS),
    ("a binary workbook", b"", ".xlsb .numbers", "Save it as .xlsx."),
    ("a document or a web page", rb"%PDF-|(?i:\s*<(!doctype )?html)", ".docx .odt .doc", _EXPORT),
    ("a picture", rb"\x89PNG|\xff\xd8\xff|II\*\0|MM\0\*", "", "Name a table or a layer."),
)  # fmt: skip


def refuse_unread(source: Source, start: bytes) -> None:
    for name, magic, endings, remedy in _KINDS:
        if (magic and re.match(magic, start)) or source.ending in endings.split():
            raise InputError(f"{source.name} is not read, as it is {name}. {remedy}")
