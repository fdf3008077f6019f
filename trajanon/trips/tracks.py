"""The fixes of clean trips, in flat arrays."""

from dataclasses import dataclass, replace

import numpy as np

from trajanon.core.kernels import Flags, Floats, Ints
from trajanon.core.ragged import offsets_of, positions_in
from trajanon.core.times import Times
from trajanon.io.fixes import InputLog
from trajanon.trips.index import TripIndex

ONE_FIX = "one-fix trip"


@dataclass(frozen=True, eq=False, repr=False)
class Tracks:
    """The trips of one partition of people, in order of person and time, with their fixes."""

    index: TripIndex
    offsets: Ints
    lon: Floats
    lat: Floats
    time: Times
    log: InputLog
    lone_fixes: "Tracks | None" = None
    """One fix for each lone check-in or stay. They are in no trip, but can identify a person."""

    def __len__(self) -> int:
        return len(self.index)

    def take(self, rows: Ints) -> "Tracks":
        lengths = np.diff(self.offsets)[rows]
        fixes = positions_in(self.offsets[rows], lengths)
        columns = (self.lon[fixes], self.lat[fixes], self.time.take(fixes))
        index = self.index.take(rows)
        return Tracks(index, offsets_of(lengths), *columns, self.log, self.lone_fixes)

    def with_lone_fixes(self) -> "Tracks":
        """These trips, plus a one-fix trip for each lone fix."""
        if not self.lone_fixes:
            return self
        parts = (self, self.lone_fixes)
        dropped = {why: n for why, n in self.log.dropped.items() if why != ONE_FIX}
        joined = Tracks(
            self.index.followed_by(self.lone_fixes.index),
            offsets_of(np.concatenate([np.diff(part.offsets) for part in parts])),
            np.concatenate([part.lon for part in parts]),
            np.concatenate([part.lat for part in parts]),
            Times.concatenate([part.time for part in parts]),
            replace(self.log, dropped=dropped).dropping(self.lone_fixes.log.dropped),
        )
        return joined.take(np.lexsort((joined.index.start.instant, joined.index.person.codes)))

    def without(self, unwanted: Flags, reason: str) -> "Tracks":
        """The trips without the `unwanted` ones, whose fixes are logged as dropped for `reason`."""
        if not unwanted.any():
            return self
        rows = unwanted if self.log.is_trip_table else np.diff(self.offsets)[unwanted]
        log = self.log.dropping({reason: rows.sum()})
        return replace(self.take(np.flatnonzero(~unwanted)), log=log)

    def with_twins_merged(self) -> "Tracks":
        """The trips with twin ids (see `core.ids`) merged into one person.

        Call this only after cleaning, because the tracks of twins may overlap in time.
        """
        index = self.index.with_twins_merged()
        if index is self.index:
            return self
        seen = None if self.lone_fixes is None else self.lone_fixes.with_twins_merged()
        merged = replace(self, index=index, lone_fixes=seen)
        return merged.take(np.lexsort((index.start.instant, index.person.codes)))

    def batch(self, trips: slice) -> tuple[slice, Ints]:
        """The slice of the fixes of a range of trips, and the trips' offsets within that slice."""
        offsets = self.offsets[trips.start : trips.stop + 1]
        return slice(offsets[0], offsets[-1]), offsets - offsets[0]
