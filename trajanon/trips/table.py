"""The table of trips. It is on this machine, while the fixes may stay on a cluster."""

from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import shapely
from geopandas import GeoDataFrame as GeoDataFrame

from trajanon.core.frames import geodataframe, trajectory_collection
from trajanon.core.ids import Ids
from trajanon.core.kernels import Ints
from trajanon.core.ragged import offsets_of, owners_of, with_gaps
from trajanon.core.times import Times
from trajanon.core.workers import Parts
from trajanon.io.fixes import InputLog
from trajanon.io.values.ids import concatenate_ids
from trajanon.trips.index import TripIndex
from trajanon.trips.tracks import ONE_FIX, Tracks

_PAIRS_FOR_A_PATH = 9


class _Sizes(NamedTuple):
    """Of one partition."""

    trips: int
    fixes: int
    ids: int
    people: int
    pairs: int
    longer: int
    lone_fixes: int


@dataclass(frozen=True, eq=False, repr=False)
class Trips:
    """Cleaned trips with their fixes, in order of person and time. This is personal data."""

    log: InputLog
    partitions: Parts[Tracks]
    sizes: list[_Sizes]

    @classmethod
    def of(cls, partitions: Parts[Tracks]) -> "Trips":
        partitions, found = partitions.keep(_summarize, "Collecting trips")
        logs, sizes = zip(*found, strict=True)
        return cls(reduce(InputLog.plus, logs), partitions, list(sizes))

    @cached_property
    def index(self) -> TripIndex:
        """It brings a row for each trip to this machine, and so does `offsets`."""
        return _joined(self.partitions.map(_index_of).gather())

    @cached_property
    def offsets(self) -> Ints:
        return offsets_of(np.concatenate(self.partitions.map(_lengths_of).gather()))

    @cached_property
    def total(self) -> _Sizes:
        return _Sizes(*map(sum, zip(*self.sizes, strict=True)))

    def __len__(self) -> int:
        return self.total.trips

    def __repr__(self) -> str:
        return f"<Trips: {len(self):,} trips of {self.people:,} people, {self.total.fixes:,} fixes>"

    @property
    def people(self) -> int:
        """How many people have a trip."""
        return self.total.people

    @property
    def lone_fixes(self) -> int:
        return self.total.lone_fixes

    @property
    def has_paths(self) -> bool:
        """False where nearly all trips are only their two ends. Nobody was seen between those."""
        pairs, longer = self.total.pairs, self.total.longer
        return not self.log.is_trip_table and pairs <= _PAIRS_FOR_A_PATH * longer

    def given_ids(self) -> Ids:
        """Each once, with no row for a trip."""
        return concatenate_ids(self.partitions.map(_ids_of).gather())

    @property
    def dropped(self) -> dict[str, int]:
        """How many fixes of the input are in no trip, by reason."""
        return dict(self.log.dropped)

    def to_geodataframe(self) -> GeoDataFrame:
        """A line for each trip, with `user_id`, `trip_id`, `start`, `end` and `fixes`."""
        fixes = self.gathered()
        lines = shapely.linestrings(fixes.lon, fixes.lat, indices=owners_of(self.offsets))
        return geodataframe({**self.index.columns(), "fixes": np.diff(self.offsets)}, lines)

    def to_trajectory_collection(self) -> Any:
        """A MovingPandas TrajectoryCollection, with a trajectory a trip and the person as its
        object. It needs times, and gives them in UTC where the offsets are known."""
        fixes = self.gathered()
        return trajectory_collection(
            self.index.ids(), self.offsets, fixes.lon, fixes.lat, fixes.time.instant
        )

    def gathered(self) -> Tracks:
        """All fixes on this machine. No step of a job calls this, as they may not fit."""
        parts, seen = self.partitions.gather("Collecting fixes"), None
        if self.lone_fixes:
            lone = [part.lone_fixes for part in parts if part.lone_fixes is not None]
            dropped = reduce(InputLog.plus, (each.log for each in lone)).dropped
            seen = _in_memory(lone, replace(self.log, dropped=dropped))
        whole = _in_memory(parts, self.log)
        return replace(whole, lone_fixes=seen)

    def in_parts(self) -> tuple[Parts[Tracks], list[slice]]:
        """The partitions that have trips, and their rows. Only `index` numbers all the people."""
        filled = [at for at, each in enumerate(self.sizes) if each.trips] or [0]
        firsts = self.before_each("trips")
        rows = [slice(a, a + self.sizes[at].trips) for a, at in zip(firsts, filled, strict=True)]
        return self.partitions.take(filled), rows

    def before_each(self, size: str) -> list[int]:
        """For each partition of `in_parts`: the trips, fixes or ids of those before it."""
        sums = offsets_of(np.array([getattr(each, size) for each in self.sizes])).tolist()
        return [sums[at] for at, each in enumerate(self.sizes) if each.trips] or [0]

    def each_trip_a_person(self) -> "Trips":
        firsts = offsets_of(np.array([each.trips for each in self.sizes]))[:-1].tolist()
        sizes = [own._replace(ids=own.trips, people=own.trips, lone_fixes=0) for own in self.sizes]
        return Trips(self.log, self.partitions.map(_numbered, len(self), each=firsts), sizes)

    def with_lone_fixes(self) -> "Trips":
        """Each lone fix becomes a trip of one fix."""
        if not self.lone_fixes:
            return self
        trips = Trips.of(self.partitions.map(Tracks.with_lone_fixes))
        dropped = {why: count for why, count in trips.log.dropped.items() if why != ONE_FIX}
        return replace(trips, log=replace(self.log, dropped=dropped))


def _summarize(trips: Tracks) -> tuple[InputLog, _Sizes]:
    index, lengths = trips.index, np.diff(trips.offsets)
    return trips.log, _Sizes(
        len(index), int(lengths.sum()), len(index.person.names), index.count_people(),
        int((lengths == 2).sum()), int((lengths > 2).sum()), len(trips.lone_fixes or ()),
    )  # fmt: skip


def _index_of(trips: Tracks) -> TripIndex:
    return trips.index


def _lengths_of(trips: Tracks) -> Ints:
    return np.diff(trips.offsets)


def _ids_of(trips: Tracks) -> Ids:
    return trips.index.user_ids.take(slice(0))


def _numbered(trips: Tracks, before: int, of: int) -> Tracks:
    return replace(trips, index=trips.index.each_trip_a_person(before, of), lone_fixes=None)


def _joined(parts: list[TripIndex]) -> TripIndex:
    """Their people are in order, and none is in two."""
    if len(parts) == 1:
        return parts[0]
    people = [part.person for part in parts]
    firsts = offsets_of(np.array([len(ids.names) for ids in people])).tolist()
    codes = np.concatenate([ids.codes + first for ids, first in zip(people, firsts, strict=False)])
    trips = [part.trip for part in parts if part.trip]
    groups = [part.group for part in parts if part.group]
    return TripIndex(
        Ids(codes, pa.concat_arrays([ids.names for ids in people])),
        concatenate_ids(trips) if trips else None,
        Times.concatenate([part.start for part in parts]),
        Times.concatenate([part.end for part in parts]),
        concatenate_ids(groups) if groups else None,
        concatenate_ids([p.user_ids for p in parts]) if any(p.given for p in parts) else None,
        with_gaps([part.metres for part in parts], list(map(len, parts))),
    )


def _in_memory(parts: list[Tracks], log: InputLog) -> Tracks:
    return Tracks(
        _joined([part.index for part in parts]),
        offsets_of(np.concatenate([np.diff(part.offsets) for part in parts])),
        np.concatenate([part.lon for part in parts]),
        np.concatenate([part.lat for part in parts]),
        Times.concatenate([part.time for part in parts]),
        log,
    )
