"""How cells are made, how trips are published, and the settings that a trade-off compares."""

from dataclasses import replace
from typing import Any

from trajanon.core.parameters.declaration import Parameter, list_of, text_parameter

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
    "max_radius", float, None, "Radius of a cell",
    "The rough radius of a cell. Larger cells keep more trips, in less detail. "
    "Left out, it is chosen from the data.",
    unit="metres", minimum=10, maximum=200_000,
)  # fmt: skip
GRID: Parameter[float | None] = Parameter(
    "grid", float, None, "Grid squares", "Use squares of this side as cells.",
    unit="metres", minimum=10, maximum=200_000,
)  # fmt: skip
ZONES: Parameter[Any] = Parameter(
    "zones", object, None, "Zones", "Use the polygons of this layer as cells."
)
ZONE_ID = text_parameter("zone_id", "Zone id column", "The zones' column with a unique code.")
ZONE_NAME = text_parameter(
    "zone_name", "Zone name column", 'The zones\' column with a name, if it is not "name".'
)
ZONE_LAYER = text_parameter("zone_layer", "Zone layer", "The zones' layer, in a file with several.")
ZONES_OF_IDS = (
    replace(ZONES, help="The polygons that the ids of a trip table stand for."),
    ZONE_ID,
    ZONE_LAYER,
)
MIN_PEOPLE: Parameter[Any] = Parameter(
    "min_people", int, None, "People behind a cell",
    "Every cell is fitted to at least this many people.",
    minimum=1, required=True,
)  # fmt: skip
CELL_PEOPLE = replace(MIN_PEOPLE, default=1, required=False)
INTERPOLATE = Parameter(
    "interpolate", bool, True, "Add the cells between fixes",
    "Add the cells that the straight line between two fixes crosses. "
    "Turn it off for check-ins and phone records.",
)  # fmt: skip
GENERALIZING = (CELL_PEOPLE, MAX_RADIUS, GRID, ZONES, ZONE_ID, ZONE_LAYER, INTERPOLATE, *POINTS)

K = Parameter(
    "k", int, None, "Crowd size (k)",
    "Every published route is shared by at least this many different people.",
    minimum=2, required=True,
)  # fmt: skip
METHOD = Parameter(
    "method", str, "kam-rec", "Method",
    "What a trip is published as: kam-rec, its best part that k people share; kam-split, gap-free "
    "pieces; links, single moves; ends, its first and last cell; kam-cut, its beginning.",
    choices=("kam-rec", "kam-split", "links", "ends", "kam-cut"),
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
MIN_CELLS = Parameter(
    "min_cells", int, 3, "Shortest piece",
    "kam-split makes no piece of fewer cells. A shorter trip goes whole or not at all.",
    unit="cells", minimum=2, maximum=1_000_000,
)  # fmt: skip
MAX_REPEATS: Parameter[int | None] = Parameter(
    "max_repeats", int, None, "Most repeats of one person",
    "One person counts at most this many times toward a record. Left out, it is as often as "
    "its third most frequent traveller.", minimum=1,
)  # fmt: skip
TIME_SLOTS: Parameter[Any] = Parameter(
    "time_slots", float, None, "Time slots",
    "The local hours that bound the slots, such as 7,10,16,20 or 6:30,18. "
    "A trip belongs to the slot that it starts in.",
    unit="hours", minimum=0, maximum=24, many=True,
)  # fmt: skip
SPLIT_WEEKEND = Parameter(
    "split_weekend", bool, False, "Split off the weekend",
    "Trips that start on Saturday or Sunday get slots of their own.",
)  # fmt: skip
OF_ZONES = (ZONES, ZONE_ID, ZONE_NAME, ZONE_LAYER)
SHAPING = (TIME_SLOTS, SPLIT_WEEKEND, MAX_REPEATS, MIN_TRIP_SHARE, MIN_CELLS)

TITLE = text_parameter("title", "Title", "The release's title. It is published.")
SOURCE = text_parameter("source", "Source", "Who the data comes from. It is published.")
LICENCE = text_parameter("licence", "Licence", "The terms of use. They are published.")
PERIOD = text_parameter(
    "period",
    "Period",
    "The time that the data covers. It is published. Left out, a release states the "
    "months in which k people travelled.",
)
UNIT: Parameter[str | None] = Parameter(
    "unit", str, None, "What an id stands for",
    "What the person column names, and so what k counts. Left out, the column's name tells.",
    choices=("person", "vehicle", "device"),
)  # fmt: skip
CITATION = (TITLE, SOURCE, LICENCE, PERIOD)

NAMES: Parameter[Any] = Parameter(
    "names", object, None, "Place names",
    "Name the places after these districts or landmarks: a public layer of polygons or points. "
    "Left out, names come from zones, stations, streets or a gazetteer.",
)  # fmt: skip
NAME_COLUMN = text_parameter(
    "name_column", "Place name column", 'The column with those names, if it is not "name".'
)
NAME_LAYER = text_parameter(
    "name_layer", "Place name layer", "The layer of names, in a file with several."
)
BACKDROP: Parameter[Any] = Parameter(
    "backdrop", object, None, "Backdrop",
    "Draw this public layer under the maps, such as water, roads or an OpenStreetMap extract. "
    "It is published.",
)  # fmt: skip
BACKDROP_LAYER = text_parameter(
    "backdrop_layer", "Backdrop layer", "The backdrop's layer, in a file with several."
)
WORDS: Parameter[Any] = Parameter(
    "words", object, None, "Words of the atlas",
    "Write the atlas in another language: your translation of the file from trajanon words.",
)  # fmt: skip
OF_A_PAGE = (BACKDROP, BACKDROP_LAYER, WORDS)
OF_THE_GROUND = (NAMES, NAME_COLUMN, NAME_LAYER, *OF_A_PAGE)

ANONYMIZING = (
    K, METHOD, MAX_RADIUS, GRID, *OF_ZONES, *SHAPING, ALLOW_SMALL_COUNTS, INTERPOLATE, *CITATION,
    UNIT, *OF_THE_GROUND,
)  # fmt: skip

TABLES: Parameter[Any] = Parameter(
    "tables", str, None, "Tables",
    "Of routes, links, places, od, profiles and streets. Left out, all that the input allows.",
    choices=("routes", "links", "places", "od", "profiles", "streets"), many=True,
)  # fmt: skip
STREETS: Parameter[Any] = Parameter(
    "streets", object, None, "Streets",
    "Count the trips on these streets: a layer of lines, or an OpenStreetMap extract.",
)  # fmt: skip
STREET_ID = text_parameter(
    "street_id", "Street id column",
    "The streets' column with a code. Left out, it is the row's number, or the id of an OSM way.",
)  # fmt: skip
STREET_NAME = text_parameter(
    "street_name", "Street name column", 'The streets\' column with a name, if it is not "name".'
)
STREET_LAYER = text_parameter(
    "street_layer", "Street layer", "The streets' layer, in a file with several."
)
STREET_MODE: Parameter[str | None] = Parameter(
    "street_mode", str, None, "Mode of travel on the streets",
    "Whose ways and one-way rules hold. Left out, the names of the groups or the speeds tell.",
    choices=("car", "bicycle", "foot"),
)  # fmt: skip
OF_STREETS = (STREETS, STREET_ID, STREET_NAME, STREET_LAYER, STREET_MODE)
MATCHING = (replace(STREETS, required=True), *OF_STREETS[1:])
ZONE_PARENT = text_parameter(
    "zone_parent", "Zone parent column",
    "The zones' column with the larger area that each lies in. Left out, neighbours are joined.",
)  # fmt: skip
GRID_ORIGIN = text_parameter(
    "grid_origin", "Corner of the grid",
    "Its longitude and latitude in whole degrees, such as -9,41. Left out, it is near the data.",
)  # fmt: skip
CELLS_FROM: Parameter[Any] = Parameter(
    "cells_from", object, None, "Cells of an earlier release",
    "Take the cells and areas of this release, so that the two can be compared.", unit="dir",
)  # fmt: skip
RECIPE: Parameter[Any] = Parameter(
    "recipe", object, None, "Recipe",
    "Repeat the settings in the private/recipe.toml of an earlier run. Those that you give win.",
)  # fmt: skip
PUBLISHING = (
    replace(K, required=False, help="Every row stands for at least this many different people."),
    TABLES, RECIPE, CELLS_FROM,
    Parameter(
        "method", str, None, "Method of the routes",
        "kam-split if it is left out, or kam-rec or kam-cut. links and ends make no routes, and "
        "are only for a release with no other table.", choices=METHOD.choices,
    ),
    *ANONYMIZING[2:], ZONE_PARENT, GRID_ORIGIN, *OF_STREETS,
)  # fmt: skip

OVERWRITE = Parameter(
    "overwrite", bool, False, "Replace an earlier result",
    "Replace an earlier result, once the new one is complete.",
)  # fmt: skip
REPORTS = Parameter(
    "reports", bool, True, "Write reports",
    "Write public/atlas.html and private/assessment.html beside the tables.",
)  # fmt: skip
WRITING = (OVERWRITE, REPORTS)

MAP_SLOT = text_parameter(
    "slot", "Slot", "The slot to draw, or a part of its name. Left out, all are added up."
)
WHOLE_AREA = Parameter(
    "whole_area", bool, False, "Whole area",
    "Draw the whole area, even if only its busiest part would be large enough to read.",
)  # fmt: skip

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


CROWDS = list_of(K, (2, 4, 8, 16, 32), "The crowd sizes to compare.", required=False)
METHODS = list_of(
    METHOD,
    METHOD.choices,
    "The methods to compare, of kam-rec, kam-split, links, ends and kam-cut.",
)
GOAL = Parameter(
    "goal", str, "overall", "Goal",
    "What the release should answer, which is what counts as utility. overall is their mean.",
    choices=("overall", "volumes", "corridors", "routes", "origins"),
)  # fmt: skip
SIZES = (
    list_of(MAX_RADIUS, None, "The radii to compare. Left out, three are chosen from the data."),
    list_of(GRID, None, "Compare squares of these sides instead."),
)
COMPARING = (
    CROWDS, *SIZES, ZONES, ZONE_ID, ZONE_LAYER, METHODS, GOAL, *SHAPING, INTERPOLATE,
)  # fmt: skip
