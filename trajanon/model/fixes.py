"""Fixes as they were read: usable, but neither sorted nor cleaned."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import pyarrow as pa

from trajanon.kernels import Floats, Ints
from trajanon.model.times import Times

PERSON, TRIP = "person", "trip"
"""The units that a release can protect."""


@dataclass(frozen=True, eq=False)
class Ids:
    """A text id for each row. `names` is sorted, so codes do not depend on the order of rows."""

    codes: Ints
    names: pa.Array

    def take(self, rows: Any) -> "Ids":
        return Ids(self.codes[rows], self.names)

    def as_text(self) -> pa.Array:
        """Empty where a row has no id."""
        return self.names.take(pa.array(self.codes, mask=self.codes < 0)).fill_null("")


@dataclass(frozen=True)
class Intake:
    """What was read, how it was understood, and what has been dropped since."""

    rows: int
    people_from: str
    unit: str | None = PERSON
    located: int | None = None
    """Rows with usable coordinates."""
    people: int | None = None
    """People among those rows."""
    understood: tuple[Mapping[str, Any], ...] = ()
    notes: tuple[str, ...] = ()
    dropped: Mapping[str, int] = field(default_factory=dict)
    settings: Mapping[str, Any] = field(default_factory=dict)
    """The parameters of the steps so far. They are published, so no name of a column or file."""
    is_independent: bool = False
    """Whether each person's trips follow from their own rows alone."""
    by: str | None = None
    timezone: str | None = None

    def dropping(self, dropped: Mapping[str, int]) -> "Intake":
        totals = dict(self.dropped)
        for reason, count in dropped.items():
            if count:
                totals[reason] = totals.get(reason, 0) + int(count)
        return replace(self, dropped=totals)

    def noting(self, note: str) -> "Intake":
        return replace(self, notes=(*self.notes, note))

    def using(self, settings: Mapping[str, Any]) -> "Intake":
        return replace(self, settings={**self.settings, **settings})

    def describe_dropped(self) -> str:
        return ", ".join(f"{reason}: {count:,}" for reason, count in self.dropped.items())


class Spans(NamedTuple):
    """By trip code: when a trip that came as one line began and ended, as far as is known."""

    start: Times
    end: Times


@dataclass(frozen=True, eq=False)
class Fixes:
    """One entry a fix in each array."""

    person: Ids
    trip: Ids | None
    time: Times
    lon: Floats
    lat: Floats
    intake: Intake
    spans: Spans | None = None
    group: Ids | None = None

    def __len__(self) -> int:
        return len(self.lon)
