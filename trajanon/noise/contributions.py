"""From trips to the exact count of every possible key. One person changes these by N at most."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from trajanon.areas.cell_map import OUTSIDE
from trajanon.areas.following import to_sequences
from trajanon.areas.zones.zone_map import ZoneMap
from trajanon.core.errors import InputError
from trajanon.core.kernels import Ints
from trajanon.core.times import NO_TIME
from trajanon.noise.cut import scramble, within_limit
from trajanon.products.noisy import NoisyCounts, require_few_rows
from trajanon.products.product import SlottedTrips
from trajanon.trips.slots import NO_GROUP, WHOLE_DAY, SlotSettings, clock_parts, require_local_clock
from trajanon.trips.table import Trips
from trajanon.trips.tracks import Tracks


@dataclass(frozen=True, eq=False)
class Keys:
    """Each slot with each row of `cells`. They follow from the options alone."""

    product: NoisyCounts
    zones: ZoneMap
    slots: list[str]
    cells: Ints
    """Sorted rows of one cell, or of two. A trip's end may be outside, after the last zone."""
    groups: Sequence[str]
    chosen: SlotSettings

    @classmethod
    def of(
        cls, product: NoisyCounts, zones: ZoneMap, chosen: SlotSettings, groups: Sequence[str] = ()
    ) -> "Keys":
        groups = list(dict.fromkeys(" ".join(name.split()) for name in groups))
        if any(name[:1] in "=+-@" for name in groups):
            raise InputError("A name in `groups` is empty, or starts like a formula. Rename it.")
        parts = [groups] * bool(groups)
        parts += [names for _, names in clock_parts(np.empty(0, np.int64), chosen)]
        slots = [" ".join(words) for words in itertools.product(*parts)]
        cells = product.possible_rows(zones)
        require_few_rows(len(slots) * len(cells))
        return cls(product, zones, slots if parts else [WHOLE_DAY], cells, groups, chosen)

    def __len__(self) -> int:
        return len(self.slots) * len(self.cells)

    def table(self, counts: Ints) -> pd.DataFrame:
        codes = pa.array([*self.zones.codes.to_pylist(), OUTSIDE])
        cells = (codes.take(own).to_pandas() for own in np.tile(self.cells, (len(self.slots), 1)).T)
        columns = dict(zip(self.product.columns, cells, strict=True))
        return pd.DataFrame(
            {"slot": np.repeat(self.slots, len(self.cells)), **columns, "count": counts}
        )

    def find(self, cells: Ints) -> Ints:
        """Each row's place in `self.cells`, or -1."""
        weights = [len(self.zones) + 1, 1][-cells.shape[1] :]
        known, wanted = self.cells @ weights, cells.astype(np.int64) @ weights
        at = known.searchsorted(wanted).clip(max=len(known) - 1)
        return np.where(known[at] == wanted, at, -1)


def exact_counts(
    trips: Trips, keys: Keys, slots: SlotSettings, interpolate: bool, most: int
) -> tuple[Ints, dict[str, Any]]:
    """The counts once each person is cut to `most` entries, and the private figures of the cut."""
    sequences = keys.product.counted_trips(to_sequences(trips, keys.zones, interpolate))
    slot = _slot_of_trips(trips, slots, keys.groups)
    records = keys.product.entries(SlottedTrips(sequences, slot, k=1)).records
    trip, cells = records.trip, records.cells.values.reshape(-1, keys.cells.shape[1])
    slot, place = slot[trip], keys.find(cells)
    has_key = (slot >= 0) & (place >= 0)
    key, trip = (slot * len(keys.cells) + place)[has_key], trip[has_key]

    owner = trips.index.person.codes
    salt = np.zeros(len(trips.index.person.names), np.uint64)
    np.add.at(salt, owner, np.concatenate(trips.in_parts()[0].map(_salt_of_trips).gather()))
    person = owner[trip]
    is_kept = within_limit(person, salt[person], key, most)
    own = np.bincount(person)
    figures = {
        "people": int(np.count_nonzero(own)),
        "people_cut": int((own > most).sum()),
        "before_cut": len(key),
        "after_cut": int(is_kept.sum()),
        "without_key": int((~has_key).sum()),
    }
    return np.bincount(key[is_kept], minlength=len(keys)), figures


def _slot_of_trips(trips: Trips, chosen: SlotSettings, groups: Sequence[str]) -> Ints:
    """Under 0 for a trip of another group, or one that needs a time and has none."""
    start, slot = trips.index.start, np.zeros(len(trips), np.int64)
    if groups and (given := trips.index.group) is not None:
        number = {name: at for at, name in enumerate(groups)}
        spelled = [*given.names.to_pylist(), NO_GROUP]
        slot += np.array([number.get(" ".join(name.split()), -1) for name in spelled])[given.codes]
    parts = clock_parts(start.clock(), chosen)
    if not parts:
        return slot
    if not all("times" in layout for layout in trips.log.understood):
        raise InputError("Slots need times, and the input has none. Name a `time_column`.")
    require_local_clock(start, trips.log.timezone, "`time_slots` or `split_weekend`")
    for codes, names in parts:
        slot = slot * len(names) + codes
    return np.where(start.instant == NO_TIME, -1, slot)


def _salt_of_trips(trips: Tracks) -> Ints:
    first = trips.offsets[:-1]
    return scramble(trips.lon[first], trips.lat[first], trips.index.start.instant)
