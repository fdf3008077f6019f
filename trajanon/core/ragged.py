"""Rows of different lengths, held as one flat array and offsets."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trajanon.core.kernels import Flags, Floats, Ints

LARGEST_KEY = 2**62
_DENSE = 8
"""Keys are dense if their range is at most so many times their number."""


def offsets_of(lengths: Ints) -> Ints:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def owners_of(offsets: Ints) -> Ints:
    """The row that each value belongs to."""
    return np.repeat(np.arange(len(offsets) - 1, dtype=np.int32), np.diff(offsets))


def positions_in(starts: Ints, lengths: Ints) -> Ints:
    """The ranges `start, ..., start + length - 1`, one after the other."""
    offsets = offsets_of(lengths)
    positions: Ints = np.repeat(starts - offsets[:-1], lengths)
    positions += np.arange(offsets[-1])
    return positions


def with_gaps(parts: Sequence[Floats | None], sizes: Sequence[int]) -> Floats | None:
    """The parts in one array, with NaN for those that are missing. None if all are."""
    if all(part is None for part in parts):
        return None
    pairs = zip(parts, sizes, strict=True)
    return np.concatenate([np.full(size, np.nan) if part is None else part for part, size in pairs])


def bytes_of(text: pa.Array) -> tuple[Ints, Ints]:
    """Where each text begins, and the bytes of them all. Neither is a copy."""
    _, offsets, content = text.buffers()
    kind = np.int64 if text.type in (pa.large_string(), pa.large_binary()) else np.int32
    starts = np.frombuffer(offsets, kind)[text.offset : text.offset + len(text) + 1]
    return starts, np.frombuffer(content or b"", np.uint8)


def changes_in(values: Any) -> Flags:
    """Whether each value is the first, or differs from the one before it."""
    differs = np.ones(len(values), np.bool_)
    np.not_equal(values[1:], values[:-1], out=differs[1:])
    return differs


def counting_order(values: Ints) -> Ints:
    """The stable order of non-negative integers. Up to 16 bits, numpy sorts by counting."""
    return np.argsort(values.astype(np.min_scalar_type(values.max(initial=0))), kind="stable")


def rows_by_value(values: Ints) -> list[tuple[int, Ints]]:
    """Each distinct value with the rows that hold it, in order. Values must be small integers."""
    order = counting_order(values)
    bounds = pairwise(offsets_of(np.bincount(values)).tolist())
    return [(value, order[first:end]) for value, (first, end) in enumerate(bounds) if end > first]


def ordered_keys(columns: Sequence[Ints]) -> Ints:
    """One integer key per row. The keys sort as the rows do by their codes, column by column."""
    keys, span = np.zeros(len(columns[0]), np.int64), 1
    for codes in columns:
        size = int(codes.max(initial=0)) + 1
        if span * size > LARGEST_KEY:
            keys, span = np.unique(keys, return_inverse=True)[1], len(keys)
        keys, span = keys * size + codes, span * size
    return keys


def number_distinct(keys: Ints) -> tuple[Ints, Ints]:
    """The index of each key among the sorted distinct keys, and those distinct keys.

    Dense keys are looked up and others hashed. Either is faster here than sorting them all.
    """
    if len(keys) and keys.min() >= 0 and (size := int(keys.max()) + 1) <= _DENSE * len(keys):
        occurs = np.zeros(size, np.bool_)
        occurs[keys] = True
        distinct = np.flatnonzero(occurs)
        numbers = np.empty(size, np.min_scalar_type(len(distinct)))
        numbers[distinct] = np.arange(len(distinct))
        return numbers[keys].astype(np.int64), distinct.astype(keys.dtype)
    encoded = pa.array(keys).dictionary_encode()
    distinct = encoded.dictionary.to_numpy()
    order = np.argsort(distinct)
    return np.argsort(order)[encoded.indices.to_numpy()], distinct[order]


@dataclass(frozen=True, eq=False)
class Ragged:
    """Rows of non-negative int32 values; row `i` is `values[offsets[i]:offsets[i + 1]]`."""

    values: Ints
    offsets: Ints

    @classmethod
    def from_lengths(cls, values: Ints, lengths: Ints) -> "Ragged":
        return cls(values.astype(np.int32, copy=False), offsets_of(lengths))

    @classmethod
    def from_lists(cls, rows: Sequence[Sequence[int]]) -> "Ragged":
        values = np.fromiter(chain.from_iterable(rows), np.int32)
        return cls.from_lengths(values, np.array([len(row) for row in rows], np.int64))

    @classmethod
    def concatenate(cls, parts: Iterable["Ragged"]) -> "Ragged":
        values, lengths = zip(*((part.values, part.lengths) for part in parts), strict=True)
        return cls.from_lengths(np.concatenate(values), np.concatenate(lengths))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> Ints:
        return np.diff(self.offsets)

    def to_lists(self) -> list[list[int]]:
        values = self.values.tolist()
        return [values[start:end] for start, end in pairwise(self.offsets.tolist())]

    def stretches(self, starts: Ints, lengths: Ints) -> "Ragged":
        """New rows, where row `i` is the `lengths[i]` values from position `starts[i]`."""
        return Ragged.from_lengths(self.values[positions_in(starts, lengths)], lengths)

    def take(self, rows: Ints) -> "Ragged":
        # As strings, since Arrow then copies a whole row at a time.
        starts, content = bytes_of(self._as_bytes(np.int32).take(rows))
        return Ragged(content[: starts[-1]].view(np.int32).copy(), starts // 4)

    def only(self, is_kept: Flags) -> "Ragged":
        """The same rows, with only the values where `is_kept` is true."""
        return Ragged(self.values[is_kept], offsets_of(is_kept)[self.offsets])

    def enclosed(self, value: int, where: Flags) -> "Ragged":
        """The rows with `value` added first where `where[i, 0]`, and last where `where[i, 1]`."""
        at = np.column_stack([self.offsets[:-1], self.offsets[1:]])[where]
        return Ragged.from_lengths(np.insert(self.values, at, value), self.lengths + where.sum(1))

    def between(self, rows: slice) -> "Ragged":
        offsets = self.offsets[rows.start : rows.stop + 1]
        return Ragged(self.values[offsets[0] : offsets[-1]], offsets - offsets[0])

    def replace(self, rows: Ints, new: "Ragged") -> "Ragged":
        """A copy in which `rows` hold the rows of `new`."""
        source = np.arange(len(self))
        source[rows] = len(self) + np.arange(len(new))
        return Ragged.concatenate([self, new]).take(source)

    def ends(self, shortest: int) -> tuple[Ints, Ints]:
        """The first and the last value of each row that has at least `shortest` values."""
        rows = np.flatnonzero(self.lengths >= shortest)
        return self.values[self.offsets[rows]], self.values[self.offsets[rows + 1] - 1]

    def has_successor(self) -> Flags:
        """For each value, whether another value follows it in its row."""
        goes_on = np.ones(len(self.values), np.bool_)
        goes_on[self.offsets[1:][self.lengths > 0] - 1] = False
        return goes_on

    def ranks(self) -> Ints:
        """Each row's rank, from 0, among the distinct rows in lexicographic order."""
        lengths, size = self.lengths, int(self.values.max(initial=0)) + 2
        if len(self.values) and lengths.max() <= 2:
            first, last = (
                self.values.take(at, mode="clip")
                for at in (self.offsets[:-1], self.offsets[1:] - 1)
            )
            keys = ((first + 1) * (lengths > 0)).astype(np.int64) * size
            return number_distinct(keys + (last + 1) * (lengths > 1))[0]
        # Big-endian bytes sort as the numbers do, which lets Arrow sort rows as strings.
        rows = self._as_bytes(">i4").dictionary_encode()
        distinct = pc.rank(rows.dictionary).to_numpy().astype(np.int64) - 1
        ranks: Ints = distinct[rows.indices.to_numpy()]
        return ranks

    def kinds(self) -> Ints:
        """A code for each row, which equal rows share. It is quicker than `ranks`."""
        kinds: Ints = self._as_bytes(np.int32).dictionary_encode().indices.to_numpy()
        return kinds.astype(np.int64)

    def _as_bytes(self, kind: Any) -> pa.Array:
        values = np.ascontiguousarray(self.values, kind)
        buffers = [None, pa.py_buffer(self.offsets * np.int64(4)), pa.py_buffer(values)]
        return pa.Array.from_buffers(pa.large_binary(), len(self), buffers)

    def as_text(self, labels: pa.Array) -> pa.Array:
        """Each row as its values' labels, separated by spaces."""
        words = labels.cast(pa.large_string()).take(self.values)
        rows = pa.LargeListArray.from_arrays(self.offsets, words)
        return pc.binary_join(rows, pa.scalar(" ", pa.large_string()))


def people_per(key: Ints, person: Ints, size: int) -> Ints:
    """How many distinct people each key below `size` occurs with."""
    everyone = int(person.max(initial=0)) + 1
    pairs = np.sort(key.astype(np.int64) * everyone + person)
    return np.bincount(pairs[changes_in(pairs)] // everyone, minlength=size)
