"""The PLT files of OziExplorer, and those of GeoLife, which are modelled on them."""

from collections.abc import Collection, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from trajanon.core.errors import InputError
from trajanon.core.kernels import Floats
from trajanon.io.formats import delimited
from trajanon.io.formats.dialect import Dialect, lines_of
from trajanon.io.options import Reading
from trajanon.io.sheet import Sheet
from trajanon.io.sources import Source
from trajanon.io.values.numbers import parse_numbers
from trajanon.io.values.text import flags, to_text

_COLUMNS = ["lat", "lon", "break", "altitude", "days", "date", "time"]
_HEADER_LINES = 6
# Only the header has letters.
_ANY_BYTES = "latin-1"
_DAY_ZERO = np.datetime64("1899-12-30", "s")
_MODE, _NO_MODE = "mode", "unlabelled"


def read(source: Source, reading: Reading) -> Sheet:
    with closing(lines_of(source, _ANY_BYTES)) as lines:
        start = list(islice(lines, _HEADER_LINES + 1))
    if len(start) < _HEADER_LINES:
        raise source.damaged("lacks the six header lines of a PLT file")
    is_ozi = "OziExplorer" in start[0]
    if is_ozi and start[1].replace(" ", "").strip().upper() != "WGS84" and reading.crs is None:
        raise InputError(f"{source.name} has another datum than WGS 84. Name it with `crs`.")
    width = start[-1].count(",") + 1 if is_ozi and len(start) > _HEADER_LINES else len(_COLUMNS)
    columns = [*_COLUMNS, *map(str, range(8, width + 1))][: max(width, 5)]
    dialect = Dialect(_ANY_BYTES, ",", columns, True, _HEADER_LINES, False, [])
    known = {"x": "lon", "y": "lat", "time": "date,time", "trip": ""}
    sheet = replace(
        delimited.sheet_of(source, dialect, reading), format="GeoLife PLT", known=known,
        is_in_utc=True, is_typed=False, dialect={},
    )  # fmt: skip
    if is_ozi:
        return _of_ozi(sheet)
    return _with_modes(sheet, source) if reading.by == _MODE else sheet


def _of_ozi(sheet: Sheet) -> Sheet:
    """Its columns of date and time are in the user's own format, or empty."""
    table = sheet.load(_COLUMNS[:5], ())
    times = pa.array(_moments(parse_numbers(table["days"], ".")[0]))
    track = np.cumsum(flags(pc.equal(to_text(table["break"]), "1")))
    rows = pa.table({"track": track, "time": times, "lon": table["lon"], "lat": table["lat"]})
    known = {**sheet.known, "time": "time", "trip": "track"}
    return replace(
        sheet, format="OziExplorer PLT", rows=rows, loader=None, known=known, divisible=None
    )


def _moments(days: Floats) -> Floats:
    is_known = (days > 0) & (days < 1e6)
    seconds = np.rint(np.where(is_known, days, 0) * 86_400).astype("m8[s]")
    return np.where(is_known, _DAY_ZERO + seconds, np.datetime64("NaT", "s"))


def _with_modes(sheet: Sheet, source: Source) -> Sheet:
    """GeoLife keeps labels.txt beside a person's folder of tracks."""

    def load(columns: Sequence[str], numeric: Collection[str]) -> pa.Table:
        own = dict.fromkeys([*(name for name in columns if name != _MODE), "date", "time"])
        table = sheet.load(list(own), numeric)
        modes = np.full(len(table), _NO_MODE, object)
        if labels := source.beside("../labels.txt"):
            times = _times(pc.binary_join_element_wise(table["date"], table["time"], " "))
            for first, last, mode in _spans(labels):
                modes[(times >= first) & (times <= last)] = mode
        return table.append_column(_MODE, pa.array(modes, pa.string())).select(columns)

    rows = sheet.rows.append_column(_MODE, pa.array([], pa.string()))
    return replace(sheet, rows=rows, loader=load, divisible=None)


def _spans(labels: Source) -> list[tuple[np.datetime64, np.datetime64, str]]:
    sheet = delimited.read(labels, Reading(separator="tab", header_row=1))
    table = sheet.load(sheet.sample.column_names, ())
    first, last = (_times(column) for column in table.columns[:2])
    if table.num_columns != 3 or np.isnat([first, last]).any():
        raise labels.damaged("lacks a start, an end and a mode in each line")
    return list(zip(first, last, table[2].to_pylist(), strict=True))


def _times(text: pa.ChunkedArray) -> Floats:
    iso = pc.replace_substring(text, "/", "-").to_pandas()
    times: Floats = pd.to_datetime(iso, format="ISO8601", errors="coerce").to_numpy("M8[s]")
    return times
