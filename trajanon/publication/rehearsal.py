"""Compiling on two cores, when a command runs for the first time.

numba compiles one kernel at a time. So while this process compiles those that read and clean, a
second one makes the tables of a few made-up trips, which leaves their kernels in the cache.
"""

import subprocess  # nosec B404
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar

import numpy as np

from trajanon.core import kernels, progress

OD, RISK = "od", "risk"
_K, _TRIPS = 3, 200
_MOST_SECONDS = 120
# From the very package that runs here, whatever the current folder holds.
_PROGRAM = (
    "import gc, sys; gc.set_threshold(100_000); sys.path[:] = sys.argv[2:]; "
    "from trajanon.publication.rehearsal import rehearse; rehearse(sys.argv[1].split()); "
    "gc.freeze()"
)


class _Rehearsal:
    def __init__(self, steps: Sequence[str]) -> None:
        self._steps, self._may_start = list(steps), bool(steps)
        self.child: subprocess.Popen[bytes] | None = None

    def start(self) -> None:
        may_start, self._may_start = self._may_start, False
        if may_start and kernels.CORES > 1 and kernels.can_cache:
            command = [sys.executable, "-P", "-c", _PROGRAM, " ".join(self._steps), *sys.path]
            nowhere = subprocess.DEVNULL
            # Without it, this process compiles everything itself.
            with suppress(OSError):
                self.child = subprocess.Popen(  # nosec B603
                    command, stdin=nowhere, stdout=nowhere, stderr=nowhere
                )

    def finish(self, needed: Sequence[str] = ()) -> None:
        """It is waited for only if all its work is needed."""
        self._may_start = False
        if self.child is None:
            return
        for _ in range(_MOST_SECONDS if set(self._steps) <= {*needed, RISK} else 0):
            with suppress(subprocess.TimeoutExpired):
                self.child.wait(1)
                break
            for tell in progress.on_compiling:
                tell()
        self.child.kill()
        self.child.wait()


_current: ContextVar[_Rehearsal | None] = ContextVar("rehearsal", default=None)


@contextmanager
def rehearsing(steps: Sequence[str]) -> Iterator[_Rehearsal]:
    """`steps` are a method's name, OD and RISK. Nothing starts unless a kernel must be compiled.

    Only for the command line: a program that embeds Python may not be able to start another.
    """
    rehearsal = _Rehearsal(steps)
    token = _current.set(rehearsal)
    progress.on_compiling.append(rehearsal.start)
    try:
        yield rehearsal
    finally:
        progress.on_compiling.remove(rehearsal.start)
        _current.reset(token)
        rehearsal.finish()


def wait_for_rehearsal(products: Sequence[str]) -> None:
    """Before the tables are made, so that no kernel is compiled twice."""
    if rehearsal := _current.get():
        rehearsal.finish(products)


def rehearse(steps: Sequence[str]) -> None:
    import pandas as pd

    from trajanon.areas.grid import GridMap
    from trajanon.areas.tree import tree_of
    from trajanon.core.earth import Projection
    from trajanon.products.od.assignment import assign
    from trajanon.products.registry import METHODS
    from trajanon.publication.assessment.risk import assess
    from trajanon.publication.publishing import anonymize

    dice = np.random.default_rng(0)
    # One person makes most trips, so that Weight has work too.
    person = dice.zipf(1.3, _TRIPS)
    walks = dice.integers(1, 3, (_TRIPS, 8)).cumsum(axis=1)
    if OD in steps:
        squares = np.column_stack([np.zeros(20, np.int64), np.arange(20)])
        tree = tree_of(GridMap(Projection(0, 0), 100.0, squares))
        assign(walks[:, [3, -1]], person, tree, _K, _TRIPS, _TRIPS // 2, effort=0.001)
    for method in METHODS.keys() & steps:
        trips = pd.DataFrame({"user_id": person, "cells": [" ".join(map(str, w)) for w in walks]})
        result = anonymize(trips, k=_K, method=method)
        if RISK in steps:
            assess(result._counted, result._slots, result._records, _K)
