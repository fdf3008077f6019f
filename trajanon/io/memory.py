"""Telling, before an input is read, whether it will fit in memory."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from contextvars import ContextVar
from pathlib import Path

import psutil
import pyarrow as pa
import pyarrow.parquet as pq

from trajanon.errors import InputError
from trajanon.io.sources import Source, unpacked_start

BYTES_A_FIX = 200
"""The main job's peak, from CSV and from Parquet."""

_FILES_SAMPLED = 30
_LEAST_BYTES_A_FIX = 0.5
_STORED_BYTES_A_FIX = {".xlsx": 10, ".xlsm": 10, ".shp": 20, ".gpkg": 80, ".fgb": 80}
_DOCUMENTS = re.compile(r"\.(gpx|kml|xml|\w*jsonl?)")
_VERTEX = re.compile(rb"\d\]|\d\.\d+ -?\d+\.\d+[,)]")
_UNITS = {"k": 1, "m": 2, "g": 3, "t": 4}
_SMALLEST_LIMIT = 500_000_000

stated_limit: ContextVar[int | None] = ContextVar("memory_limit", default=None)


def parse_limit(text: str | None) -> int | None:
    if text is None:
        return None
    found = re.fullmatch(r"(\d+\.?\d*) ?([kmgt])(i?)b?", text.strip().lower())
    size = int(float(found[1]) * (1024 if found[3] else 1000) ** _UNITS[found[2]]) if found else 0
    if size < _SMALLEST_LIMIT:
        raise InputError(f'--memory-limit is "{text}". Give 500MB or more, such as 8GB.')
    return size


def of_machine() -> int:
    """Or of the container, where that has less."""
    sizes = [int(psutil.virtual_memory().total)]
    for name in ("memory.max", "memory/memory.limit_in_bytes"):
        with suppress(OSError, ValueError):
            sizes.append(int(Path("/sys/fs/cgroup", name).read_text()))
    return min(sizes)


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
            "Stream it with --engine dask, or in Python within trajanon.on_dask()."
        )


def is_loaded_whole(source: Source) -> bool:
    return source.ending in _STORED_BYTES_A_FIX or bool(_DOCUMENTS.fullmatch(source.ending))


def fixes_in(source: Source) -> int:
    """A guess. For formats that are loaded whole, it counts what takes as much memory as a fix."""
    start, size = unpacked_start(source)
    if start.startswith(b"PAR1"):
        with suppress(pa.ArrowException, OSError, ValueError, LookupError, TypeError):
            if source.path is not None:
                return sum(fixes_in_row_groups(pq.read_metadata(source.path)))
        return size // 15
    if is_loaded_whole(source):
        return size // _STORED_BYTES_A_FIX.get(source.ending, 100)
    fixes = max(start.count(b"\n"), start.count(b"\r"), len(_VERTEX.findall(start)))
    return size * fixes // max(len(start), 1)


def fixes_in_row_groups(about: pq.FileMetaData) -> list[int]:
    geometry = json.loads((about.metadata or {}).get(b"geo", "{}")).get("primary_column")
    shapes = [at for at in range(about.num_columns) if about.schema.column(at).path == geometry]
    groups = map(about.row_group, range(about.num_row_groups))
    # A line has 16 bytes a vertex, and a point 25 with its length.
    return [
        max([group.num_rows, *(group.column(at).total_uncompressed_size // 25 for at in shapes)])
        for group in groups
    ]
