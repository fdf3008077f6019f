"""A reader for each kind of file. Each gives a `Sheet`, and decides nothing about its meaning."""

from trajanon.core.errors import InputError
from trajanon.io.formats import arff, delimited, excel, gis, json_features, parquet, xml_tracks
from trajanon.io.options import Reading
from trajanon.io.sheet import EmptyFileError, Sheet
from trajanon.io.sources import Source

_BY_START = {
    b"PAR1": parquet.read,
    b"SQLite format 3\0": gis.read_geopackage,
    b"\0\0\x27\x0a": gis.read_shapefile,
    b"fgb\3fgb": gis.read_flatgeobuf,
    b"PK\3\4": excel.read,
}
_BY_ENDING = {
    ".arff": arff.read,
    ".plt": delimited.read_geolife,
    **dict.fromkeys((".gpx", ".kml", ".xml"), xml_tracks.read),
    **dict.fromkeys(
        (".json", ".geojson", ".geojsonl", ".jsonl", ".ndjson", ".mfjson"), json_features.read
    ),
}
_BINARY = (".parquet", ".geoparquet", ".pq", ".gpkg", ".shp", ".fgb", ".xlsx", ".xlsm")


def read_sheet(source: Source, reading: Reading) -> Sheet:
    """Binary formats are told by their first bytes, so a name cannot lead to another driver."""
    with source.open() as file:
        start = file.read(16)
    if not start:
        raise EmptyFileError(source.name)
    if source.ending == ".ods" or start.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(
            f"{source.name} is a spreadsheet of a kind that is not read, or has a password. "
            "Save it as .xlsx or CSV."
        )
    for magic, read in _BY_START.items():
        if start.startswith(magic):
            return read(source, reading)
    if source.ending in _BINARY:
        raise source.damaged(f"is not a {source.ending} file")
    return _BY_ENDING.get(source.ending, delimited.read)(source, reading)
