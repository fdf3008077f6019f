"""What the verifier must know of a table. Crowd, Weight and Rounding are the same for all."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from trajanon.verification.report import Fault

Array = NDArray[Any]
Public = Mapping[str, pa.Table]
"""The tables of public/, by the names of their files."""


@lru_cache(1 << 16)
def natural_key(text: str) -> tuple[Any, ...]:
    if text.isascii() and text.isdigit():
        return 0, len(text.lstrip("0")), text.lstrip("0"), text
    return 1, 0, "", text


class Rules:
    name: ClassVar[str]
    columns: ClassVar[tuple[str, ...]]
    """Those between slot and count."""
    figures: ClassVar[Mapping[str, tuple[int, int]]] = {}
    """Those after it. So many of an entry's units are one in the last of so many decimals."""
    is_rounded: ClassVar[bool] = True

    def __init__(self, parameters: Mapping[str, Any]) -> None:
        self.parameters = parameters

    @property
    def file(self) -> str:
        return f"{self.name}.csv"

    def order_of(self, values: list[str]) -> Any:
        return list(map(natural_key, values))


class Entries(NamedTuple):
    """Each time that a trip counts toward a row, before Weight."""

    trip: Array
    values: Sequence[Any]
    """For each of the table's columns, an Arrow array of text, or a dictionary of it."""
    figures: Mapping[str, Array] = {}
    """Whole numbers, which are under 0 where the trip gives none."""


class TableRules(Rules, ABC):
    """The verifier makes the table anew from the audit, so no row can be wrong or missing."""

    audit_columns: ClassVar[tuple[str, ...]] = ()
    """Those that it adds to the audit."""
    places: ClassVar[int] = 0
    """How many of its first columns name a cell or an area. With any, it is a layer too."""
    has_lines: ClassVar[bool] = False
    """Whether it is a layer of lines and names that the user gave."""
    own_columns: ClassVar[tuple[str, ...]] = ()
    """Those of the private file of its name, if its entries are there and not in the audit."""

    @property
    def is_layer(self) -> bool:
        return self.has_lines or bool(self.places)

    @abstractmethod
    def entries(self, trips: pa.Table, public: Public) -> Iterator[Entries]:
        """`trips` is a part of the audit, or of its own file."""

    def untrue(self, trips: pa.Table, public: Public) -> Array:
        """The rows of the audit that claim for a trip what its cells do not bear out."""
        return np.zeros(0, np.int64)

    def check_public(self, public: Public) -> list[Fault]:
        return []
