"""From trips to the exact count of every possible key. One person changes these by N at most."""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from trajanon.areas.cell_map import OUTSIDE
from trajanon.areas.following import cells_of_trips
from trajanon.areas.zones.zone_map import ZoneMap
from trajanon.core.errors import InputError
from trajanon.core.kernels import Ints
from trajanon.core.ragged import Ragged, owners_of
from trajanon.core.times import NO_TIME
from trajanon.noise.cut import scramble, within_limit
from trajanon.publication.release import WHOLE_DAY
from trajanon.trips.slots import clock_parts, require_local_clock
from trajanon.trips.tracks import Trips

_MOST_KEYS = 5_000_000


@dataclass(frozen=True, eq=False)
class Keys:
    """Each slot with each row of `cells`. They follow from the options alone."""

    kind: str
    zones: ZoneMap
    slots: list[str]
    cells: Ints
    """Sorted rows of one cell, or of two. A trip's end may be outside, after the last zone."""

    @classmethod
    def of(cls, kind: str, zones: ZoneMap, options: Mapping[str, Any]) -> "Keys":
        parts = clock_parts(np.empty(0, np.int64), options["time_slots"], options["split_weekend"])
        slots = [" ".join(words) for words in itertools.product(*(names for _, names in parts))]
        if len(slots) * len(zones) ** (2 if kind == "od" else 1) > _MOST_KEYS:
            raise InputError(f"There are over {_MOST_KEYS:,} counts. Use fewer cells or slots.")
        if kind == "flows":
            cells = zones.neighbours()
            if not len(cells):
                raise InputError("No two zones touch, so there is no flow. Use trajanon dp od.")
        else:
            cells = np.argwhere(np.ones([len(zones) + 1] * 2 if kind == "od" else len(zones)))
        if kind == "od" and OUTSIDE in zones.codes.to_pylist():
            raise InputError(
                f'A zone has the code "{OUTSIDE}", which stands for all that lies in no zone. '
                "Give it another."
            )
        return cls(kind, zones, slots if parts else [WHOLE_DAY], cells)

    def __len__(self) -> int:
        return len(self.slots) * len(self.cells)

    def find(self, cells: Ints) -> Ints:
        """Each row's place in `self.cells`, or -1."""
        weights = [len(self.zones) + 1, 1][-cells.shape[1] :]
        known, wanted = self.cells @ weights, cells.astype(np.int64) @ weights
        at = known.searchsorted(wanted).clip(max=len(known) - 1)
        return np.where(known[at] == wanted, at, -1)


def exact_counts(
    trips: Trips, keys: Keys, options: Mapping[str, Any]
) -> tuple[Ints, dict[str, Any]]:
    """The counts after the cut, and the private figures of the cut."""
    routes = cells_of_trips(trips, keys.zones, options["interpolate"], keys.kind == "od")
    trip, cells = _events(keys.kind, routes)
    slot, place = _slot_of_trips(trips, options)[trip], keys.find(cells)
    has_key = (slot >= 0) & (place >= 0)
    key, trip = (slot * len(keys.cells) + place)[has_key], trip[has_key]

    owner = trips.index.person.codes
    salt = np.zeros(len(trips.index.person.names), np.uint64)
    np.add.at(salt, owner, np.concatenate(trips.in_parts()[0].map(_salt_of_trips).gather()))
    person = owner[trip]
    is_kept = within_limit(person, salt[person], key, options["max_per_person"])
    own = np.bincount(person)
    figures = {
        "people": int(np.count_nonzero(own)),
        "people_cut": int((own > options["max_per_person"]).sum()),
        "before_cut": len(key),
        "after_cut": int(is_kept.sum()),
        "without_key": int((~has_key).sum()),
    }
    return np.bincount(key[is_kept], minlength=len(keys)), figures


def _events(kind: str, routes: Ragged) -> tuple[Ints, Ints]:
    """The trip and the cells of each thing to count."""
    if kind == "od":
        return np.flatnonzero(routes.lengths), np.column_stack(routes.ends(1))
    trip = owners_of(routes.offsets)
    if kind == "visits":
        return trip, routes.values[:, None]
    at = np.flatnonzero(routes.has_successor())
    return trip[at], np.column_stack([routes.values[at], routes.values[at + 1]])


def _slot_of_trips(trips: Trips, options: Mapping[str, Any]) -> Ints:
    """-1 for a trip that needs a time and has none."""
    start, slot = trips.index.start, np.zeros(len(trips), np.int64)
    parts = clock_parts(start.clock(), options["time_slots"], options["split_weekend"])
    if not parts:
        return slot
    if not all("times" in layout for layout in trips.log.understood):
        raise InputError("Slots need times, and the input has none. Name a `time_column`.")
    require_local_clock(start, trips.log.timezone, "`time_slots` or `split_weekend`")
    for codes, names in parts:
        slot = slot * len(names) + codes
    return np.where(start.instant == NO_TIME, -1, slot)


def _salt_of_trips(trips: Trips) -> Ints:
    first = trips.offsets[:-1]
    return scramble(trips.lon[first], trips.lat[first], trips.index.start.instant)
