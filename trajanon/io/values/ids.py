"""Reading ids as text, so that 007 differs from 7 and an id of 19 digits keeps them all."""

import unicodedata
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trajanon.core.errors import InputError
from trajanon.core.ids import Ids
from trajanon.core.kernels import Ints, in_threads
from trajanon.core.ragged import offsets_of
from trajanon.io.values.text import EXACT_WHOLE_NUMBERS, flags, to_text

NO_ID = -1
_JUDGED = 1_000


def require_exact(table: pa.Table, column: str) -> None:
    """Raise an error if the ids are floating-point numbers too large to be exact.

    Check each file separately: once joined with exact ids, rounded ones would look like other
    people.
    """
    values = table[column]
    if pa.types.is_floating(values.type):
        exact = EXACT_WHOLE_NUMBERS if values.type == pa.float64() else 2**24
        if (pc.max(pc.abs(values)).as_py() or 0) >= exact:
            raise InputError(
                f'The ids in "{column}" are floating-point numbers, too long to be exact, so '
                "digits are lost. Load them as text, as with dtype=str."
            )


def encode_ids(column: pa.ChunkedArray, as_given: bool = False) -> Ids:
    """Codes into the sorted ids, with `NO_ID` where a row has none.

    Unless `as_given`, spaces around an id are removed, so that a stray space does not split one
    person in two, and NULL or NA counts as no id.
    """
    chunks = in_threads(_encode_chunk, column.chunks)
    if not chunks:
        return Ids(np.empty(0, np.int32), pa.array([], pa.string()))
    text = pa.chunked_array([names for names, _ in chunks])
    text = text.cast(pa.string()) if as_given else _as_it_looks(to_text(text))
    names = pc.unique(text).drop_null().sort()
    code_of = pc.index_in(text, names).fill_null(NO_ID).to_numpy()

    codes = np.empty(len(column), np.int32)
    entries, rows = (
        offsets_of(np.array(list(map(len, each)))) for each in zip(*chunks, strict=True)
    )

    def recode(at: int) -> None:
        code_of[entries[at] :].take(chunks[at][1], out=codes[rows[at] : rows[at + 1]], mode="clip")

    in_threads(recode, range(len(chunks)))
    return Ids(codes, names)


def listed_ids(column: pa.ChunkedArray) -> Ids:
    """For ids that are only passed on. Sorting millions of them would take longer than the rest."""
    parts = in_threads(lambda chunk: to_text(chunk).combine_chunks(), column.chunks)
    names = pa.chunked_array(parts, pa.string()).combine_chunks()
    codes = np.where(flags(names.is_valid()), np.arange(len(names), dtype=np.int32), NO_ID)
    return Ids(codes, names)


def _as_it_looks(text: pa.ChunkedArray) -> pa.ChunkedArray:
    """The ids without invisible characters, and with accents in one Unicode form (NFC)."""
    if pc.all(pc.ascii_is_printable(text)).as_py() is not False:
        return text
    bare = pc.replace_substring_regex(text, r"[\p{Cf}\p{Cc}]", "").to_pylist()
    ids = [name and unicodedata.normalize("NFC", name) for name in bare]
    return to_text(pa.array(ids, pa.string()))


def _encode_chunk(chunk: pa.Array) -> tuple[pa.Array, Ints]:
    """A chunk's distinct ids followed by a null for rows without one, and each row's code."""
    if pa.types.is_nested(chunk.type) or isinstance(chunk.type, pa.BaseExtensionType):
        chunk = to_text(chunk).combine_chunks()
    # Ids often come in runs, and to compare neighbours is quicker than to hash them.
    if pa.types.is_string(chunk.type) and 4 * len(_runs(chunk[:_JUDGED])) < min(
        len(chunk), _JUDGED
    ):
        starts = _runs(chunk)
        names, codes = _encode_chunk(chunk.take(starts).dictionary_encode())
        return names, np.repeat(codes, np.diff(starts, append=len(chunk)))
    encoded = chunk if pa.types.is_dictionary(chunk.type) else chunk.dictionary_encode()
    names = pa.concat_arrays([encoded.dictionary, pa.nulls(1, encoded.dictionary.type)])
    return names, encoded.indices.cast(pa.int32()).fill_null(len(names) - 1).to_numpy()


def _runs(chunk: pa.Array) -> Ints:
    """Where each run of equal ids begins."""
    return np.append(0, np.flatnonzero(pc.not_equal(chunk[1:], chunk[:-1]).fill_null(True)) + 1)


def named(codes: Ints, names: Sequence[str] | pa.Array) -> Ids:
    """Ids from codes into `names`, which may be unsorted and may repeat."""
    distinct = encode_ids(pa.chunked_array([pa.array(names, pa.string())]), as_given=True)
    return Ids(np.append(distinct.codes, np.int32(NO_ID))[codes], distinct.names)


def numbered(numbers: Ints, width: int) -> Ids:
    """Whole numbers as ids, padded so that they sort as numbers do."""
    distinct, codes = np.unique(numbers, return_inverse=True)
    return Ids(
        codes.astype(np.int32), pc.utf8_lpad(pa.array(distinct).cast(pa.string()), width, "0")
    )


def joined(first: Ids | None, second: Ids) -> Ids:
    """Combine two id columns, with an id such as `a/b` for each pair that occurs."""
    if first is None:
        return second
    size = len(second.names) + 1
    pairs, codes = np.unique(
        (first.codes + 1) * np.int64(size) + second.codes + 1, return_inverse=True
    )
    left, right = (
        pa.concat_arrays([pa.array([""]), ids.names]).take(part)
        for ids, part in zip((first, second), np.divmod(pairs, size), strict=True)
    )
    return named(codes, pc.binary_join_element_wise(left, right, "/"))


def concatenate_ids(parts: Sequence[Ids]) -> Ids:
    if len(parts) == 1:
        return parts[0]
    starts = np.cumsum([0, *(len(part.names) for part in parts[:-1])])
    codes = [
        np.where(p.codes == NO_ID, NO_ID, p.codes + at) for p, at in zip(parts, starts, strict=True)
    ]
    return named(np.concatenate(codes), pa.concat_arrays([part.names for part in parts]))


def distinct_pairs(first: Ids, second: Ids) -> pa.Table:
    """The distinct pairs of ids, in columns `first` and `second`, of the rows that have both."""
    both = (first.codes != NO_ID) & (second.codes != NO_ID)
    pairs = pc.unique(first.codes[both].astype(np.int64) << 32 | second.codes[both]).to_numpy()
    left, right = np.divmod(pairs, 1 << 32)
    return pa.table({"first": first.names.take(left), "second": second.names.take(right)})
