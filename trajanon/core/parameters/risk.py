"""Attacks, and the places that they know."""

from dataclasses import replace
from typing import Any

from trajanon.core.parameters.declaration import Parameter, list_of, text_parameter
from trajanon.core.parameters.release import (
    GRID,
    INTERPOLATE,
    MAX_RADIUS,
    SEED,
    ZONE_ID,
    ZONE_LAYER,
    ZONES,
)

ATTACK = Parameter(
    "attack", str, "location-sequence", "The attacker knows",
    "What the attacker knows of a person.",
    choices=(
        "location", "location-sequence", "visit", "frequent-location", "frequent-location-sequence",
        "frequency", "probability", "proportion", "home-work",
    ),
)  # fmt: skip
KNOWLEDGE = Parameter(
    "knowledge", int, 2, "How many of those are known",
    "How many elements of a person's data the attacker knows.",
    minimum=1,
)  # fmt: skip
SCOPE = Parameter(
    "scope", str, "person", "The knowledge comes from",
    "Whether the knowledge spans all of a person's trips, or comes from one trip.",
    choices=("person", "trip"),
)  # fmt: skip
TOLERANCE = Parameter(
    "tolerance", float, 0.0, "Tolerance",
    "For frequency, probability and proportion: by what share a known figure may be off.",
    minimum=0, maximum=1,
)  # fmt: skip
TIME_PRECISION = Parameter(
    "time_precision", str, "hour", "Time precision",
    "For the visit attack: how well the attacker knows a time.",
    choices=("year", "month", "week", "day", "hour", "minute", "second"),
)  # fmt: skip
ATTACKING = (ATTACK, SCOPE, TOLERANCE, TIME_PRECISION)

TARGETS: Parameter[Any] = Parameter(
    "targets", object, None, "Targets", "Assess only the people with these ids, among everyone.",
    many=True,
)  # fmt: skip
TARGETS_FILE: Parameter[Any] = Parameter(
    "targets_file", object, None, "File of targets", "A file of targets, with an id a line."
)
APPROXIMATE = Parameter(
    "approximate", bool, False, "Approximate (a lower bound)",
    "Cut long searches short. Those people's risk is then only a lower bound, and is marked so.",
)  # fmt: skip
VISITS: Parameter[str | None] = Parameter(
    "visits", str, None, "Visits",
    "Whether a visit is every cell passed, or only the ends of trips and their stops. "
    "Left out, it is stops for home-work, and else passed.",
    choices=("passed", "stops"),
)  # fmt: skip
PLACES = (
    replace(MAX_RADIUS, help="Fit cells of about this radius. Left out, it is chosen."),
    GRID, ZONES, ZONE_ID, ZONE_LAYER, VISITS, INTERPOLATE,
)  # fmt: skip

MAX_RISK: Parameter[Any] = Parameter(
    "max_risk", float, None, "Highest risk", "People whose risk is over this are removed.",
    minimum=1e-9, maximum=1, required=True,
)  # fmt: skip
KNOWN_POINTS = list_of(KNOWLEDGE, (1, 2, 3, 4, 5), "The numbers of known points.")
DRAW_SEED = replace(SEED, help="The same seed gives the same draws.")
KNOWN_POSITIONS = list_of(KNOWLEDGE, (1, 2, 4), "The numbers of known positions of a trip.")
SLOT = text_parameter("slot", "Slot", "The slot that the attacker knows the trip to be in.")

MIN_FREQUENCIES: Parameter[Any] = Parameter(
    "min_frequency", int, (1, 2, 4), "Least visits",
    "A view keeps the places that a person visited at least this often.",
    minimum=1, many=True,
)  # fmt: skip
VIEW_KNOWLEDGE = list_of(KNOWLEDGE, (1, 2, 3), "The numbers of known elements.")
SAFE_RISK = replace(
    MAX_RISK, default=0.5, required=False, help="People at or under this risk count as safe."
)
VIEW_ATTACK = replace(
    ATTACK, default="location", help="The attack on views without times.",
    choices=tuple(attack for attack in ATTACK.choices if attack != "visit"),
)  # fmt: skip
VIEW_GRIDS = list_of(GRID, None, "The sides of the squares. Left out, 250, 500, 1000 and 2000.")
VIEW_PRECISIONS = list_of(
    TIME_PRECISION, None,
    "Of none, year, month, week, day, hour, minute and second. Left out, none, day and hour.",
    choices=("none", *TIME_PRECISION.choices),
)  # fmt: skip
VIEWS = (
    VIEW_GRIDS, VIEW_PRECISIONS, MIN_FREQUENCIES, VIEW_KNOWLEDGE, SAFE_RISK, VIEW_ATTACK, SCOPE,
    VISITS, INTERPOLATE,
)  # fmt: skip
