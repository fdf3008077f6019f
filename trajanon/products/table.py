"""What the tables beside the routes share. Each counts all trips, in rows that k people fill."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pyarrow as pa

from trajanon.core.earth import Geometries
from trajanon.core.kernels import Floats, Ints
from trajanon.products.counting import Tally
from trajanon.products.population import Material, Population
from trajanon.products.product import Product


class Figure(NamedTuple):
    """A median beside the count. Entries give whole numbers, of which `step` are one digit."""

    name: str
    step: int
    decimals: int = 0


SPEED, MINUTES, KM = Figure("speed_kmh", 10), Figure("minutes", 60), Figure("km", 100, 1)


class Drawn(NamedTuple):
    """For each published row, a name and a line that the user gave."""

    names: pa.Array
    lines: Geometries


def spelled_pairs(rows: Ints, labels: pa.Array) -> list[pa.Array]:
    """Of rows that are numbered `first * len(labels) + second`."""
    return [labels.take(each) for each in np.divmod(rows, len(labels))]


@dataclass(frozen=True)
class Table(Product, ABC):
    title: ClassVar[str]
    """The question that it answers."""
    counted: ClassVar[str] = "all that it counts"
    """What the share that it keeps is a share of."""
    known: ClassVar[str] = "one of its rows"
    """What an attacker must know of a trip to look it up."""
    in_short: ClassVar[str] = "counts"
    """What it publishes, for whoever signs."""
    figures: ClassVar[tuple[Figure, ...]] = ()
    places: ClassVar[tuple[str, ...]] = ()
    """The one or two columns that name a cell or an area. With any, the table is a layer too."""
    cell_ids: ClassVar[tuple[str, ...]] = ()
    """Those of them that are never outside or a larger area."""
    has_lines: ClassVar[bool] = False
    """Whether its rows are `drawn` along lines of their own. Then it is a layer too."""
    is_slow: ClassVar[bool] = False
    """Whether it is `prepared` in a thread of its own. Only one table may be."""
    needs_paths = False

    @property
    def is_layer(self) -> bool:
        return self.has_lines or bool(self.places)

    @abstractmethod
    def tallies(self, material: Material) -> Iterator[Tally]:
        """Of one part, perhaps on a worker. No two have a row in common."""

    @abstractmethod
    def spelled(self, rows: Ints, population: Population) -> list[pa.Array]:
        """The `columns` of these rows as text. Rows with the same first one are numbered in the
        order of the file."""

    def unjoined(self, material: Material) -> Iterator[Tally]:
        """If it joins rows to fill them: the finest row that each trip could have."""
        return iter(())

    def obstacle(self, population: Population) -> str | None:
        """Why this input does not allow the table, if it does not."""
        return NO_PATHS if self.needs_paths and not population.outline.has_paths else None

    def fitted_to(self, population: Population) -> "Table":
        """With the settings that follow from the input."""
        return self

    def prepared(self, population: Population) -> tuple[Population, Mapping[str, Any]]:
        """With any columns that it lists in the audit. Also figures for the summary."""
        return population, {}

    def sizes(self, population: Population) -> Floats | None:
        """What an entry of each row weighs in the share that is kept. Without them, all alike."""
        return None

    def drawn(self, population: Population, public: pa.Table) -> Drawn | None:
        return None

    def private_parts(self, population: Population) -> Iterator[pa.Table] | None:
        """The file of its name in private/, if the audit does not hold its entries."""
        return None

    def file_description(self) -> str:
        columns = ("slot", *self.columns, "count", *(figure.name for figure in self.figures))
        return f"{', '.join(columns)}. {self.about}"


NO_PATHS = "only the two ends of each trip are known"
