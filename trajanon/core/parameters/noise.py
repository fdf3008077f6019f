"""Differential privacy and randomization."""

from dataclasses import replace
from typing import Any

from trajanon.core.parameters.declaration import Parameter, text_parameter
from trajanon.core.parameters.release import (
    GRID,
    INTERPOLATE,
    OF_THE_GROUND,
    OF_ZONES,
    PERIOD,
    REPORTS,
    SPLIT_WEEKEND,
    TIME_SLOTS,
    TITLE,
)
from trajanon.core.parameters.tables import KEEP, ROW_OWNER

EPSILON: Parameter[Any] = Parameter(
    "epsilon", float, None, "Privacy cost (epsilon)",
    "What this release takes from the budget. Less is safer, and noisier.",
    minimum=1e-6, maximum=1e9, required=True,
)  # fmt: skip
BUDGET = replace(
    EPSILON, label="Budget (epsilon)", help="The most that all releases may spend together."
)
LEDGER: Parameter[Any] = Parameter(
    "ledger", object, None, "Ledger", "The file of the budget that is charged.", required=True
)
MAX_PER_PERSON: Parameter[Any] = Parameter(
    "max_per_person", int, None, "Most counts of one person",
    "A person adds at most this many to all the counts together. More means more noise.",
    minimum=1, maximum=1_000_000, required=True,
)  # fmt: skip
AREA: Parameter[Any] = Parameter(
    "bounds", object, None, "Bounds of the grid",
    "West, south, east and north in degrees. Take them from a map, and not from the data.",
    unit="W,S,E,N",
)  # fmt: skip
INDEPENDENT = Parameter(
    "independent", bool, False, "Read each person alone",
    "Read each person without regard to the others, as trajanon.noise requires.",
)  # fmt: skip
GROUPS: Parameter[Any] = Parameter(
    "groups", str, None, "Groups",
    "The values of the group column to count. State them from what is known, and not from the "
    "data. Other trips are left out.",
    many=True,
)  # fmt: skip
MAX_OF_MOVEMENT = replace(
    MAX_PER_PERSON, required=False,
    help=f"{MAX_PER_PERSON.help} It is required, except for origins and destinations by the trip.",
)  # fmt: skip
OF_NOISY_ROWS = (*OF_ZONES, GRID, AREA, TIME_SLOTS, SPLIT_WEEKEND, GROUPS)
COUNTING_MOVEMENT = (
    EPSILON,
    MAX_OF_MOVEMENT,
    LEDGER,
    *OF_NOISY_ROWS,
    INTERPOLATE,
    TITLE,
    replace(
        PERIOD,
        help="The time that the data covers. It is published, and never taken from the data.",
    ),
    *OF_THE_GROUND,
)
DRY_RUN = Parameter(
    "dry_run", bool, False, "Only show the noise",
    "Show the margin and the threshold that the counts would have. No trip is read, and nothing "
    "is spent or written.",
)  # fmt: skip
NOISE_REPORTS = replace(REPORTS, help="Write a page of maps, NAME.html, beside the counts.")

COLUMN = replace(text_parameter("column", "Column", "The column to use."), required=True)
CATEGORIES: Parameter[Any] = Parameter(
    "categories", object, None, "Categories",
    "All the values to count. State them from what is known, and not from the data.", many=True,
)  # fmt: skip
BINS: Parameter[Any] = Parameter(
    "bins", float, None, "Bins", "The edges of the bins, such as 0,18,65,120.", many=True
)
BOUNDS: Parameter[Any] = Parameter(
    "bounds", float, None, "Bounds",
    "The lowest and highest value, such as 0,120. Values beyond count as these.",
    many=True, required=True,
)  # fmt: skip
WHERE: Parameter[Any] = Parameter(
    "where", str, None, "Conditions", "Use only rows such as sex=F,age>=65,town!=Faro.", many=True
)
PER_ROW = Parameter(
    "per_row", bool, False, "Each row is a different person",
    "Protect rows. A person with several rows is then less protected.",
)  # fmt: skip
OF_THE_UNIT = (
    replace(ROW_OWNER, help="The column that names the person."),
    replace(MAX_PER_PERSON, required=False, label="Most rows of one person"),
    PER_ROW,
)
QUERYING = (EPSILON, LEDGER, *OF_THE_UNIT, WHERE)
PLAN: Parameter[Any] = Parameter(
    "plan", object, None, "Plan", "A JSON file with the list of queries.", required=True
)
RELEASING = (PLAN, EPSILON, LEDGER, *OF_THE_UNIT)

ANSWERS = (
    COLUMN,
    replace(CATEGORIES, required=True, help="All the possible answers, such as yes,no."),
    replace(EPSILON, maximum=20, help="Each answer's privacy cost. Two coins give 1.0986."),
)
RESPONDING = (*ANSWERS, KEEP, replace(LEDGER, required=False))

DISTRIBUTION = Parameter(
    "distribution", str, "uniform", "Kind of noise", "The distribution of the noise.",
    choices=("uniform", "gaussian"),
)  # fmt: skip
SPREAD: Parameter[Any] = Parameter(
    "spread", float, None, "Spread",
    "The most that uniform noise adds or takes; for Gaussian noise, its standard deviation.",
    minimum=1e-9, maximum=1e15, required=True,
)  # fmt: skip
BIN_WIDTH: Parameter[float | None] = Parameter(
    "bin_width", float, None, "Bin width", "Left out, a round one near a quarter of the spread.",
    minimum=1e-9,
)  # fmt: skip
ADDING = (COLUMN, SPREAD, DISTRIBUTION, KEEP)
RECONSTRUCTING = (
    COLUMN, SPREAD, DISTRIBUTION, BIN_WIDTH,
    replace(BOUNDS, required=False, help="The lowest and highest true value, if they are known."),
)  # fmt: skip
