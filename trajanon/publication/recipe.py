"""The recipe: every setting of a release, in one frozen object."""

import unicodedata
from dataclasses import dataclass, field

from trajanon.areas.choosing import CellSettings
from trajanon.core.errors import InputError
from trajanon.products.method import Method
from trajanon.products.product import Product
from trajanon.products.protection import Protection
from trajanon.trips.slots import SlotSettings


@dataclass(frozen=True)
class Citation:
    """It is published as it is stated."""

    title: str | None = None
    source: str | None = None
    licence: str | None = None
    period: str | None = None

    def __post_init__(self) -> None:
        for name, text in vars(self).items():
            marks = set(text or "") - {"\n", "\t"}
            if any(unicodedata.category(mark) in ("Cc", "Cs") for mark in marks):
                raise InputError(f"`{name}` holds a character that is not text. Type it anew.")


@dataclass(frozen=True)
class Recipe:
    products: tuple[Method, *tuple[Product, ...]]
    """The first gives the records, from which the map and the reports are made."""
    protection: Protection
    cells: CellSettings = field(default_factory=CellSettings)
    slots: SlotSettings = field(default_factory=SlotSettings)
    citation: Citation = field(default_factory=Citation)
    unit: str | None = None

    def __post_init__(self) -> None:
        if len({product.file for product in self.products}) < len(self.products):
            raise InputError("Two products of the recipe would write the same file. Keep one.")

    @property
    def method(self) -> Method:
        return self.products[0]

    @property
    def k(self) -> int:
        return self.protection.k
