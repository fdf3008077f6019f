"""The settings that a trade-off compares."""

from trajanon.core.parameters.declaration import Parameter, list_of
from trajanon.core.parameters.release import (
    GRID,
    INTERPOLATE,
    MAX_RADIUS,
    METHOD,
    SHAPING,
    ZONE_ID,
    ZONE_LAYER,
    ZONES,
    K,
)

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
