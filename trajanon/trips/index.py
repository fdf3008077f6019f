"""A table with one row per trip: its person, its start and end times, and its group."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from trajanon.core.ids import Ids, merge_twins
from trajanon.core.kernels import Floats, Ints
from trajanon.core.times import Times

TRIPS_A_PART = 60_000


@dataclass(frozen=True, eq=False)
class TripIndex:
    """The ids and times of the trips. This is personal data: it links trips back to people."""

    person: Ids
    trip: Ids | None
    start: Times
    end: Times
    group: Ids | None = None
    given: Ids | None = None
    """The person ids as they were read. Set only if `person` has merged twins into one code."""
    metres: Floats | None = None
    """The length of each trip, as a trip table states it."""

    def __len__(self) -> int:
        return len(self.person.codes)

    @property
    def user_ids(self) -> Ids:
        return self.given or self.person

    def with_twins_merged(self) -> "TripIndex":
        person = merge_twins(self.person)
        return self if person is self.person else replace(self, person=person, given=self.person)

    def take(self, rows: Ints | slice) -> "TripIndex":
        trip, group = self.trip and self.trip.take(rows), self.group and self.group.take(rows)
        times = (self.start.take(rows), self.end.take(rows))
        given = self.given and self.given.take(rows)
        metres = None if self.metres is None else self.metres[rows]
        return TripIndex(self.person.take(rows), trip, *times, group, given, metres)

    def in_parts(self, size: int | None = None) -> list[slice]:
        """Ranges of rows that each hold all the trips of their people."""
        codes, size = self.person.codes, size or TRIPS_A_PART
        cuts = np.searchsorted(codes, codes[size::size])
        bounds = np.unique([0, *cuts, len(self)]).tolist()
        return [slice(*ends) for ends in pairwise(bounds)] or [slice(0, 0)]

    def followed_by(self, other: "TripIndex") -> "TripIndex":
        """This index with `other` appended. Both must come from one input, so the codes agree."""

        def ids(first: Ids, second: Ids) -> Ids:
            return Ids(np.concatenate([first.codes, second.codes]), first.names)

        return TripIndex(
            ids(self.person, other.person),
            self.trip and other.trip and ids(self.trip, other.trip),
            Times.concatenate([self.start, other.start]),
            Times.concatenate([self.end, other.end]),
            given=self.given and other.given and ids(self.given, other.given),
        )

    def each_trip_a_person(self, before: int = 0, of: int | None = None) -> "TripIndex":
        """In a partition, so many trips come `before` these, `of` so many in all."""
        numbers = pa.array(before + np.arange(1, len(self) + 1)).cast(pa.string())
        padded = pc.utf8_lpad(numbers, len(str(of or len(self))), "0")
        names = pc.binary_join_element_wise("trip", padded, "-")
        return replace(self, person=Ids(np.arange(len(self), dtype=np.int32), names), given=None)

    def count_people(self) -> int:
        return int(np.count_nonzero(np.bincount(self.person.codes)))

    def trip_names(self) -> pa.Array:
        """The trips' ids as given, or else each person's trips numbered from 1."""
        if self.trip is not None:
            return self.trip.as_text()
        first_of_person = np.searchsorted(self.person.codes, self.person.codes)
        return pa.array(np.arange(1, len(self) + 1) - first_of_person).cast(pa.string())

    def ids(self) -> pd.DataFrame:
        return pa.table(
            {"user_id": self.user_ids.as_text(), "trip_id": self.trip_names()}
        ).to_pandas()

    def columns(self) -> dict[str, Any]:
        return {**self.ids(), "start": self.start.to_pandas(), "end": self.end.to_pandas()}
