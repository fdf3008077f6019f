"""Ids, which are text: 007 is not 7, and 19 digits survive."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trajanon.model.fixes import Ids

NO_ID = -1


def encode_ids(column: pa.ChunkedArray) -> Ids:
    """Codes into the sorted ids, with `NO_ID` where a row has none."""
    if not pa.types.is_dictionary(column.type):
        column = column.dictionary_encode()
    chunks = column.unify_dictionaries().chunks
    if not chunks:
        return Ids(np.empty(0, np.int32), pa.array([], pa.string()))
    # A stray space must not make one person two.
    text = pc.utf8_trim_whitespace(chunks[0].dictionary.cast(pa.string())).fill_null("")
    names = pc.unique(text.filter(pc.not_equal(text, ""))).sort()
    code_of = pc.index_in(text, names).fill_null(NO_ID).to_numpy()
    code_of = np.append(code_of, np.int32(NO_ID))
    indices = [chunk.indices.cast(pa.int32()).fill_null(NO_ID).to_numpy() for chunk in chunks]
    return Ids(np.concatenate([code_of[some] for some in indices]), names)
