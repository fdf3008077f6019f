"""How input is read, selected and cleaned."""

import datetime
from typing import Any

from trajanon.core.parameters.declaration import Parameter, text_parameter

USER_COLUMN = text_parameter("user_column", "Person column", "The column that names the person.")
PERSON_FROM: Parameter[str | None] = Parameter(
    "person_from", str, None, "Without a person column, a person is each",
    "Take each file or each folder as one person. With trip, trips are protected and not people.",
    choices=("file", "folder", "trip"),
)  # fmt: skip
TRIP_COLUMN = text_parameter(
    "trip_column", "Trip column", "The column that names the trip, or none."
)
TIME_COLUMN = text_parameter(
    "time_column",
    "Time column",
    "The column with the time, or a trip's start; two as in date,time; or none.",
)
X_COLUMN = text_parameter("x_column", "X column", "The column with the longitude or easting.")
Y_COLUMN = text_parameter("y_column", "Y column", "The column with the latitude or northing.")
PLACE_COLUMN = text_parameter(
    "place_column", "Place column", "For visits without coordinates: the column of the place."
)
BY = text_parameter(
    "by", "Group column",
    "A column such as the mode. Each value gets slots of its own, and its name is published.",
)  # fmt: skip
GEOMETRY_COLUMN = text_parameter(
    "geometry_column", "Geometry column", "The column with WKT, WKB or a list of coordinates."
)
AXIS_ORDER: Parameter[str | None] = Parameter(
    "axis_order", str, None, "Order within a geometry",
    "Which comes first in a column of geometry. Left out, it is the longitude, as is standard.",
    choices=("lon-lat", "lat-lon"),
)  # fmt: skip
CRS = text_parameter("crs", "Coordinate system", "The coordinates' system, such as EPSG:25832.")
TIMEZONE = text_parameter(
    "timezone", "Time zone",
    "The data's time zone, such as Europe/Lisbon. Times without an offset are read in it.",
)  # fmt: skip
TIME_FORMAT = text_parameter(
    "time_format", "Time format",
    "A pattern such as '%d/%m/%Y %H:%M', or day-first, month-first, year-first, seconds, "
    "milliseconds, microseconds, nanoseconds or excel.",
)  # fmt: skip
FIX_INTERVAL: Parameter[float | None] = Parameter(
    "fix_interval", float, None, "Time between a line's points",
    "For a trip a row with only a start time: the time from each point to the next.",
    unit="seconds", minimum=0.001, maximum=86_400,
)  # fmt: skip
LAYER = text_parameter("layer", "Layer", "The layer or sheet, where a file has several.")
SEPARATOR = text_parameter(
    "separator", "Separator", "What divides the fields: a character, tab or space."
)
DECIMAL: Parameter[str | None] = Parameter(
    "decimal", str, None, "Decimal mark", "The decimal mark of numbers.", choices=(".", ",")
)
ENCODING = text_parameter("encoding", "Encoding", "The encoding of text files, such as cp1252.")
HEADER_ROW: Parameter[int | None] = Parameter(
    "header_row", int, None, "Header row",
    "The row with the columns' names, counted from 1; 0 if there is none.",
    minimum=0, maximum=100,
)  # fmt: skip
IGNORE_COLUMNS: Parameter[Any] = Parameter(
    "ignore_columns", str, None, "Columns to ignore",
    "Columns that seem to bear on the time or the position, but do not.", many=True,
)  # fmt: skip
ORIGIN_COLUMNS: Parameter[Any] = Parameter(
    "origin_columns", str, None, "Origin columns",
    "For a trip a row, where it starts: x,y; or one column of points or of ids; or x,y,id.",
    many=True,
)  # fmt: skip
DESTINATION_COLUMNS: Parameter[Any] = Parameter(
    "destination_columns", str, None, "Destination columns",
    "Where it ends, in the same form as the origin.", many=True,
)  # fmt: skip
END_TIME_COLUMN = text_parameter(
    "end_time_column", "End time column", "When a trip ends: a column, date,time, or none."
)
DURATION_COLUMN = text_parameter(
    "duration_column", "Duration column", "How long a trip took, if it has no end time; or none."
)
DURATION_UNIT: Parameter[str | None] = Parameter(
    "duration_unit", str, None, "Unit of the duration",
    "Left out, it follows from the column's name, or else from the size of its numbers.",
    choices=("milliseconds", "seconds", "minutes", "hours"),
)  # fmt: skip
DISTANCE_COLUMN = text_parameter(
    "distance_column", "Distance column", "How far a trip of a trip table went; or none."
)
DISTANCE_UNIT: Parameter[str | None] = Parameter(
    "distance_unit", str, None, "Unit of the distance",
    "Left out, it follows from the column's name, or else the column is not used.",
    choices=("metres", "kilometres", "miles", "feet"),
)  # fmt: skip
STATIONS: Parameter[Any] = Parameter(
    "stations", object, None, "Stations",
    "The places of a trip table's ids: GTFS stops, GBFS station information, or any layer.",
)  # fmt: skip
STATION_ID = text_parameter("station_id", "Station id column", "The stations' column of ids.")
READING_TRIP_TABLES = (
    ORIGIN_COLUMNS, DESTINATION_COLUMNS, END_TIME_COLUMN, DURATION_COLUMN, DURATION_UNIT,
    DISTANCE_COLUMN, DISTANCE_UNIT, STATIONS, STATION_ID,
)  # fmt: skip
READING_TABLES = (USER_COLUMN, PERSON_FROM, TRIP_COLUMN, LAYER, SEPARATOR, ENCODING, HEADER_ROW)
READING_TIMES = (TIME_COLUMN, TIMEZONE, TIME_FORMAT)
READING_VISITS = (*READING_TABLES, PLACE_COLUMN, *READING_TIMES)
READING = (
    *READING_TABLES, TIME_COLUMN, X_COLUMN, Y_COLUMN, GEOMETRY_COLUMN, AXIS_ORDER, CRS, TIMEZONE,
    TIME_FORMAT, FIX_INTERVAL, DECIMAL, IGNORE_COLUMNS, *READING_TRIP_TABLES,
)  # fmt: skip

FROM_DATE: Parameter[datetime.date | None] = Parameter(
    "from_date", datetime.date, None, "First day", "Use trips that start on this day or later.",
)  # fmt: skip
TO_DATE: Parameter[datetime.date | None] = Parameter(
    "to_date", datetime.date, None, "Last day", "Use trips that start on this day or earlier.",
)  # fmt: skip
SELECTING = (FROM_DATE, TO_DATE)

MAX_SPEED: Parameter[float | None] = Parameter(
    "max_speed", float, None, "Highest speed",
    "A fix that could only be reached faster than this is dropped as a GPS jump. Left out, it is "
    "200, and more for a track that keeps up a higher speed.",
    unit="km/h", minimum=1, maximum=1e9,
)  # fmt: skip
MAX_GAP: Parameter[float | None] = Parameter(
    "max_gap", float, None, "Longest gap",
    "A longer time between two fixes ends a trip. Left out, it is 20, and more for a tracker that "
    "reports rarely.",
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

ENGINE = Parameter(
    "engine", str, "memory", "Engine",
    "With dask, fixes are read a partition at a time, so they need not fit in memory.",
    choices=("memory", "dask"),
)  # fmt: skip
SCHEDULER: Parameter[str | None] = Parameter(
    "scheduler", str, None, "Dask scheduler",
    "The address of a Dask cluster, for the engine dask. Without one, this machine is used.",
)  # fmt: skip
MEMORY_LIMIT: Parameter[str | None] = Parameter(
    "memory_limit", str, None, "Memory limit",
    "Such as 8GB. Beyond it, Dask spills to disk, and the engine memory refuses the input.",
)  # fmt: skip
RUNNING = (ENGINE, SCHEDULER, MEMORY_LIMIT)
