"""Parquet and GeoParquet."""

import json
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from trajanon.core.errors import InputError
from trajanon.core.kernels import batches, one_thread
from trajanon.core.ragged import offsets_of
from trajanon.io.memory import fixes_in_row_groups
from trajanon.io.options import Reading
from trajanon.io.sheet import SAMPLE_ROWS, Loader, Sheet, distinct_names
from trajanon.io.sources import Source

_NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"


def read(source: Source, _reading: Reading) -> Sheet:
    with _opened(source) as file:
        stored = file.schema_arrow.names
        first = next(file.iter_batches(SAMPLE_ROWS), None)
        sample = file.schema_arrow.empty_table() if first is None else pa.table(first)
        geometry, crs = _geometry(file.schema_arrow.metadata or {})
    columns = dict(zip(distinct_names(stored, source.name), stored, strict=True))
    # Spark and Arrow move a partitioning column out of the files, into folders such as user=7.
    folders = (re.fullmatch(r"(\w+)=(.*)", part) for part in source.place.parent.parts)
    partitions = {
        match[1]: unquote(match[2]) for match in folders if match and match[1] not in columns
    }

    table = _Table(source, columns, partitions)
    sample = table.with_partitions(sample.rename_columns(list(columns)))
    known = {"geometry": geometry} if geometry in columns else {}
    return Sheet(
        source.name, source.place, "Parquet", sample, table.load, crs=crs, known=known,
        divisible=table if source.path else None,
    )  # fmt: skip


@dataclass(frozen=True)
class _Table:
    source: Source
    columns: dict[str, str]
    partitions: dict[str, str]
    groups: range | None = None

    def with_partitions(self, table: pa.Table) -> pa.Table:
        for name, value in self.partitions.items():
            text = "" if value == _NO_PARTITION else value
            table = table.append_column(name, pa.repeat(text, len(table)))
        return table

    def load(self, wanted: Sequence[str], _numeric: Collection[str]) -> pa.Table:
        inside = [name for name in wanted if name in self.columns]
        stored = [self.columns[name] for name in inside]
        with _opened(self.source) as file:
            groups = range(file.num_row_groups) if self.groups is None else self.groups
            table = file.read_row_groups(groups, stored, not one_thread.get())
            table = table.rename_columns(inside)
            table.validate(full=True)
        return self.with_partitions(table).select(wanted)

    def ranges(self, fixes: int) -> list[tuple[Any, int]]:
        with _opened(self.source) as file:
            about = file.metadata
            ends = offsets_of(np.array(fixes_in_row_groups(file), np.int64))
            rows = offsets_of(
                np.array([about.row_group(at).num_rows for at in range(len(ends) - 1)], np.int64)
            )
        return [
            ((range(r.start, r.stop), int(rows[r.start])), int(ends[r.stop] - ends[r.start]))
            for r in batches(ends, fixes)
        ]

    def within(self, rows: Any) -> tuple[Loader, Callable[[int], str]]:
        groups, before = rows
        return replace(self, groups=groups).load, lambda row: f"row {before + row + 1:,}"


@contextmanager
def _opened(source: Source) -> Iterator[pq.ParquetFile]:
    try:
        with source.open() as packed:
            stream = pa.OSFile(str(source.path)) if source.path else pa.BufferReader(packed.read())
        with stream, pq.ParquetFile(stream) as file:
            yield file
    except (InputError, MemoryError):
        raise
    except (pa.ArrowException, OSError, ValueError, LookupError, TypeError, RecursionError):
        raise source.damaged("is cut off or damaged") from None


def _geometry(metadata: dict[bytes, bytes]) -> tuple[str, str | None]:
    if b"geo" not in metadata:
        return "", None
    about = json.loads(metadata[b"geo"])
    column = about["primary_column"]
    crs = dict(about["columns"][column]).get("crs", "OGC:CRS84")
    return str(column), json.dumps(crs) if isinstance(crs, dict) else crs and str(crs)
