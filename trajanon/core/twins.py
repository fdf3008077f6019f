"""Twin ids: spellings of one id, such as 7, 007 and 7.0, or Ann and ANN.

Exports and spreadsheets make them. Counted apart, one person would fill several places in a crowd.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trajanon.core.ids import Ids

_SAME_NUMBER = ((r"^(.*\d)[.,]0+$", r"\1"), (r"^0+(.)", r"\1"), (r"^([^\d.,]*)0+(\d)", r"\1\2"))


def plain_ids(names: pa.Array) -> pa.Array:
    """The spelling that all twins of an id share."""
    if pc.all(pc.string_is_ascii(names)).as_py() is False:
        names = pa.array([name.casefold() for name in names.to_pylist()], pa.string())
    plain = pc.ascii_lower(names)
    for pattern, kept in _SAME_NUMBER:
        plain = pc.replace_substring_regex(plain, pattern, kept)
    return plain


def merge_twins(ids: Ids) -> Ids:
    """A code for each person, who goes by their first id. `ids` itself if there are no twins."""
    person = plain_ids(ids.names).dictionary_encode().indices.to_numpy()
    # Codes are given out as the names are met, so the first names stay sorted.
    first = np.unique(person, return_index=True)[1]
    if len(first) == len(person):
        return ids
    return Ids(np.append(person, np.int32(-1))[ids.codes], ids.names.take(first))
