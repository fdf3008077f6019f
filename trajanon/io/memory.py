"""Estimating, before an input is read, whether it will fit in memory."""

import re
from collections.abc import Sequence
from contextlib import suppress

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from trajanon.core import workers
from trajanon.core.errors import InputError, LongWorkWarning, warn
from trajanon.core.machine import of_machine, stated_limit
from trajanon.io.sources import Source, unpacked_start

BYTES_A_FIX = 200
"""The peak memory per fix of the main job, when it reads CSV or Parquet."""

BYTES_A_FIX_ON_THE_CLIENT = 30
"""The memory per fix on the client of a run on Dask that needs every trip in one place."""

_FILES_SAMPLED = 30
_LEAST_BYTES_A_FIX = 0.5
_STORED_BYTES_A_FIX = {
    ".xlsx": 10, ".xlsm": 10, ".xls": 30, ".ods": 1, ".shp": 20, ".gpkg": 80, ".fgb": 80,
    ".dta": 20, ".sav": 20, ".zsav": 5, ".por": 20, ".sas7bdat": 20, ".xpt": 20,
}  # fmt: skip
_DOCUMENTS = re.compile(r"\.(arff|gpx|kml|tcx|xml|rec|\w*jsonl?)")
_VERTEX = r"\d\]|\d\.\d+ -?\d+\.\d+[,)]"
_HEX_WKB = r"\b0[01][0-9A-Fa-f]{80,}"
_BYTES_OF_A_POINT = 50
_ROWS_SAMPLED = 100
_STREAM = "Stream it with Dask: --engine dask on the command line, or on_dask() in Python."
_CANNOT_STREAM = "Only fixes and lines are streamed. Use a shorter period, or a larger machine."


def require_room(sources: Sequence[Source]) -> None:
    limit, stored = stated_limit.get() or of_machine(), sum(source.size for source in sources)
    if stored / _LEAST_BYTES_A_FIX * BYTES_A_FIX <= limit:
        return
    largest = max(sources, key=lambda source: source.size)
    sample = [largest, *sources[:: len(sources) // _FILES_SAMPLED + 1]]
    fixes = stored * sum(map(fixes_in, sample)) / sum(source.size for source in sample)
    if fixes * BYTES_A_FIX > limit:
        raise InputError(
            f"The input has about {fixes / 1e6:,.0f} million fixes, which need "
            f"{fixes * BYTES_A_FIX / 1e9:,.1f} GB of memory, and there are {limit / 1e9:,.1f} GB. "
            + (_STREAM if workers.current.get() is None else _CANNOT_STREAM)
        )


def is_loaded_whole(source: Source) -> bool:
    return source.ending in _STORED_BYTES_A_FIX or bool(_DOCUMENTS.fullmatch(source.ending))


def fixes_in(source: Source) -> int:
    """An estimate of the number of fixes in a file.

    For formats that are loaded whole, it is the number of fixes that would take as much memory.
    """
    start, size = unpacked_start(source)
    if start.startswith(b"PAR1"):
        with suppress(pa.ArrowException, OSError, ValueError, LookupError, TypeError):
            if source.path is not None:
                with pq.ParquetFile(source.path) as file:
                    return sum(fixes_in_row_groups(file))
        return size // 15
    if is_loaded_whole(source):
        return size // _STORED_BYTES_A_FIX.get(source.ending, 100)
    fixes = max(start.count(b"\n"), start.count(b"\r"), _vertices_in(start))
    return size * fixes // max(len(start), 1)


def _vertices_in(text: bytes) -> int:
    whole = pa.scalar(text)
    digits = len(text) - len(pc.replace_substring_regex(whole, _HEX_WKB, "").as_py())
    return int(pc.count_substring_regex(whole, _VERTEX).as_py() + digits // 32)


def fixes_in_row_groups(file: pq.ParquetFile) -> list[int]:
    about = file.metadata
    groups = [about.row_group(at) for at in range(about.num_row_groups)]
    fixes = [group.num_rows for group in groups]
    for at in range(about.num_columns):
        sizes = [group.column(at).total_uncompressed_size for group in groups]
        if sum(sizes) > _BYTES_OF_A_POINT * about.num_rows:
            density = _vertices_a_byte(file, about.schema.column(at).path)
            fixes = [max(n, int(size * density)) for n, size in zip(fixes, sizes, strict=True)]
    return fixes


def _vertices_a_byte(file: pq.ParquetFile, column: str) -> float:
    """An estimate of the vertices per byte in a column of long values, which may be lines."""
    first = next(file.iter_batches(_ROWS_SAMPLED, columns=[column], use_threads=False), None)
    values = first.column(0).drop_null().to_pylist() if first and first.num_columns else []
    if values and isinstance(values[0], str):
        text = "\n".join(values).encode()
        return _vertices_in(text) / max(len(text), 1)
    is_wkb = bool(values) and isinstance(values[0], bytes) and values[0][:1] in (b"\0", b"\1")
    return is_wkb / 16


def warn_of_gathering(fixes: int) -> None:
    """No refusal, as the need follows the trips and their cells, which are not known yet."""
    needed = fixes * BYTES_A_FIX_ON_THE_CLIENT
    if needed > of_machine():
        warn(
            f"The trips of about {fixes / 1e6:,.0f} million fixes may need {needed / 1e9:,.0f} GB "
            "on this machine, whatever the cluster. If it runs out, use larger cells or a sample "
            "of the people. A publication without routes does not need that.",
            LongWorkWarning,
        )
