"""The plan: all that parsing needs to know about a stack of like files. Detection ends in it."""

from collections.abc import Mapping
from dataclasses import dataclass

import pyproj

from trajanon.io.detection.roles import Roles
from trajanon.io.stations import Stations
from trajanon.io.values import crs as systems
from trajanon.io.values.times import TimeSpelling


@dataclass(frozen=True)
class Plan:
    roles: Roles
    crs: pyproj.CRS | None
    decimal_marks: Mapping[str, str]
    """For the columns of x and y."""
    is_latitude_first: bool
    """Within a column of geometry."""
    are_lines: bool
    refuses_other_kind: bool
    """Whether points among lines, or lines among points, are refused. Else they are left out."""
    is_full_circle: bool
    """Whether longitudes run from 0 to 360."""
    has_seconds: bool
    """Whether a time of day such as 1234 is 00:12:34."""
    times: Mapping[str, TimeSpelling]
    """For each of the sources of time below that the stack has."""
    fix_interval: float | None
    stations: Stations | None = None
    """Where the ids of a trip table lie."""
    decimal: str | None = None
    """Of durations and distances, if it is known."""
    stated_duration_unit: str | None = None

    @property
    def has_a_trip_a_row(self) -> bool:
        return self.are_lines or bool(self.roles.ends)

    def description(self) -> dict[str, str]:
        """As `inspect` shows it."""
        found = {"crs": "degrees" if self.crs is None else systems.describe(self.crs)}
        spellings = [self.times[each] for each in (LISTS, MEASURES, ROW) if each in self.times]
        return found | ({"times": spellings[0].description} if spellings else {})


ROW, END, LISTS, MEASURES = "the row's time", "a line's end", "a line's list", "the geometry"
