"""streets.csv: the passages in private/streets.csv."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trajanon.verification.products.measures import reading
from trajanon.verification.products.rules import Entries, Public, TableRules, natural_key
from trajanon.verification.report import NOTHING_ELSE, Fault, fault_if_any


class StreetRules(TableRules):
    name = "streets"
    columns = ("street_id", "direction")
    figures = {"speed_kmh": (10, 0)}  # noqa: RUF012
    own_columns = ("user_id", "trip_id", "slot", *columns, "speed_kmh", "trip_key")
    has_lines = True

    def order_of(self, values: list[str]) -> Any:
        return natural_key(" ".join(values[:-1])), values[-1]

    def entries(self, trips: pa.Table, public: Public) -> Iterator[Entries]:
        words = trips["speed_kmh"].combine_chunks().dictionary_encode()
        with reading("a speed", self.file):
            tenths = [round(10 * float(word or -1)) for word in words.dictionary.to_pylist()]
            each = np.array(tenths, np.int32)[words.indices.to_numpy()]
        values = [trips[name].combine_chunks() for name in self.columns]
        yield Entries(np.arange(len(trips)), values, {"speed_kmh": each})

    def check_public(self, public: Public) -> list[Fault]:
        is_known = pc.is_in(public[self.file]["direction"], pa.array(["forward", "backward"]))
        wrong = [f"row {row + 1}" for row in np.flatnonzero(~is_known.to_numpy())]
        return fault_if_any(NOTHING_ELSE, "Streets have a direction that is none", wrong)
