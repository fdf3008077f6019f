"""The columns of a sheet that have no role yet, and those that the user has named."""

from collections.abc import Sequence

import pyarrow as pa

from trajanon.core.errors import InputError
from trajanon.io.detection import names
from trajanon.io.options import Reading
from trajanon.io.sheet import Sheet
from trajanon.io.values.geometry import LOOKS_LIKE_GEOMETRY
from trajanon.io.values.text import mostly, to_text

NONE = "none"
_OF_TIMES = ("`time_column`", "`end_time_column`")


class Chooser:
    def __init__(self, sheet: Sheet, sample: pa.Table, reading: Reading) -> None:
        self.sheet, self.sample, self.reading = sheet, sample, reading
        self.free: list[str] = sample.column_names
        self.guessed: tuple[str, ...] = ()
        self.notes: list[str] = []
        self.ignored = self.take(
            names.matching(self.free, list(map(names.plain, reading.ignore_columns or ())))
        )

    def take(self, columns: Sequence[str]) -> tuple[str, ...]:
        self.free = [column for column in self.free if column not in columns]
        return tuple(columns)

    def given(self, wanted: str | None, parameter: str) -> tuple[str, ...] | None:
        """The columns that a parameter names; () if it says "none", and None if it is not given."""
        columns = self.sample.column_names
        if wanted is None:
            return None
        may_be_none = parameter in (
            *_OF_TIMES,
            "`trip_column`",
            "`duration_column`",
            "`distance_column`",
        )
        if wanted == NONE and wanted not in columns and may_be_none:
            return ()
        if not self.sheet.has_header and wanted.replace(",", "").isalpha():
            raise InputError(
                f"No header was found in {self.sheet.name}, so give {parameter} a column's number, "
                "counted from 1, or say where the header is with `header_row`."
            )
        are_parts = parameter in _OF_TIMES and wanted not in columns
        parts = wanted.split(",", 5) if are_parts else [wanted]
        return self.take(
            [names.find_named(columns, p.strip(), parameter, self.sheet.name) for p in parts]
        )

    def holds_geometry(self, column: str) -> bool:
        values = self.sample[column]
        is_binary = values.type in (pa.binary(), pa.large_binary())
        if names.plain(column) in names.GEOMETRY and (not len(values) or is_binary):
            return True
        return mostly(to_text(values), LOOKS_LIKE_GEOMETRY)
