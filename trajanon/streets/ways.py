"""Who may use a way, in which direction, and how gladly. The tags are OpenStreetMap's."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from trajanon.core.errors import InputError
from trajanon.core.kernels import Flags, Floats, Ints

CAR, BICYCLE, FOOT = MODES = ("car", "bicycle", "foot")
TAGS = (
    "highway", "oneway", "junction", "layer", "bridge", "tunnel", "area", "access", "vehicle",
    "motor_vehicle", "motorcar", "psv", "bus", "taxi", "bicycle", "foot", "oneway:bicycle",
    "cycleway",
)  # fmt: skip
Tags = Mapping[str, pd.Categorical]
"""For each of TAGS, every line's value in lower case, or empty text."""

_NO_WAYS = ("proposed", "planned", "construction", "abandoned", "razed", "raceway", "platform")
_MOTORWAYS = ("motorway", "motorway_link")
_ON_FOOT = ("steps", "corridor", "elevator", "via_ferrata")
_PATHS = ("footway", "path", "pedestrian", "bridleway")
_NOT_FOR = {
    CAR: (*_ON_FOOT, *_PATHS, "cycleway"),
    BICYCLE: (*_ON_FOOT, *_MOTORWAYS),
    FOOT: _MOTORWAYS,
}
_RIGHTS = {
    CAR: ("access", "vehicle", "motor_vehicle", "motorcar"),
    BICYCLE: ("access", "vehicle", "bicycle"),
    FOOT: ("access", "foot"),
}
"""From the general tag to the particular one, which wins."""
_ALLOWED = ("yes", "designated", "permissive", "destination")
# Of two ways that fit the fixes alike, a traveller has more likely taken the one with less weight.
_WEIGHTS: dict[str, dict[float, tuple[str, ...]]] = {
    CAR: {
        1.15: ("residential", "unclassified"),
        1.4: ("living_street", "service", "track", "busway"),
    },
    BICYCLE: {1.3: ("footway", "pedestrian", "trunk", "trunk_link")},
    FOOT: {1.3: ("trunk", "trunk_link")},
}
_AGAINST_ON_FOOT = 1.001
"""Just over 1, so that of a line for each direction a walker gets the one that points their way."""
_YES = ("yes", "true", "1", "1.0", "y", "t")
_FORWARD, _BACKWARD = ("yes", "true", "1", "1.0", "y", "ft"), ("-1", "-1.0", "reverse", "tf")
_BOTH = ("no", "false", "0", "0.0", "n", "b", "reversible", "alternating")


def weights(tags: Tags, mode: str) -> Floats:
    """For each line, the cost of a metre forward and backward, or infinity where it is closed."""
    weight = np.ones(len(tags["highway"]))
    for value, classes in _WEIGHTS[mode].items():
        weight[_is(tags["highway"], classes)] = value
    is_open = ~_is(tags["highway"], _NOT_FOR[mode])
    for tag in _RIGHTS[mode]:
        is_open &= ~_is(tags[tag], ["no"])
        is_open |= _is(tags[tag], _ALLOWED) & (tag not in ("access", "vehicle"))
    if mode == CAR:
        # Fleets are often buses or taxis.
        for tag in ("psv", "bus", "taxi"):
            is_open |= _is(tags[tag], _ALLOWED)
    is_open &= ~_is(tags["highway"], _NO_WAYS) & ~_is(tags["area"], ["yes"])
    way = _one_way(tags)
    if mode == BICYCLE:
        lanes = ("opposite", "opposite_lane", "opposite_track")
        way[_is(tags["oneway:bicycle"], ["no"]) | _is(tags["cycleway"], lanes)] = 0
        way[_is(tags["oneway:bicycle"], ["yes"])] = 1
    against = np.where(way[:, None] == [-1, 1], _AGAINST_ON_FOOT if mode == FOOT else np.inf, 1)
    return np.where(is_open[:, None], weight[:, None] * against, np.inf)


def _one_way(tags: Tags) -> Ints:
    """1 along the line, -1 against it, and 0 for both."""
    stated, (forward, backward) = tags["oneway"], _spellings(tags["oneway"])
    is_implied = _is(tags["junction"], ["roundabout", "circular"]) | _is(
        tags["highway"], ["motorway"]
    )
    is_forward = _is(stated, forward) | (is_implied & _is(stated, [""]))
    return is_forward.astype(np.int8) - _is(stated, backward)


def _spellings(oneway: Any) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Geofabrik's Shapefiles have B, F and T. Without a B, those could be false and true."""
    if "b" in oneway.categories:
        return (*_FORWARD, "f"), (*_BACKWARD, "t")
    return _FORWARD, _BACKWARD


def require_known_directions(tags: Tags, where: str) -> None:
    forward, backward = _spellings(tags["oneway"])
    if unknown := sorted(set(tags["oneway"].categories) - {"", *forward, *backward, *_BOTH}):
        doubt = ". Without a B, T and F could be true and false, or directions" * (
            unknown[0] in ("f", "t")
        )
        raise InputError(
            f'The column "oneway" of {where} has the value "{unknown[0][:20]}"{doubt}. Write yes '
            "for a street that is one-way along its line, -1 for one against it, and otherwise no."
        )


def levels(tags: Tags) -> Ints:
    """Above 0 for a bridge, and under it for a tunnel."""
    stated = pd.to_numeric(tags["layer"].categories, errors="coerce").to_numpy(float)
    level = np.nan_to_num(stated.clip(-9, 9)).astype(np.int64)[tags["layer"].codes]
    implied = _is(tags["bridge"], (*_YES, "viaduct")).astype(np.int64) - _is(tags["tunnel"], _YES)
    return np.where(level != 0, level, implied)


def _is(values: pd.Categorical, some: Any) -> Flags:
    found: Flags = values.categories.isin(some)[values.codes]
    return found
