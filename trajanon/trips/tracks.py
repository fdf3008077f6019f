"""Clean trips."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import shapely

from trajanon.core.frames import geodataframe, trajectory_collection
from trajanon.core.kernels import Flags, Floats, Ints
from trajanon.core.ragged import offsets_of, owners_of, positions_in
from trajanon.core.times import Times
from trajanon.core.twins import merge_twins
from trajanon.core.workers import Parts
from trajanon.io.fixes import Ids, InputLog

if TYPE_CHECKING:
    import geopandas as gpd

ONE_FIX = "one-fix trip"


@dataclass(frozen=True, eq=False)
class TripIndex:
    """Whose each trip is and when it took place: the link back to people."""

    person: Ids
    trip: Ids | None
    start: Times
    end: Times
    group: Ids | None = None
    given: Ids | None = None
    """The ids as they were read, where some are twins and `person` has one code for them."""

    def __len__(self) -> int:
        return len(self.person.codes)

    @property
    def user_ids(self) -> Ids:
        return self.given or self.person

    def with_twins_merged(self) -> "TripIndex":
        person = merge_twins(self.person)
        return self if person is self.person else replace(self, person=person, given=self.person)

    def take(self, rows: Ints) -> "TripIndex":
        trip, group = self.trip and self.trip.take(rows), self.group and self.group.take(rows)
        times = (self.start.take(rows), self.end.take(rows))
        given = self.given and self.given.take(rows)
        return TripIndex(self.person.take(rows), trip, *times, group, given)

    def followed_by(self, other: "TripIndex") -> "TripIndex":
        """Both must come from one input, so that their codes mean the same."""

        def ids(first: Ids, second: Ids) -> Ids:
            return Ids(np.concatenate([first.codes, second.codes]), first.names)

        return TripIndex(
            ids(self.person, other.person),
            self.trip and other.trip and ids(self.trip, other.trip),
            Times.concatenate([self.start, other.start]),
            Times.concatenate([self.end, other.end]),
            given=self.given and other.given and ids(self.given, other.given),
        )

    def each_trip_a_person(self) -> "TripIndex":
        numbers = pa.array(np.arange(1, len(self) + 1)).cast(pa.string())
        padded = pc.utf8_lpad(numbers, len(str(len(self))), "0")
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


@dataclass(frozen=True, eq=False, repr=False)
class Trips:
    """Clean trips of two fixes or more, in order of person and time. This is personal data."""

    index: TripIndex
    offsets: Ints
    lon: Floats
    lat: Floats
    time: Times
    log: InputLog
    lone_fixes: "Trips | None" = None
    """A fix of each lone check-in or stay. They are in no trip, but they put a person at risk."""

    def __len__(self) -> int:
        return len(self.index)

    def __repr__(self) -> str:
        return f"<Trips: {len(self):,} trips of {self.people:,} people, {self.offsets[-1]:,} fixes>"

    @property
    def people(self) -> int:
        """How many people have a trip."""
        return self.index.count_people()

    @property
    def dropped(self) -> dict[str, int]:
        """How many fixes of the input are in no trip, by reason."""
        return dict(self.log.dropped)

    def to_geodataframe(self) -> "gpd.GeoDataFrame":
        """A line for each trip, with `user_id`, `trip_id`, `start`, `end` and `fixes`."""
        lines = shapely.linestrings(self.lon, self.lat, indices=owners_of(self.offsets))
        return geodataframe({**self.index.columns(), "fixes": np.diff(self.offsets)}, lines)

    def to_trajectory_collection(self) -> Any:
        """A MovingPandas TrajectoryCollection, with a trajectory a trip and the person as its
        object. It needs times, and gives them in UTC where the offsets are known."""
        return trajectory_collection(
            self.index.ids(), self.offsets, self.lon, self.lat, self.time.instant
        )

    def take(self, rows: Ints) -> "Trips":
        lengths = np.diff(self.offsets)[rows]
        fixes = positions_in(self.offsets[rows], lengths)
        columns = (self.lon[fixes], self.lat[fixes], self.time.take(fixes))
        index = self.index.take(rows)
        return Trips(index, offsets_of(lengths), *columns, self.log, self.lone_fixes)

    def with_lone_fixes(self) -> "Trips":
        """Each lone fix becomes a trip of one fix."""
        if not self.lone_fixes:
            return self
        parts = (self, self.lone_fixes)
        dropped = {why: n for why, n in self.log.dropped.items() if why != ONE_FIX}
        joined = Trips(
            self.index.followed_by(self.lone_fixes.index),
            offsets_of(np.concatenate([np.diff(part.offsets) for part in parts])),
            np.concatenate([part.lon for part in parts]),
            np.concatenate([part.lat for part in parts]),
            Times.concatenate([part.time for part in parts]),
            replace(self.log, dropped=dropped).dropping(self.lone_fixes.log.dropped),
        )
        return joined.take(np.lexsort((joined.index.start.instant, joined.index.person.codes)))

    def without(self, unwanted: Flags, reason: str) -> "Trips":
        """The other trips, with the fixes of these counted as dropped."""
        if not unwanted.any():
            return self
        log = self.log.dropping({reason: np.diff(self.offsets)[unwanted].sum()})
        return replace(self.take(np.flatnonzero(~unwanted)), log=log)

    def with_twins_merged(self) -> "Trips":
        """For clean trips. Until then twins stay apart, as their tracks may overlap in time."""
        index = self.index.with_twins_merged()
        if index is self.index:
            return self
        seen = None if self.lone_fixes is None else self.lone_fixes.with_twins_merged()
        merged = replace(self, index=index, lone_fixes=seen)
        return merged.take(np.lexsort((index.start.instant, index.person.codes)))

    def count_lone_fixes(self) -> int:
        return len(self.lone_fixes or ())

    def each_trip_a_person(self) -> "Trips":
        return replace(self, index=self.index.each_trip_a_person(), lone_fixes=None)

    def in_parts(self) -> tuple[Parts["Trips"], list[slice]]:
        """Parts that hold whole people, and their rows. People are numbered only in `index`."""
        return Parts([self]), [slice(0, len(self))]

    def batch(self, trips: slice) -> tuple[slice, Ints]:
        """The fixes of a range of trips, and the trips' offsets among those."""
        offsets = self.offsets[trips.start : trips.stop + 1]
        return slice(offsets[0], offsets[-1]), offsets - offsets[0]
