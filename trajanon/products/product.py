"""What a product is: one table that can be published."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import pyarrow as pa

from trajanon.areas.sequences import CellSequences
from trajanon.core.errors import InputError
from trajanon.core.kernels import Ints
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


@dataclass(frozen=True)
class Product:
    """A table of `slot`, its own `columns` and `count`. The fields of a subclass are its settings.

    It says what would be counted, and never protects that itself: a release does so in
    `protection`, and trajanon.noise adds noise to the counts.
    """

    name: ClassVar[str]
    columns: ClassVar[tuple[str, ...]]
    """Their values hold no formula, and only the first may hold a space."""
    about: ClassVar[str]
    """What the table counts, in words for its readers."""
    needs_paths: ClassVar[bool] = True
    without_paths: ClassVar[str] = '`method="ends"`'
    """If not, the two ends of each trip will do."""

    @property
    def file(self) -> str:
        return f"{self.name}.csv"

    def stated_settings(self) -> dict[str, Any]:
        """Those that it uses, for release.json."""
        return {}

    def require_paths(self, has_paths: bool) -> None:
        if self.needs_paths and not has_paths:
            raise InputError(
                f"{self.name} needs the way that each trip went, and only its two ends are known. "
                f"Count those, with {self.without_paths}."
            )

    def file_description(self) -> str:
        """Its entry in README.txt."""
        return self.about


class Entries(NamedTuple):
    """Each time that a trip would add 1 to a row. A row is a short sequence of labels."""

    records: Records
    labels: pa.Array


class CellProduct(Product, ABC):
    """A product whose rows are sequences of cells."""

    has_outside: ClassVar[bool] = False
    """Whether a trip that begins or ends in no cell has "outside" there."""

    @abstractmethod
    def entries(self, trips: SlottedTrips) -> Entries: ...

    def counted_trips(self, sequences: CellSequences) -> CellSequences:
        self.require_paths(sequences.has_paths)
        return sequences.with_outside() if self.has_outside else sequences
