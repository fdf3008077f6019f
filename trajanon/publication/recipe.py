"""The recipe: every setting of a release, in one frozen object."""

import unicodedata
from dataclasses import dataclass, field

from trajanon.areas.choosing import CellSettings
from trajanon.core.errors import InputError
from trajanon.ground.describing import Ground
from trajanon.ground.reading import GroundSettings
from trajanon.products.method import Method
from trajanon.products.protection import Protection
from trajanon.products.table import Table
from trajanon.streets.reading import StreetSettings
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
    protection: Protection
    method: Method | None = None
    """It makes the routes, from which the interactive map and the attacks are made."""
    tables: tuple[Table, ...] = ()
    cells: CellSettings = field(default_factory=CellSettings)
    slots: SlotSettings = field(default_factory=SlotSettings)
    citation: Citation = field(default_factory=Citation)
    unit: str | None = None
    is_flexible: bool = False
    """Whether a table that cannot be made is left out. Otherwise the run is refused."""
    needs_routes: bool = True
    cells_from: str | None = None
    streets: StreetSettings = field(default_factory=StreetSettings)
    ground: GroundSettings = field(default_factory=GroundSettings)
    earlier_ground: Ground | None = None
    """That of `cells_from`."""

    @property
    def k(self) -> int:
        return self.protection.k
