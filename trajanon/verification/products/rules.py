"""What the verifier must know of a product. Crowd, Weight and Rounding are the same for all."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar


class TableRules:
    name: ClassVar[str]
    columns: ClassVar[tuple[str, ...]]
    """Those between slot and count."""
    reads: ClassVar[tuple[str, ...]] = ("original",)
    """The columns of the audit that `is_true` is given, as text."""
    is_rounded: ClassVar[bool] = True

    def __init__(self, parameters: Mapping[str, Any]) -> None:
        self.parameters = parameters

    @property
    def file(self) -> str:
        return f"{self.name}.csv"

    @property
    def audit_column(self) -> str:
        return self.name

    def is_true(self, rows: list[str], trip: Sequence[str]) -> bool:
        """Truth: whether this trip may count toward these rows, each its values joined by spaces.

        Some of a trip's rows may be missing, as they are withheld. None may be there too often.
        """
        return False

    def moves_shown(self, rows: str, trip: Sequence[str]) -> int | None:
        """How many of the trip's moves its rows show, or None if they are not true."""
        return 0 if self.is_true(rows.split("|"), trip) else None
