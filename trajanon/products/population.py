"""All trips, in parts that each hold whole people. So counts of people add up over the parts."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trajanon.areas.sequences import CellSequences
from trajanon.areas.tree import AreaTree
from trajanon.core.ids import Ids, plain_ids
from trajanon.core.kernels import Flags, Ints
from trajanon.core.ragged import Ragged
from trajanon.core.times import DAY, NO_TIME, SECOND
from trajanon.core.workers import Lasting, Parts
from trajanon.io.fixes import TRIP
from trajanon.products.checksums import checksums
from trajanon.products.records import Records
from trajanon.streets.matching import Matching, Passages
from trajanon.trips.slots import Slots, SlotSettings
from trajanon.trips.speeds import UNKNOWN

_Result = TypeVar("_Result")


class Shown(NamedTuple):
    """The trips as a method takes them, and their records."""

    trips: Ragged
    records: Records
    labels: pa.Array


@dataclass(frozen=True, eq=False)
class Material:
    """One part. It is what every table is made from, and it is personal data."""

    sequences: CellSequences
    slots: Slots
    first_person: int
    """Added to `person`, it tells people apart across parts."""
    keys: Ints
    """Each trip's part in the draws of Rounding."""
    passages: Passages | None = None
    shown: Shown | None = None
    listed: Mapping[str, Ids] = field(default_factory=dict)
    """Columns for private/audit.csv, of what the verifier could not work out."""

    @property
    def person(self) -> Ints:
        return self.sequences.index.person.codes

    def people_among(self, trips: Flags) -> int:
        return int(np.count_nonzero(np.bincount(self.person[trips])))

    def seconds(self) -> Ints:
        start, end = self.sequences.index.start.instant, self.sequences.index.end.instant
        is_known = (start != NO_TIME) & (end != NO_TIME) & (end >= start)
        return np.where(is_known, (end - start) // SECOND, UNKNOWN)

    def metres(self) -> Ints:
        if self.sequences.metres is None:
            return np.full(len(self.sequences), UNKNOWN)
        return np.rint(np.nan_to_num(self.sequences.metres, nan=UNKNOWN)).astype(np.int64)


@dataclass(frozen=True, eq=False)
class Population:
    outline: CellSequences
    """It has the cells and the log. It has the trips too, unless they are on workers."""
    slots: Slots
    held: Lasting[Material]
    tree: AreaTree | None
    k: int
    max_repeats: int | None = None
    matching: Matching | None = None

    @property
    def parts(self) -> Parts[Material]:
        return self.held.parts

    def with_parts(self, parts: Parts[Material]) -> "Population":
        return replace(self, held=parts.keep(_is_there)[0].lasting())

    def total(self, count: Callable[..., Any], *shared: Any) -> Any:
        """The sum over the parts of a number or an array."""
        return self.parts.map(count, *shared).reduced(partial(np.sum, axis=0)).only()

    @cached_property
    def has_durations(self) -> bool:
        """False where the times are only dates. No one person decides this public fact."""
        return bool(self.total(_people_with_durations) >= self.k)

    def with_routes(self, shown: Shown) -> "Population":
        """The routes are made in one place, so the trips are here."""
        own = (
            Shown(shown.trips.between(rows), shown.records.between(rows), shown.labels)
            for rows in self.outline.index.in_parts()
        )
        pairs = zip(self.parts.gather(), own, strict=True)
        return self.with_parts(Parts([replace(part, shown=each) for part, each in pairs]))

    def keys(self) -> Ints:
        return np.concatenate([part.keys for part in self.parts.gather()])

    def streamed(self, work: Callable[..., _Result], *shared: Any) -> Iterator[_Result]:
        return self.parts.streamed(work, *shared)


def divided(sequences: CellSequences, slots: Slots, matching: Matching | None) -> Parts[Material]:
    passages = None if matching is None else matching.gathered()

    def part(rows: slice) -> Material:
        own, in_slots = sequences.between(rows), replace(slots, of_trip=slots.of_trip[rows])
        return Material(own, in_slots, 0, _keys_of(own), passages and passages.between(rows))

    return Parts(sequences.index.in_parts()).map(part)


def on_workers(
    parts: Parts[CellSequences], first_people: list[int], slots: Slots, chosen: SlotSettings,
    matching: Matching | None,
) -> Parts[Material]:  # fmt: skip
    made = parts.map(_material, slots, chosen, each=first_people)
    made = made if matching is None else made.map(_with_passages, beside=matching.parts)
    return made.keep(_is_there, "Preparing the tables")[0]


def _material(trips: CellSequences, first: int, slots: Slots, chosen: SlotSettings) -> Material:
    return Material(trips, slots.of(trips.index, chosen), first, _keys_of(trips))


def _with_passages(part: Material, passages: Passages) -> Material:
    return replace(part, passages=passages)


def _is_there(_part: Material) -> bool:
    return True


def _people_with_durations(part: Material) -> int:
    start, end = part.sequences.index.start, part.sequences.index.end
    is_longer = (start.instant != NO_TIME) & (end.instant > start.instant)
    return part.people_among(is_longer & ((end.clock() - start.clock()) % DAY != 0))


def _keys_of(trips: CellSequences) -> Ints:
    """A number for each trip, from its person and the texts of its start and its route.

    What follows the order of the rows is left out: the numbers of trips that stand for people, and
    which of a person's equal ready sequences, with their starts, Weight withholds.
    """
    parts = []
    if trips.log.unit != TRIP:
        used, person = np.unique(trips.index.person.codes, return_inverse=True)
        parts.append(
            pc.utf8_ltrim(plain_ids(trips.index.person.names.take(used)), "'").take(person)
        )
    parts += [] if trips.cell_map is None else [trips.index.start.as_text()]
    columns = (p.cast(pa.large_string()) for p in (*parts, trips.cells.as_text(trips.labels)))
    return checksums(pc.binary_join_element_wise(*columns, pa.scalar(",", pa.large_string())))
