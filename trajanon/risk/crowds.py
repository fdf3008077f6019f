"""Each target's smallest crowd: the fewest people who match what an attacker can know of it.

Of two exact methods, counting and searching, the cheaper one is used.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from trajanon.core.errors import LongWorkWarning, warn
from trajanon.core.kernels import Flags, Ints, stop_flag
from trajanon.core.ragged import number_distinct
from trajanon.core.workers import cores, spread, using
from trajanon.risk.counting import count_crowds, counting_steps
from trajanon.risk.index import EQUAL, Histories, Index
from trajanon.risk.search import search_crowds

# Costs are measured in steps and not in seconds, so that every run makes the same choices.
_CHEAP_COUNT = 300_000_000
_TRIAL_TARGETS, _TRIAL_STEPS = 64, 500_000_000
_APPROXIMATE_STEPS = 200_000
_NO_LIMIT = 2**62
_STEPS_A_SECOND = 120_000_000
_LONG_SECONDS = 120
_BATCHES = 500
_STEPS_TO_INDEX = 20


class Crowds(NamedTuple):
    size: Ints
    picks: Ints
    """The indices of the instance's elements in the target's history, padded with -1."""
    is_exact: Flags


def is_quick(lengths: Ints, knowledge: int) -> bool:
    """Whether histories of these lengths are counted in a few seconds, whatever they hold."""
    instances = (
        many * math.comb(length, size)
        for length, many in enumerate(np.bincount(lengths).tolist())
        for size in range(1, knowledge + 1)
    )
    return bool(sum(instances) + _STEPS_TO_INDEX * int(lengths.sum()) <= _CHEAP_COUNT)


def smallest_crowds(
    histories: Histories, targets: Ints, knowledge: int, stage: str, approximate: bool = False
) -> Crowds:
    """The smallest crowd of each target, when `knowledge` elements are known.

    With `approximate=True` each search is cut short, and a crowd may then be too large.
    """
    knowledge = min(knowledge, int(histories.symbols.lengths[targets].max()))
    if (kinds := histories.by_kind) and counting_steps(kinds[0], knowledge) <= _CHEAP_COUNT:
        which, distinct = number_distinct(histories.kinds[targets])
        size, picks = count_crowds(kinds[0], distinct, knowledge, stage, kinds[1])
        return Crowds(size[which], picks[which], np.ones(len(which), np.bool_))
    index, stand_in = histories.indexed
    distinct, which = np.unique(stand_in[targets], return_inverse=True)
    counting = counting_steps(index, knowledge) if index.rule == EQUAL else np.inf
    searching = np.inf
    if counting > _CHEAP_COUNT:
        searching = 0 if approximate else _searching_steps(index, distinct, knowledge)
        _warn_if_long(min(counting, searching))

    if counting <= searching:
        size, picks = count_crowds(index, distinct, knowledge, stage)
        return Crowds(size[which], picks[which], np.ones(len(which), np.bool_))
    most_steps = _APPROXIMATE_STEPS if approximate else _NO_LIMIT
    groups = np.array_split(distinct, min(len(distinct), _BATCHES))
    size, picks, steps = _search(index, groups, knowledge, most_steps, stage)
    return Crowds(size[which], picks[which], ((steps <= most_steps) | (size == 1))[which])


def _search(
    index: Index, groups: list[Ints], knowledge: int, most_steps: int, stage: str | None
) -> tuple[Ints, Ints, Ints]:
    stop = stop_flag()
    parts = spread(
        _search_group, groups, index, knowledge, most_steps, stop, stage=stage, stop=stop
    )
    size, picks, steps = map(np.concatenate, zip(*parts, strict=True))
    return size, picks, steps


def _search_group(group: Ints, index: Index, *limits: Any) -> tuple[Ints, Ints, Ints]:
    return search_crowds(index, group, *limits)


def _searching_steps(index: Index, targets: Ints, knowledge: int) -> float:
    """The steps needed to search all targets, estimated from a sample in a few seconds at most."""
    trial = np.random.default_rng(0).permutation(targets)[:_TRIAL_TARGETS]
    steps: list[int] = []
    for first in range(0, len(trial), 2):
        if sum(steps) < _TRIAL_STEPS:
            pair = list(trial[first : first + 2, None])
            with using(None):
                taken = _search(index, pair, knowledge, _TRIAL_STEPS, None)[2]
            # A search that was cut off may have been far from done, so it counts ten times.
            steps += np.where(taken > _TRIAL_STEPS, 10 * taken, taken).tolist()
    return float(np.mean(steps)) * len(targets)


def _warn_if_long(steps: float) -> None:
    minutes = steps / _STEPS_A_SECOND / cores() / 60
    if minutes * 60 > _LONG_SECONDS:
        time = f"{minutes:.0f} minutes" if minutes < 120 else f"{minutes / 60:,.0f} hours"
        warn(
            f"The exact risk may take {time} or more, and Ctrl-C stops it. It is quicker with "
            "less `knowledge`. trajanon risk also takes `targets`, or `approximate=True` for a "
            "lower bound.",
            LongWorkWarning,
        )
