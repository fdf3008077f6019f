"""What a product is: one table that can be published."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pyarrow as pa

from trajanon.areas.sequences import CellSequences
from trajanon.core.errors import InputError
from trajanon.core.ids import in_natural_order
from trajanon.core.kernels import Ints
from trajanon.core.ragged import Ragged
from trajanon.io.values.ids import encode_ids
from trajanon.products.records import Records


@dataclass(frozen=True, eq=False)
class SlottedTrips:
    """What every product is built from."""

    sequences: CellSequences
    slot: Ints
    """For each trip."""
    k: int
    """For a product that searches for what k people share. No product needs to enforce it."""

    @property
    def person(self) -> Ints:
        return self.sequences.index.person.codes

    @cached_property
    def route(self) -> Ints:
        """Each trip's place among the distinct sequences of cells, in their order."""
        return self.sequences.cells.ranks()


class Entries(NamedTuple):
    """Each time that a trip would add 1 to a row. A row is a short sequence of labels."""

    records: Records
    labels: pa.Array

    @classmethod
    def of(cls, trip: Ints, *columns: Any) -> "Entries":
        """From each entry's trip, in rising order, and its value in each column of the table."""
        values = pa.chunked_array([pa.array(column).cast(pa.string()) for column in columns])
        ids = in_natural_order(encode_ids(values, as_given=True))
        rows = ids.codes.reshape(len(columns), -1).T.ravel()
        cells = Ragged.from_lengths(rows, np.full(len(trip), len(columns)))
        return cls(Records(cells, trip), ids.names)


@dataclass(frozen=True)
class Product(ABC):
    """A table of `slot`, its own `columns` and `count`. The fields of a subclass are its settings.

    It says what would be counted, and never protects that itself: a release puts the entries
    through `protection.protect`, and trajanon.noise adds noise to their counts.
    """

    name: ClassVar[str]
    columns: ClassVar[tuple[str, ...]]
    """Their values hold no space and no |, which separate them in the audit, and no formula."""
    about: ClassVar[str]
    """What the table counts, in words for its readers."""
    needs_paths: ClassVar[bool] = True
    without_paths: ClassVar[str] = '`method="ends"`'
    """If not, the two ends of each trip will do."""
    has_outside: ClassVar[bool] = False
    """Whether a trip that begins or ends in no cell has "outside" there."""
    is_rounded: ClassVar[bool] = True
    """A table that counts all trips must be, or a difference would show who was withheld."""

    @abstractmethod
    def entries(self, trips: SlottedTrips) -> Entries: ...

    @property
    def file(self) -> str:
        return f"{self.name}.csv"

    @property
    def audit_column(self) -> str:
        """Where private/audit.csv lists the rows that each trip counts toward."""
        return self.name

    @property
    def has_own_crowds(self) -> bool:
        """Whether its entries keep a weaker form of Crowd, which then replaces the usual one."""
        return False

    def stated_settings(self) -> dict[str, Any]:
        """Those that it uses, for release.json."""
        return {}

    def require_paths(self, has_paths: bool) -> None:
        if self.needs_paths and not has_paths:
            raise InputError(
                f"{self.name} needs the way that each trip went, and only its two ends are known. "
                f"Count those, with {self.without_paths}."
            )

    def counted_trips(self, sequences: CellSequences) -> CellSequences:
        self.require_paths(sequences.has_paths)
        return sequences.with_outside() if self.has_outside else sequences

    def values(self, rows: Ragged, labels: pa.Array) -> list[pa.Array]:
        """For each of `columns`, its value in each row."""
        return [labels.take(codes) for codes in rows.values.reshape(-1, len(self.columns)).T]

    def file_description(self) -> str:
        """Its entry in README.txt."""
        return f"{', '.join(('slot', *self.columns))} and count. {self.about}"
