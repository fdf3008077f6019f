"""Parquet and GeoParquet."""

import json
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq

from trajanon.errors import InputError
from trajanon.io.options import Reading
from trajanon.io.sheet import SAMPLE_ROWS, Sheet, distinct_names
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

    def with_partitions(table: pa.Table) -> pa.Table:
        for name, value in partitions.items():
            text = "" if value == _NO_PARTITION else value
            table = table.append_column(name, pa.repeat(text, len(table)))
        return table

    def load(wanted: Sequence[str], _numeric: Collection[str]) -> pa.Table:
        inside = [name for name in wanted if name in columns]
        with _opened(source) as file:
            table = file.read([columns[name] for name in inside]).rename_columns(inside)
            table.validate(full=True)
        return with_partitions(table).select(wanted)

    sample = with_partitions(sample.rename_columns(list(columns)))
    known = {"geometry": geometry} if geometry in columns else {}
    return Sheet(source.name, source.place, "Parquet", sample, load, crs=crs, known=known)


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
