"""JSON records as a table, wherever they lie in the document and however their fields nest."""

from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from trajanon.io import limits
from trajanon.io.detection import names
from trajanon.io.options import Reading
from trajanon.io.sheet import Sheet, choose_layer, distinct_names, note_on_layers
from trajanon.io.sources import Source
from trajanon.io.values.text import as_text

Record = dict[str, Any]


def read(documents: list[Any], source: Source, reading: Reading) -> Sheet:
    records = [flat(each) for each in items_of(documents)]
    path: list[str] = []
    notes: list[str] = []
    # One document wraps its records. Many are the records, unless they only group the positions.
    is_wrapper = len(documents) == 1 and isinstance(documents[0], dict)
    while not _has_position(records) and (lists := _lists_in(records)):
        likely = [key for key, inner in lists.items() if _leads_to_position(inner)]
        if not (is_wrapper or (likely and not reading.wants_table)):
            break
        if (
            len(lists) > 1
            and is_wrapper
            and len({frozenset(inner[0]) for inner in lists.values()}) == 1
            and reading.layer is None
        ):
            # Such keys are ids, which no message may list.
            records = [{"key": key, **each} for key, inner in lists.items() for each in inner]
        else:
            wanted = reading.layer if reading.layer in lists or not path else None
            path.append(choose_layer(list(lists), likely, wanted, source.name))
            notes += note_on_layers(likely or list(lists), path[-1], wanted)
            records = list(_within(records, path[-1]))
        is_wrapper = False
    table = table_of(records, source)
    dialect = {"layer": "/".join(path)} if path else {}
    return Sheet(
        source.name, source.place, "JSON", table, dialect=dialect, notes=notes,
        locate=lambda row: f"record {row + 1:,}",
    )  # fmt: skip


def items_of(documents: list[Any]) -> list[Any]:
    return [item for each in documents for item in (each if isinstance(each, list) else [each])]


def flat(record: Record, prefix: str = "", depth: int = 0) -> Record:
    """A field within a field gets both names, as in location.lat. A geometry stays whole."""
    if depth > limits.DEEPEST_NESTING:
        raise RecursionError
    fields: Record = {}
    for key, value in record.items():
        if isinstance(value, dict) and not value.keys() >= {"type", "coordinates"}:
            fields |= flat(value, f"{prefix}{key}.", depth + 1)
        else:
            fields[prefix + key] = value
    return fields


def _are_records(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)


def _lists_in(records: list[Record]) -> dict[str, list[Record]]:
    """For each field with records in it, those of the first record that has any."""
    lists: dict[str, list[Record]] = {}
    for record in records:
        for key, value in record.items():
            if key not in lists and _are_records(value):
                lists[key] = list(map(flat, value))
    return lists


def _has_position(records: list[Record]) -> bool:
    keys = {
        key for record in records[:100] for key, value in record.items() if not _are_records(value)
    }
    return any(
        names.plain(key) in (*names.Y, *names.GEOMETRY) or names.names_axis(key, names.Y)
        for key in keys
    )


def _leads_to_position(records: list[Record]) -> bool:
    return _has_position(records) or any(map(_leads_to_position, _lists_in(records[:100]).values()))


def _within(records: list[Record], key: str) -> Iterator[Record]:
    """The records under `key`, each with the plain fields of the record around it."""
    for record in records:
        outer = {name: value for name, value in record.items() if not isinstance(value, list)}
        for inner in map(flat, record.get(key) or ()):
            yield {f"outer.{n}" if n in inner else n: value for n, value in outer.items()} | inner


def table_of(records: list[Record], source: Source, geometry: pa.Array | None = None) -> pa.Table:
    keys = list({key: None for record in records for key in record})
    columns = distinct_names(keys if geometry is None else [*keys, "geometry"], source.name)
    if len(keys) * len(records) > limits.LARGEST_DOCUMENT // 8:
        raise source.damaged("has records that share almost no keys")
    arrays = [_column(key, [record.get(key) for record in records]) for key in keys]
    return pa.table(arrays if geometry is None else [*arrays, geometry], columns)


def _column(key: str, values: list[Any]) -> pa.Array:
    """A column of text, as in a CSV file, so that long ids keep their digits."""
    if names.plain(key) in names.VERTEX_TIMES and any(isinstance(value, list) for value in values):
        lists = [[as_text(time) for time in _joined(value or [])] for value in values]
        return pa.array(lists, pa.list_(pa.string()))
    return pa.array([as_text(value) for value in values], pa.string())


def _joined(times: list[Any]) -> list[Any]:
    """The times as one flat list. A MultiLineString has a list of times for each of its parts."""
    return [time for part in times for time in (part if isinstance(part, list) else [part])]
