"""JSON files: parsing them, and telling GeoJSON from the exports of apps and from other records."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from trajanon.core.errors import InputError
from trajanon.io.formats import app_exports, json_features, json_records
from trajanon.io.formats.text import read_document
from trajanon.io.options import Reading
from trajanon.io.sheet import Sheet
from trajanon.io.sources import Source

_BETWEEN_DOCUMENTS = re.compile(r"[\s\x1e]*")


def read(source: Source, reading: Reading) -> Sheet:
    text, encoding = read_document(source, reading.encoding)
    if source.ending == ".rec":
        # OwnTracks' recorder puts a time and a topic before each document.
        text = re.sub(r"(?m)^[^{\n]*", "", text)
    try:
        documents = list(_documents(source, text))
        sheet = (
            json_features.read(documents, source, reading)
            or app_exports.read(documents, source, reading)
            or json_records.read(documents, source, reading)
        )
    except RecursionError:
        raise source.damaged("is nested too deeply") from None
    except InputError:
        raise
    except (AttributeError, LookupError, TypeError, ValueError, OverflowError):
        raise InputError(
            f"{source.name} is JSON, but holds neither sound GeoJSON nor a list of records. "
            "Convert it to CSV, or in QGIS to a GeoPackage."
        ) from None
    return replace(sheet, dialect={**sheet.dialect, "encoding": encoding})


def _documents(source: Source, text: str) -> Iterator[Any]:
    """Yield the JSON documents in `text`: one, or several as in newline-delimited JSON."""
    decoder, at = json.JSONDecoder(), 0
    while (blank := _BETWEEN_DOCUMENTS.match(text, at)) and blank.end() < len(text):
        try:
            document, at = decoder.raw_decode(text, blank.end())
        except json.JSONDecodeError as error:
            raise source.damaged("is cut off, or is no valid JSON", error.lineno) from None
        yield document
