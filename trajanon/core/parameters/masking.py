"""Moving points at random."""

from dataclasses import replace
from typing import Any

from trajanon.core.parameters.declaration import Parameter, text_parameter
from trajanon.core.parameters.tables import KEEP

SHORTEST_MOVE: Parameter[Any] = Parameter(
    "min_distance", float, None, "Shortest move", "Every point moves at least this far.",
    unit="metres", minimum=1, maximum=1e6, required=True,
)  # fmt: skip
LONGEST_MOVE: Parameter[Any] = Parameter(
    "max_distance", float, None, "Longest move", "No point moves farther than this.",
    unit="metres", minimum=1, maximum=1e6, required=True,
)  # fmt: skip
WITHIN: Parameter[Any] = Parameter(
    "within", object, None, "Stay within", "Polygons. Each point stays in the one that it is in."
)
WITHIN_LAYER = text_parameter("within_layer", "Polygons' layer", "Where their file has several.")
ADDRESSES: Parameter[Any] = Parameter(
    "addresses", object, None, "Addresses",
    "All the places where a point could have been, to measure how many it hides among.",
)  # fmt: skip
ADDRESS_LAYER = text_parameter("address_layer", "Addresses' layer", "Where their file has several.")
LEAST_ADDRESSES: Parameter[int | None] = Parameter(
    "k", int, None, "Least addresses (k)",
    "Leave out the points that hide among fewer addresses than this.", minimum=2,
)  # fmt: skip
MOVE_TOGETHER = Parameter(
    "move_together", bool, True, "Move the points of one place together",
    "Points at one place, equal or scattered by GPS, get one new place, so that their mean does "
    "not give it away.",
)  # fmt: skip
MASK_SEED: Parameter[int | None] = Parameter(
    "seed", int, None, "Seed (for tests only)",
    "Repeat the same moves. Whoever guesses the seed can undo them.", minimum=0,
)  # fmt: skip
DONUT = (
    SHORTEST_MOVE, LONGEST_MOVE, KEEP, WITHIN, WITHIN_LAYER, ADDRESSES, ADDRESS_LAYER,
    LEAST_ADDRESSES, MOVE_TOGETHER, MASK_SEED,
)  # fmt: skip
EPSILON_PER_METRE: Parameter[Any] = Parameter(
    "epsilon", float, None, "Epsilon per metre",
    "For laplace: points move 2 / epsilon metres on average, so 0.01 gives 200 m.",
    minimum=1e-5, maximum=0.2, required=True,
)  # fmt: skip
PLANAR_LAPLACE = (EPSILON_PER_METRE, KEEP, ADDRESSES, ADDRESS_LAYER, MOVE_TOGETHER, MASK_SEED)
MASK_METHOD = Parameter(
    "method", str, "donut", "Method",
    "donut moves a point into a ring; laplace has a guarantee, but no longest move.",
    choices=("donut", "laplace"),
)  # fmt: skip
MASKING = (
    MASK_METHOD,
    *(replace(own, required=False) for own in (SHORTEST_MOVE, LONGEST_MOVE, EPSILON_PER_METRE)),
    *DONUT[2:],
)
