"""A reader for each file format. Each returns a `Sheet`, and does not interpret its columns."""

import re
from dataclasses import replace

from trajanon.io.detection.independence import refusal_to_guess
from trajanon.io.formats import (
    arff,
    delimited,
    gis,
    json_files,
    parquet,
    plt,
    spreadsheets,
    statistics,
    xml_tracks,
)
from trajanon.io.formats.text import WINDOWS
from trajanon.io.formats.unread import refuse_unread
from trajanon.io.options import Reading
from trajanon.io.sheet import EmptyFileError, Sheet
from trajanon.io.sources import Source

_BY_START = {
    rb"PAR1": parquet.read,
    rb"SQLite format 3\0": gis.read_geopackage,
    rb"\0\0\x27\x0a": gis.read_shapefile,
    # GDAL's drivers for text look no further than the first zero byte.
    rb"fgb\x03fgb(?s:.{4})\0": gis.read_flatgeobuf,
    rb"PK\x03\x04|\xd0\xcf\x11\xe0": spreadsheets.read,
}
_BY_ENDING = {
    ".arff": arff.read,
    ".plt": plt.read,
    **dict.fromkeys(statistics.ENDINGS, statistics.read),
    **dict.fromkeys((".gpx", ".kml", ".tcx", ".xml"), xml_tracks.read),
    **dict.fromkeys(
        (".json", ".geojson", ".geojsonl", ".jsonl", ".ndjson", ".mfjson", ".rec"), json_files.read
    ),
}
_BINARY = (".parquet", ".geoparquet", ".pq", ".gpkg", ".shp", ".fgb", ".xlsx", ".xlsm", ".ods")
_JSON = rb'(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*"[^"]*"\s*:'
_XML = rb"(\xef\xbb\xbf)?\s*<\?xml"


def read_sheet(source: Source, reading: Reading) -> Sheet:
    """Read a file with the reader for its format.

    Binary formats are recognized by their first bytes, so a file's name cannot select another
    driver.
    """
    with source.open() as file:
        start = file.read(512)
    if not start:
        raise EmptyFileError(source.name)
    refuse_unread(source, start)
    for magic, read in _BY_START.items():
        if re.match(magic, start):
            return read(source, reading)
    if source.ending in _BINARY:
        raise source.damaged(f"is not a {source.ending} file")
    usual = (
        json_files.read
        if re.match(_JSON, start)
        else xml_tracks.read
        if re.match(_XML, start)
        else delimited.read
    )
    sheet = _BY_ENDING.get(source.ending, usual)(source, reading)
    if reading.encoding is not None or sheet.dialect.get("encoding") != WINDOWS:
        return sheet
    if reading.independent:
        raise refusal_to_guess(f"The encoding of {source.name}", "State it with `encoding`.")
    note = f"Text that is not utf-8 was read as {WINDOWS}. If letters look wrong, give `encoding`."
    return replace(sheet, notes=[*sheet.notes, note])
