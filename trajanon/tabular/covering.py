"""Which published labels could stand for a value that an attacker knows."""

import re
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import shapely

from trajanon.core.errors import warn
from trajanon.core.kernels import Floats, Ints
from trajanon.core.ragged import ordered_keys, positions_in
from trajanon.io.stack import crs_of
from trajanon.io.tables.hierarchy_files import find_hierarchy, read_hierarchy, unmistakable
from trajanon.io.tables.table import Column, Table
from trajanon.io.tables.values import LOOKS_LIKE_DATE, LOOKS_LIKE_NUMBER, dates_of, numbers_of
from trajanon.io.values.crs import from_degrees
from trajanon.io.values.numbers import parse_numbers
from trajanon.io.values.shapes import parse_shapes
from trajanon.io.values.text import is_starred, is_unknown, mostly
from trajanon.tabular.builders import RARE
from trajanon.tabular.items import number_keys

_NUMBER = r"(-?\d+(?:\.\d+)?)"
_RANGE = re.compile(rf"[\[(]?{_NUMBER}(?:\s*[-–]\s*|, | to ){_NUMBER}([\])\[]?)")  # noqa: RUF001
_OPEN_RANGE = re.compile(rf"(>=?|<=?)\s*{_NUMBER}|{_NUMBER}([-+])")


def covering_labels(
    published: Column, register: Table, name: str, known: Column, hierarchies: Any, column: str
) -> pd.DataFrame:
    """The pairs of a register `value` and a published `label` that could stand for it, as codes."""
    values, labels = known.values, published.values
    spellings, numbers = [values], parse_numbers(pa.chunked_array([values]), None)[0]
    if mostly(values.filter(~is_unknown(values)), LOOKS_LIKE_NUMBER):
        numbers = numbers_of(register, name, known, len(register))
    if mostly(values.filter(~is_unknown(values)), LOOKS_LIKE_DATE):
        moments = dates_of(register, name, known)
        for unit in "hDY":
            text = pa.array(np.datetime_as_string(moments, unit))  # type: ignore[call-overload]
            spellings.append(pc.replace_substring(text, "T", " "))
        numbers = parse_numbers(pa.chunked_array([spellings[-1]]), None)[0]
    pairs = [_same(pc.utf8_lower(text), pc.utf8_lower(labels)) for text in spellings]
    pairs += [pair for text in spellings for pair in _masked(text, labels)]
    if (source := find_hierarchy(hierarchies, column)) is not None:
        levels = read_hierarchy(source, column)
        if pc.any(pc.match_substring_regex(labels, r" \(level \d+\)$")).as_py():
            levels = unmistakable(levels)
        pairs += [_same(level.take(pc.index_in(values, levels[0])), labels) for level in levels]
    else:
        pairs.append(_in_ranges(numbers, labels))
        is_rare = np.array([bool(RARE.fullmatch(label)) for label in labels.to_pylist()])
        pairs.append(_all(np.arange(len(values)), np.flatnonzero(is_rare)))
    fits = np.isin(np.arange(len(labels)), np.hstack(pairs)[1])
    strangers = int((~fits & ~is_unknown(labels)).sum())
    # A label that is not understood matches nobody. With a small register that is often correct.
    if strangers and (not fits.any() or len(register) >= len(published.codes) / 2):
        warn(
            f'{strangers:,} labels of "{column}" fit no value of the register. If they should, the '
            "result is wrong: spell them alike, or give the `hierarchies` of the table."
        )
    pairs.append(_all(np.arange(len(values)), np.flatnonzero(is_starred(labels))))
    # A value that is missing in the register could match any label.
    pairs.append(_all(np.flatnonzero(is_unknown(values)), np.arange(len(labels))))
    return pd.DataFrame(np.hstack(pairs).T, columns=["value", "label"]).drop_duplicates()


def covering_areas(table: Table, column: str, register: Table) -> tuple[Ints, Ints, pd.DataFrame]:
    """The codes of the table's shapes and of the register's points, and the pairs that match."""
    shape_of_row = table.encoded(column).codes
    first = np.unique(shape_of_row, return_index=True)[1]
    shapes = parse_shapes(table.given(column).take(first))
    lon, lat, *_ = register.points
    keys = ordered_keys([np.unique(axis, return_inverse=True)[1] for axis in (lon, lat)])
    point_of_row, first = number_keys(keys)
    x, y = lon[first], lat[first]
    if crs := crs_of(table.stack.sheets[0], table.reading):
        x, y = from_degrees(x, y, crs)
    placed = np.flatnonzero(np.isfinite(x))
    near = 0.01 if crs and crs.is_projected else 1e-7
    label, value = shapely.STRtree(shapely.points(x[placed], y[placed])).query(
        shapes, "dwithin", near
    )
    pairs = [
        np.array([placed[value], label]),
        _all(placed, np.flatnonzero(shapely.is_missing(shapes))),
        _all(np.flatnonzero(~np.isfinite(x)), np.arange(len(shapes))),
    ]
    return shape_of_row, point_of_row, pd.DataFrame(np.hstack(pairs).T, columns=["value", "label"])


def _all(values: Ints, labels: Ints) -> Ints:
    return np.array([np.repeat(values, len(labels)), np.tile(labels, len(values))], np.int64)


def _same(text: pa.Array, labels: pa.Array) -> Ints:
    one, other = (each.to_pandas().rename("text").dropna() for each in (text, labels))
    found = one.reset_index().merge(other.reset_index(), on="text")
    return np.array([found["index_x"], found["index_y"]], np.int64)


def _masked(text: pa.Array, labels: pa.Array) -> list[Ints]:
    stems = pc.if_else(pc.ends_with(labels, "*"), pc.utf8_rtrim(labels, "*"), None)
    table = pd.DataFrame({"stem": stems.to_pandas(), "label": np.arange(len(labels))}).dropna()
    pairs = []
    for length, own in table.groupby(table["stem"].str.len()):
        starts = pc.utf8_slice_codeunits(text, 0, int(length)).to_pandas()
        found = starts.rename("stem").reset_index().merge(own)
        pairs.append(found[["index", "label"]].to_numpy(np.int64).T)
    return pairs


def _in_ranges(numbers: Floats, labels: pa.Array) -> Ints:
    plain = parse_numbers(pa.chunked_array([labels]), None)[0]
    bounds = np.array([_bounds(label) for label in labels.to_pylist()])
    low, high = np.where(np.isnan(plain), bounds.T, plain)
    label = np.flatnonzero(~np.isnan(low))
    order = np.argsort(numbers)
    start = numbers[order].searchsorted(low[label])
    lengths = np.maximum(numbers[order].searchsorted(high[label], "right") - start, 0)
    return np.array([order[positions_in(start, lengths)], np.repeat(label, lengths)], np.int64)


def _bounds(label: str) -> tuple[float, float]:
    """The lowest and the highest number of a range such as [20, 30), 20-29, >=65 or 65+."""
    if closed := _RANGE.fullmatch(label):
        low, high = sorted(map(float, closed.group(1, 2)))
        return low, np.nextafter(high, -np.inf) if closed[3] in (")", "[") else high
    if not (opened := _OPEN_RANGE.fullmatch(label)):
        return np.nan, np.nan
    sign, bound = opened[1] or ">=", float(opened[2] or opened[3])
    far = np.inf if sign[0] == ">" else -np.inf
    low, high = sorted((far, bound if "=" in sign else np.nextafter(bound, far)))
    return low, high
