"""Cutting each person's contributions to a limit."""

import numpy as np
import pandas as pd

from trajanon.core.kernels import Flags, Ints


def scramble(*columns: Ints) -> Ints:
    """A number for each row that looks random, and follows from the row alone."""
    mixed = np.zeros(len(columns[0]), np.uint64)
    for column in columns:
        mixed = pd.util.hash_array(mixed ^ pd.util.hash_array(column))
    return mixed


def within_limit(person: Ints, salt: Ints, value: Ints, limit: int) -> Flags:
    """Up to `limit` rows of each person.

    The choice follows from the person's own `salt` and values, and not from the rows' order. It
    looks random, since the first rows, or evenly spaced ones, would favour certain hours.
    """
    rows = pd.DataFrame({"person": person, "value": value})
    repeat = rows.groupby(["person", "value"], sort=False).cumcount().to_numpy()
    order = np.lexsort((value, scramble(salt, value, repeat), person))
    is_kept = np.zeros(len(person), np.bool_)
    is_kept[order] = np.arange(len(person)) - person[order].searchsorted(person[order]) < limit
    return is_kept
