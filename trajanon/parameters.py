"""Every parameter, declared once. The library's checks and the command line derive from this."""

import contextlib
import datetime
import functools
import math
import numbers
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Generic, ParamSpec, TypeVar

from trajanon.errors import InputError

_Value = TypeVar("_Value")
_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


@dataclass(frozen=True)
class Parameter(Generic[_Value]):
    """A keyword argument and its flag. A default of None makes it optional, unless required."""

    name: str
    kind: type
    default: _Value
    label: str
    help: str
    unit: str = ""
    minimum: float = -math.inf
    maximum: float = math.inf
    choices: tuple[str, ...] = ()
    required: bool = False
    flag_name: str = ""
    """Where the flag's word is one that Python reserves."""

    @property
    def flag(self) -> str:
        name = self.flag_name or self.name
        return ("-" if len(name) == 1 else "--") + name.replace("_", "-")

    def check(self, value: Any) -> Any:
        """`value` as a plain Python value, or an error that says what is allowed."""
        if value is None and self.default is None and not self.required:
            return None
        if self.kind in (int, float):
            number = numbers.Integral if self.kind is int else numbers.Real
            is_number = isinstance(value, number) and not isinstance(value, bool)
            if is_number and math.isfinite(value) and self.minimum <= value <= self.maximum:
                return self.kind(value)
        elif self.kind is datetime.date:
            with contextlib.suppress(ValueError):
                return datetime.date.fromisoformat(str(value).removesuffix(" 00:00:00"))
        elif isinstance(value, self.kind) and (not self.choices or value in self.choices):
            return value
        raise InputError(f"{self.flag} is {value!r}, but it must be {self._allowed()}.")

    def _allowed(self) -> str:
        if self.choices:
            return "one of " + ", ".join(self.choices)
        if self.kind not in (int, float):
            return {bool: "True or False", str: "text"}.get(self.kind, "a date such as 2024-03-31")
        number = "a whole number" if self.kind is int else "a number"
        unit = f" {self.unit}" if self.unit else ""
        if self.maximum == math.inf:
            return f"{number} of at least {self.minimum:,.10g}{unit}"
        return f"{number} from {self.minimum:,.10g} to {self.maximum:,.10g}{unit}"


def checked(
    *parameters: Parameter[Any],
) -> Callable[[Callable[_Arguments, _Result]], Callable[_Arguments, _Result]]:
    """Check a function's keyword arguments against their declarations, before it does any work."""

    def decorate(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
        @functools.wraps(function)
        def call(*args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _Result:
            for parameter in parameters:
                if parameter.name in kwargs:
                    kwargs[parameter.name] = parameter.check(kwargs[parameter.name])
            return function(*args, **kwargs)

        call.__dict__["declared"] = parameters
        return call

    return decorate


def values_of(parameters: Iterable[Parameter[Any]], given: Mapping[str, Any]) -> dict[str, Any]:
    """The value of each of `parameters`, by name: as given, or else its default."""
    return {each.name: given.get(each.name, each.default) for each in parameters}


def _text(name: str, label: str, help: str) -> Parameter[str | None]:
    return Parameter(name, str, None, label, help)


USER_COLUMN = _text("user_column", "Person column", "The column that names the person.")
PERSON_FROM: Parameter[str | None] = Parameter(
    "person_from", str, None, "Without a person column, a person is each",
    "Take each file or each folder as one person. With trip, trips are protected and not people.",
    choices=("file", "folder", "trip"),
)  # fmt: skip
TRIP_COLUMN = _text("trip_column", "Trip column", "The column that names the trip, or none.")
TIME_COLUMN = _text(
    "time_column", "Time column", "The column with the time, two as in date,time, or none."
)
X_COLUMN = _text("x_column", "X column", "The column with the longitude or easting.")
Y_COLUMN = _text("y_column", "Y column", "The column with the latitude or northing.")
GEOMETRY_COLUMN = _text(
    "geometry_column", "Geometry column", "The column with WKT, WKB or a list of coordinates."
)
AXIS_ORDER: Parameter[str | None] = Parameter(
    "axis_order", str, None, "Order within a geometry",
    "Which comes first in a column of geometry. Left out, it is the longitude, as is standard.",
    choices=("lon-lat", "lat-lon"),
)  # fmt: skip
CRS = _text("crs", "Coordinate system", "The coordinates' system, such as EPSG:25832.")
TIMEZONE = _text(
    "timezone", "Time zone",
    "The data's time zone, such as Europe/Lisbon. Times without an offset are read in it.",
)  # fmt: skip
TIME_FORMAT = _text(
    "time_format", "Time format",
    "A pattern such as '%d/%m/%Y %H:%M', or day-first, month-first, year-first, seconds, "
    "milliseconds, microseconds, nanoseconds or excel.",
)  # fmt: skip
FIX_INTERVAL: Parameter[float | None] = Parameter(
    "fix_interval", float, None, "Time between a line's points",
    "For a trip a row with only a start time: the time from each point to the next.",
    unit="seconds", minimum=0.001, maximum=86_400,
)  # fmt: skip
LAYER = _text("layer", "Layer", "The layer or sheet, where a file has several.")
SEPARATOR = _text("separator", "Separator", "What divides the fields: a character, tab or space.")
DECIMAL: Parameter[str | None] = Parameter(
    "decimal", str, None, "Decimal mark", "The decimal mark of coordinates.", choices=(".", ",")
)
ENCODING = _text("encoding", "Encoding", "The encoding of text files, such as cp1252.")
HEADER_ROW: Parameter[int | None] = Parameter(
    "header_row", int, None, "Header row",
    "The row with the columns' names, counted from 1; 0 if there is none.",
    minimum=0, maximum=100,
)  # fmt: skip
READING_TABLES = (USER_COLUMN, PERSON_FROM, TRIP_COLUMN, LAYER, SEPARATOR, ENCODING, HEADER_ROW)
READING = (
    *READING_TABLES, TIME_COLUMN, X_COLUMN, Y_COLUMN, GEOMETRY_COLUMN, AXIS_ORDER, CRS, TIMEZONE,
    TIME_FORMAT, FIX_INTERVAL, DECIMAL,
)  # fmt: skip

FROM_DATE: Parameter[datetime.date | None] = Parameter(
    "from_date", datetime.date, None, "First day", "Use trips that start on this day or later.",
    flag_name="from",
)  # fmt: skip
TO_DATE: Parameter[datetime.date | None] = Parameter(
    "to_date", datetime.date, None, "Last day", "Use trips that start on this day or earlier.",
    flag_name="to",
)  # fmt: skip
SELECTING = (FROM_DATE, TO_DATE)

MAX_SPEED = Parameter(
    "max_speed", float, 200.0, "Highest speed",
    "A fix that could only be reached faster than this is dropped as a GPS jump.",
    unit="km/h", minimum=1, maximum=1e9,
)  # fmt: skip
MAX_GAP = Parameter(
    "max_gap", float, 20.0, "Longest gap", "A longer time between two fixes ends a trip.",
    unit="minutes", minimum=0.01, maximum=1e9,
)  # fmt: skip
MIN_STAY = Parameter(
    "min_stay", float, 20.0, "Shortest stay", "Staying in one place for this long ends a trip.",
    unit="minutes", minimum=0.01, maximum=1e9,
)  # fmt: skip
STAY_RADIUS = Parameter(
    "stay_radius", float, 100.0, "Radius of a stay",
    "How far fixes may scatter and still count as staying in one place.",
    unit="metres", minimum=0, maximum=1e7,
)  # fmt: skip
CLEANING = (MAX_SPEED, MAX_GAP, MIN_STAY, STAY_RADIUS)

MIN_ANGLE = Parameter(
    "min_angle", float, 30.0, "Smallest turn", "A change of direction this large is a turn.",
    unit="degrees", minimum=0, maximum=180,
)  # fmt: skip
MIN_STOP_DURATION = Parameter(
    "min_stop_duration", float, 300.0, "Shortest stop",
    "Standing for this long within a trip is a stop.",
    unit="seconds", minimum=1, maximum=1e9,
)  # fmt: skip
MIN_DISTANCE = Parameter(
    "min_distance", float, 100.0, "Same place within",
    "Fixes closer together than this count as one position when turns and stops are found.",
    unit="metres", minimum=0, maximum=1e7,
)  # fmt: skip
MAX_DISTANCE = Parameter(
    "max_distance", float, 3000.0, "Longest straight",
    "A straight stretch gets a characteristic point after this distance.",
    unit="metres", minimum=1, maximum=1e7,
)  # fmt: skip
POINTS = (MIN_ANGLE, MIN_STOP_DURATION, MIN_DISTANCE, MAX_DISTANCE)

MAX_RADIUS: Parameter[float | None] = Parameter(
    "max_radius", float, None, "Cell radius (MaxRadius)",
    "The rough radius of a cell. Larger cells keep more trips, in less detail. "
    "Left out, it is chosen from the data.",
    unit="metres", minimum=10, maximum=200_000,
)  # fmt: skip
MIN_PEOPLE = Parameter(
    "min_people", int, None, "People behind a cell",
    "Every cell is fitted to at least this many people.",
    minimum=1, required=True,
)  # fmt: skip
INTERPOLATE = Parameter(
    "interpolate", bool, True, "Add the cells between fixes",
    "Add the cells that the straight line between two fixes crosses. "
    "Turn it off for check-ins and phone records.",
)  # fmt: skip

K = Parameter(
    "k", int, None, "Crowd size (k)",
    "Every published route is shared by at least this many different people.",
    minimum=2, required=True,
)  # fmt: skip
METHOD = Parameter(
    "method", str, "kam-rec", "Method",
    "kam-rec publishes the best part of each trip that k people share; kam-cut only its beginning.",
    choices=("kam-rec", "kam-cut"),
)  # fmt: skip
MIN_TRIP_SHARE = Parameter(
    "min_trip_share", float, 0.4, "Least share of a trip",
    "kam-rec publishes a trip only if this share of its cells can be kept.",
    minimum=0, maximum=1,
)  # fmt: skip
ALLOW_SMALL_COUNTS = Parameter(
    "allow_small_counts", bool, False, "Allow small counts (weaker)",
    "Also publish routes of fewer than k people that lie within a route of k people. "
    "This keeps more, but such a row can betray its owner.",
)  # fmt: skip
ANONYMIZING = (K, MAX_RADIUS, METHOD, MIN_TRIP_SHARE, ALLOW_SMALL_COUNTS, INTERPOLATE)

OVERWRITE = Parameter(
    "overwrite", bool, False, "Replace an earlier release",
    "Replace the release in the output folder, once the new one is complete.",
)  # fmt: skip
REPORTS = Parameter(
    "reports", bool, True, "Write reports",
    "Whether HTML reports go with the tables. This version has none, so it changes nothing.",
)  # fmt: skip
WRITING = (OVERWRITE, REPORTS)

REQUIRED_K: Parameter[int | None] = Parameter(
    "k", int, None, "Crowd size required (k)",
    "Also fail if the release was made for a smaller k than this.",
    minimum=2,
)  # fmt: skip

PEOPLE = Parameter(
    "people", int, 2000, "People", "How many people live in the synthetic city.",
    minimum=1, maximum=10_000_000,
)  # fmt: skip
SEED = Parameter("seed", int, 0, "Seed", "The same seed gives the same people.", minimum=0)
