"""Fixes as they were read: usable, but neither sorted nor cleaned."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import pyarrow as pa

from trajanon.kernels import Floats, Ints
from trajanon.model.times import Times


@dataclass(frozen=True, eq=False)
class Ids:
    """A text id for each row. `names` is sorted, so codes do not depend on the order of rows."""

    codes: Ints
    names: pa.Array

    def take(self, rows: Any) -> "Ids":
        return Ids(self.codes[rows], self.names)

    def as_text(self) -> pa.Array:
        return self.names.take(self.codes)


@dataclass(frozen=True)
class Intake:
    """What was read, how it was understood, and what has been dropped since."""

    rows: int
    people_from: str
    dropped: Mapping[str, int] = field(default_factory=dict)
    settings: Mapping[str, Any] = field(default_factory=dict)
    """The parameters of the steps so far. They are published, so no name of a column or file."""

    def dropping(self, dropped: Mapping[str, int]) -> "Intake":
        totals = dict(self.dropped)
        for reason, count in dropped.items():
            if count:
                totals[reason] = totals.get(reason, 0) + int(count)
        return replace(self, dropped=totals)

    def using(self, settings: Mapping[str, Any]) -> "Intake":
        return replace(self, settings={**self.settings, **settings})

    def describe_dropped(self) -> str:
        return ", ".join(f"{reason}: {count:,}" for reason, count in self.dropped.items())


@dataclass(frozen=True, eq=False)
class Fixes:
    """One entry a fix in each array."""

    person: Ids
    trip: Ids | None
    time: Times
    lon: Floats
    lat: Floats
    intake: Intake

    def __len__(self) -> int:
        return len(self.lon)
