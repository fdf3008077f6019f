"""links.csv: the moves of the audit's trips."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trajanon.verification.products.measures import reading
from trajanon.verification.products.rules import Entries, Public, TableRules
from trajanon.verification.report import DamagedError


class LinkRules(TableRules):
    name = "links"
    columns = ("from_cell", "to_cell")
    figures = {"speed_kmh": (10, 0)}  # noqa: RUF012
    audit_columns = ("speeds",)
    places = 2

    def entries(self, trips: pa.Table, public: Public) -> Iterator[Entries]:
        cells = pc.split_pattern(trips["original"].combine_chunks(), " ")
        trip, labels = cells.value_parent_indices().to_numpy(), cells.flatten().dictionary_encode()
        at = np.flatnonzero(trip[1:] == trip[:-1])
        listed = trips["speeds"].combine_chunks()
        speeds = pc.split_pattern(pc.if_else(pc.equal(listed, ""), None, listed), " ")
        if not np.array_equal(speeds.value_parent_indices().to_numpy(), trip[at]):
            raise DamagedError("audit.csv does not have a speed for each move.")
        words = speeds.flatten().dictionary_encode()
        with reading("a speed"):
            tenths = [
                -1 if w == "?" else round(10 * float(w)) for w in words.dictionary.to_pylist()
            ]
            each = np.array(tenths, np.int32)[words.indices.to_numpy()]
        yield Entries(trip[at], (labels.take(at), labels.take(at + 1)), {"speed_kmh": each})
