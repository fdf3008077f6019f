"""Clean trips whose fixes stay on the workers. Whose each is, and when, is known here."""

from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa

from trajanon.core.cluster import Spread
from trajanon.core.kernels import Ints
from trajanon.core.ragged import offsets_of
from trajanon.core.times import Times
from trajanon.io.fixes import Ids, InputLog
from trajanon.io.values.ids import concatenate_ids
from trajanon.trips.tracks import ONE_FIX, TripIndex, Trips


@dataclass(frozen=True)
class _Summary:
    index: TripIndex
    lengths: Ints
    log: InputLog
    lone_fixes: int


class SpreadTrips(Trips):
    """Asking for the fixes themselves, as `to_geodataframe` does, brings them all here."""

    _parts: Spread[Trips]
    _bounds: list[int]
    _lone: int

    def __init__(self, **known: Any) -> None:
        vars(self).update(known)

    @classmethod
    def of(cls, parts: Spread[Trips]) -> tuple["SpreadTrips", list[InputLog]]:
        """They still lack a log, which is to be made of those of the parts."""
        parts, found = parts.keep(_summarize, "Collecting trips")
        trips = cls(
            index=_joined([each.index for each in found]),
            offsets=offsets_of(np.concatenate([each.lengths for each in found])),
            _parts=parts,
            _bounds=offsets_of(np.array([len(each.index) for each in found])).tolist(),
            _lone=sum(each.lone_fixes for each in found),
        )
        return trips, [each.log for each in found]

    def changed(self, **changes: Any) -> "SpreadTrips":
        known = {name: value for name, value in vars(self).items() if name != "gathered"}
        return SpreadTrips(**{**known, **changes})

    def __getattr__(self, name: str) -> Any:
        if name not in ("lon", "lat", "time"):
            raise AttributeError(name)
        return getattr(self.gathered, name)

    @property
    def lone_fixes(self) -> Trips | None:
        return self.gathered.lone_fixes

    @cached_property
    def gathered(self) -> Trips:
        parts = self._parts.gather("Collecting fixes")
        seen = None
        if self._lone:
            lone = [part.lone_fixes for part in parts if part.lone_fixes is not None]
            dropped = reduce(InputLog.plus, (each.log for each in lone)).dropped
            seen = _in_memory(lone, replace(self.log, dropped=dropped))
        whole = _in_memory(parts, self.log)
        index = replace(whole.index, person=self.index.person, given=self.index.given)
        return replace(whole, index=index, lone_fixes=seen)

    def in_parts(self) -> tuple[Spread[Trips], list[slice]]:
        rows = [slice(*ends) for ends in pairwise(self._bounds)]
        filled = [at for at, each in enumerate(rows) if each.stop > each.start] or [0]
        return self._parts.take(filled), [rows[at] for at in filled]

    def count_lone_fixes(self) -> int:
        return self._lone

    def each_trip_a_person(self) -> "SpreadTrips":
        return self.changed(index=self.index.each_trip_a_person(), _lone=0)

    def with_lone_fixes(self) -> "SpreadTrips":
        if not self._lone:
            return self
        trips, logs = SpreadTrips.of(self._parts.map(Trips.with_lone_fixes))
        dropped = reduce(InputLog.plus, logs).dropped
        dropped = {reason: count for reason, count in dropped.items() if reason != ONE_FIX}
        return trips.changed(log=replace(self.log, dropped=dropped), _lone=0)


def _summarize(trips: Trips) -> _Summary:
    return _Summary(trips.index, np.diff(trips.offsets), trips.log, trips.count_lone_fixes())


def _joined(parts: list[TripIndex]) -> TripIndex:
    """Their people are in order, and none is in two."""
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
    )


def _in_memory(parts: list[Trips], log: InputLog) -> Trips:
    return Trips(
        _joined([part.index for part in parts]),
        offsets_of(np.concatenate([np.diff(part.offsets) for part in parts])),
        np.concatenate([part.lon for part in parts]),
        np.concatenate([part.lat for part in parts]),
        Times.concatenate([part.time for part in parts]),
        log,
    )
