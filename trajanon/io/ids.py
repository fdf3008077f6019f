"""Ids, which are text: 007 is not 7, and 19 digits survive."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trajanon.kernels import Ints, in_threads
from trajanon.model.fixes import Ids

NO_ID = -1


def encode_ids(column: pa.ChunkedArray) -> Ids:
    """Codes into the sorted ids, with `NO_ID` where a row has none."""
    chunks = in_threads(_encode_chunk, column.chunks)
    # A stray space must not make one person two.
    text = pc.utf8_trim_whitespace(pa.chunked_array([names for names, _ in chunks], pa.string()))
    names = pc.unique(text.filter(pc.not_equal(text, ""))).sort()
    code_of = pc.index_in(text, names).fill_null(NO_ID).to_numpy()

    codes = np.empty(len(column), np.int32)
    row = entry = 0
    for own_names, own_codes in chunks:
        code_of[entry:].take(own_codes, out=codes[row : row + len(own_codes)], mode="clip")
        row, entry = row + len(own_codes), entry + len(own_names)
    return Ids(codes, names)


def _encode_chunk(chunk: pa.Array) -> tuple[pa.Array, Ints]:
    """A chunk's own ids as text, with an empty one for the rows that have none, and its codes."""
    encoded = chunk if pa.types.is_dictionary(chunk.type) else chunk.dictionary_encode()
    names = pa.concat_arrays([encoded.dictionary.cast(pa.string()), pa.array([""])])
    return names, encoded.indices.cast(pa.int32()).fill_null(len(names) - 1).to_numpy()
