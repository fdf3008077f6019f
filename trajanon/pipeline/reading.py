"""From what the user has to trips or ready sequences."""

import warnings
from collections.abc import Mapping
from typing import Any

from trajanon import parameters as p
from trajanon.errors import DataWarning, InputError
from trajanon.io.movement import Reading, read_movement
from trajanon.model.sequences import CellSequences
from trajanon.model.trips import Trips
from trajanon.preprocessing.trips import Cleaning, make_trips
from trajanon.progress import Progress, reporting_to


def load(source: Any, options: Mapping[str, Any]) -> Trips | CellSequences:
    """Whichever of the two `source` holds. Options that are left out take their defaults."""
    data = read_movement(source, Reading(**p.values_of(p.READING, options)))
    cleaning = Cleaning(**p.values_of(p.CLEANING, options))
    loaded = data if isinstance(data, CellSequences) else make_trips(data, cleaning)
    if not len(loaded):
        if not loaded.intake.dropped:
            raise InputError("The input has no rows. Check that it is the right file.")
        raise InputError(
            f"No trip is left of the input ({loaded.intake.describe_dropped()}). Check the columns "
            "that were used; if fixes are more than 20 minutes apart, raise --max-gap."
        )
    return loaded


def warn_of_dropped(data: Trips | CellSequences) -> None:
    if count := sum(data.intake.dropped.values()):
        message = f"{count:,} of {data.intake.rows:,} rows are in no trip"
        warnings.warn(f"{message} ({data.intake.describe_dropped()}).", DataWarning, stacklevel=4)


@p.checked(*p.READING, *p.CLEANING)
def read_trips(
    source: Any,
    *,
    user_column: str | None = None,
    trip_column: str | None = None,
    time_column: str | None = None,
    x_column: str | None = None,
    y_column: str | None = None,
    max_speed: float = p.MAX_SPEED.default,
    max_gap: float = p.MAX_GAP.default,
    min_stay: float = p.MIN_STAY.default,
    stay_radius: float = p.STAY_RADIUS.default,
    progress: Progress | None = None,
) -> Trips:
    """Read GPS fixes, clean them and split them into trips. It warns of what it drops.

    Fixes reached faster than `max_speed` (km/h) are dropped. A trip ends at a change of trip id,
    at a gap of over `max_gap` minutes, and at a stay of `min_stay` minutes within `stay_radius`
    metres.
    """
    with reporting_to(progress):
        trips = load(source, locals())
    if not isinstance(trips, Trips):
        raise InputError("The input holds ready sequences, not fixes. Use read_sequences.")
    warn_of_dropped(trips)
    return trips


@p.checked(p.USER_COLUMN, p.TRIP_COLUMN)
def read_sequences(
    source: Any, *, user_column: str | None = None, trip_column: str | None = None
) -> CellSequences:
    """Read trips that are cells already: a row a trip, with the columns `user_id` and `cells`.

    `cells` holds labels separated by spaces. They are published as they are, so they must be
    public names, such as those of stations.
    """
    sequences = load(source, locals())
    if not isinstance(sequences, CellSequences):
        raise InputError('The input has no column "cells". For GPS fixes, use read_trips.')
    warn_of_dropped(sequences)
    return sequences
