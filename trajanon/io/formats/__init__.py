"""A reader for each file format. Each returns a `Sheet`, and does not interpret its columns."""

from dataclasses import replace

from trajanon.core.errors import InputError
from trajanon.io.detection.independence import refusal_to_guess
from trajanon.io.formats import arff, delimited, excel, gis, json_features, parquet, xml_tracks
from trajanon.io.formats.text import WINDOWS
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
    """Read a file with the reader for its format.

    Binary formats are recognized by their first bytes, so a file's name cannot select another
    driver.
    """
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
    sheet = _BY_ENDING.get(source.ending, delimited.read)(source, reading)
    if reading.encoding is not None or sheet.dialect.get("encoding") != WINDOWS:
        return sheet
    if reading.independent:
        raise refusal_to_guess(f"The encoding of {source.name}", "State it with `encoding`.")
    note = f"Text that is not utf-8 was read as {WINDOWS}. If letters look wrong, give `encoding`."
    return replace(sheet, notes=[*sheet.notes, note])
