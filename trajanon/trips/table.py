"""The table of trips. It is on this machine, while the fixes may stay on a cluster."""

from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import pairwise
from typing import Any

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


@dataclass(frozen=True)
class _Summary:
    index: TripIndex
    lengths: Ints
    log: InputLog
    lone_fixes: int


@dataclass(frozen=True, eq=False, repr=False)
class Trips:
    """Clean trips of two fixes or more, in order of person and time. This is personal data."""

    index: TripIndex
    offsets: Ints
    """Where each trip's fixes begin, among those of all partitions."""
    log: InputLog
    partitions: Parts[Tracks]
    bounds: list[int]
    """The first trip of each partition, and the end of the last."""
    lone_fixes: int

    @classmethod
    def of(cls, partitions: Parts[Tracks]) -> "Trips":
        partitions, found = partitions.keep(_summarize, "Collecting trips")
        return cls(
            _joined([each.index for each in found]),
            offsets_of(np.concatenate([each.lengths for each in found])),
            reduce(InputLog.plus, (each.log for each in found)),
            partitions,
            offsets_of(np.array([len(each.index) for each in found])).tolist(),
            sum(each.lone_fixes for each in found),
        )

    def __len__(self) -> int:
        return len(self.index)

    def __repr__(self) -> str:
        return f"<Trips: {len(self):,} trips of {self.people:,} people, {self.offsets[-1]:,} fixes>"

    @property
    def people(self) -> int:
        """How many people have a trip."""
        return self.index.count_people()

    @cached_property
    def has_paths(self) -> bool:
        """False where nearly all trips are only their two ends. Nobody was seen between those."""
        lengths = np.diff(self.offsets)
        pairs, longer = np.count_nonzero(lengths == 2), np.count_nonzero(lengths > 2)
        return not self.log.is_trip_table and bool(pairs <= _PAIRS_FOR_A_PATH * longer)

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
        index = replace(whole.index, person=self.index.person, given=self.index.given)
        return replace(whole, index=index, lone_fixes=seen)

    def in_parts(self) -> tuple[Parts[Tracks], list[slice]]:
        """The partitions that have trips, and their rows. Only `index` numbers all the people."""
        rows = [slice(*ends) for ends in pairwise(self.bounds)]
        filled = [at for at, each in enumerate(rows) if each.stop > each.start] or [0]
        return self.partitions.take(filled), [rows[at] for at in filled]

    def each_trip_a_person(self) -> "Trips":
        return replace(self, index=self.index.each_trip_a_person(), lone_fixes=0)

    def with_lone_fixes(self) -> "Trips":
        """Each lone fix becomes a trip of one fix."""
        if not self.lone_fixes:
            return self
        trips = Trips.of(self.partitions.map(Tracks.with_lone_fixes))
        dropped = {why: count for why, count in trips.log.dropped.items() if why != ONE_FIX}
        return replace(trips, log=replace(self.log, dropped=dropped), lone_fixes=0)


def _summarize(trips: Tracks) -> _Summary:
    return _Summary(trips.index, np.diff(trips.offsets), trips.log, len(trips.lone_fixes or ()))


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
