"""Fixes as they were read: usable, but neither sorted nor cleaned."""

import operator
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import pyarrow as pa

from trajanon.core.ids import Ids
from trajanon.core.kernels import Floats
from trajanon.core.times import Times
from trajanon.io.stations import Stations

PERSON, VEHICLE, DEVICE, TRIP = "person", "vehicle", "device", "trip"
"""The units that a release can protect."""
TRIP_TABLE = "trip_table"


class Counted(str):
    """A note for the user, whose counts can be added up over partitions of the people."""

    template: str
    counts: tuple[int, ...]

    @classmethod
    def of(cls, template: str, *counts: Any) -> "Counted":
        note = cls(template.format(*counts))
        note.template, note.counts = template, tuple(map(int, counts))
        return note


@dataclass(frozen=True)
class InputLog:
    """What was read, how it was understood, and what has been dropped since."""

    rows: int
    people_from: str
    unit: str | None = PERSON
    located: int | None = None
    """The number of rows with usable coordinates."""
    people: int | None = None
    """The number of people in those rows."""
    understood: tuple[Mapping[str, Any], ...] = ()
    notes: tuple[str, ...] = ()
    dropped: Mapping[str, int] = field(default_factory=dict)
    settings: Mapping[str, Any] = field(default_factory=dict)
    """The parameters of the steps so far. They are published, so they name no column or file."""
    is_independent: bool = False
    """Whether each person's trips depend only on that person's own rows."""
    by: str | None = None
    timezone: str | None = None
    id_names: str = PERSON
    """What the person column names: a person, or their vehicle or device."""
    stations: tuple[Stations, ...] = ()
    encoding: str | None = None
    """As the user has stated it."""
    stated: Mapping[str, Any] = field(default_factory=dict)
    """The options of reading, as a recipe keeps them."""
    travel_lost: Mapping[str, int] = field(default_factory=dict)
    """By reason, how many dropped fixes showed real travel and were lost to a default setting."""

    @property
    def is_trip_table(self) -> bool:
        """If so, what is counted here are rows and not fixes."""
        return TRIP_TABLE in self.settings

    def dropping(self, dropped: Mapping[str, int]) -> "InputLog":
        totals = dict(self.dropped)
        for reason, count in dropped.items():
            if count:
                totals[reason] = totals.get(reason, 0) + int(count)
        return replace(self, dropped=dict(sorted(totals.items())))

    def noting(self, note: str) -> "InputLog":
        return replace(self, notes=(*self.notes, note))

    def plus(self, part: "InputLog") -> "InputLog":
        """This log, with the counts, notes and settings of another partition added."""
        notes = {getattr(note, "template", note): note for note in self.notes}
        for note in part.notes:
            known = notes.get(key := getattr(note, "template", note))
            if isinstance(note, Counted) and isinstance(known, Counted):
                note = Counted.of(key, *map(operator.add, known.counts, note.counts))
            notes[key] = note
        return replace(
            self.dropping(part.dropped).using(part.settings),
            located=(self.located or 0) + (part.located or 0),
            people=(self.people or 0) + (part.people or 0),
            notes=tuple(notes.values()),
            travel_lost=Counter(self.travel_lost) + Counter(part.travel_lost),
        )

    def using(self, settings: Mapping[str, Any]) -> "InputLog":
        return replace(self, settings={**self.settings, **settings})

    def describe_dropped(self) -> str:
        return ", ".join(f"{reason}: {count:,}" for reason, count in self.dropped.items())


class Spans(NamedTuple):
    """The start and end times, where known, of trips that were read as lines, by trip code."""

    start: Times
    end: Times


class Arrivals(NamedTuple):
    lon: Floats
    lat: Floats
    time: Times
    metres: Floats | None = None


@dataclass(frozen=True, eq=False)
class Fixes:
    """Columns with one entry per fix."""

    person: Ids
    trip: Ids | None
    time: Times
    lon: Floats
    lat: Floats
    log: InputLog
    spans: Spans | None = None
    group: Ids | None = None
    arrivals: Arrivals | None = None
    """In a trip table, each entry is the start of a trip, and these are their ends."""

    def __len__(self) -> int:
        return len(self.lon)


class LabelledRows(NamedTuple):
    """Input without coordinates: each row is a visit to a place, or a trip as a list of cells."""

    person: Ids
    trip: Ids | None
    group: Ids | None
    time: Times
    """The times as given, not yet converted to any time zone."""
    labels: list[pa.ChunkedArray]
    """The column of places or of cells, from each stack."""
    are_visits: bool
    log: InputLog
