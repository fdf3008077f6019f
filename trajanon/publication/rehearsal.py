"""Compiling on two cores, when a command runs for the first time.

numba compiles one kernel at a time. So while this process compiles those that read and clean, a
second one takes the later steps on a few made-up trips, which leaves their kernels in the cache.
"""

import os
import subprocess  # nosec B404
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any

import numpy as np

from trajanon.core import kernels, progress
from trajanon.products.checksums import fill_checksums

STREETS, OD, ROUTES, RISK = "streets", "od", "routes", "risk"
_K, _TRIPS = 3, 200
_MOST_SECONDS = 120
# From the very package that runs here, whatever the current folder holds.
_PROGRAM = (
    "import gc, sys; gc.disable(); sys.path[:] = sys.argv[3:]; "
    "from trajanon.publication.rehearsal import rehearse; "
    "rehearse(sys.argv[1].split(), sys.argv[2]); gc.freeze()"
)


class _Rehearsal:
    def __init__(self, steps: Sequence[str], method: str) -> None:
        self._done = {step: threading.Event() for step in steps}
        self._method, self._may_start, self._lock = method, bool(steps), threading.Lock()
        self.child: subprocess.Popen[str] | None = None

    def start(self) -> None:
        with self._lock:
            may_start, self._may_start = self._may_start, False
            if may_start and kernels.CORES > 1 and kernels.can_cache:
                # Without it, this process compiles everything itself.
                with suppress(OSError):
                    self._launch()

    def _launch(self) -> None:
        work, nowhere = (" ".join(self._done), self._method), subprocess.DEVNULL
        self.child = subprocess.Popen(  # nosec B603
            [sys.executable, "-P", "-c", _PROGRAM, *work, *sys.path],
            stdin=nowhere, stdout=subprocess.PIPE, stderr=nowhere, text=True,
        )  # fmt: skip
        threading.Thread(target=self._listen, args=[self.child.stdout], daemon=True).start()

    def _listen(self, lines: Any) -> None:
        """A line for each step that is done. If it ends early, nothing more is waited for."""
        with lines:
            for done in self._done.values():
                lines.readline()
                done.set()

    def wait_for(self, step: str) -> None:
        with self._lock:
            self._may_start = False
        for _ in range(_MOST_SECONDS if self.child and step in self._done else 0):
            if self._done[step].wait(1):
                break
            for tell in progress.on_compiling:
                tell()

    def end(self) -> None:
        if self.child is not None:
            self.child.kill()
            self.child.wait()


_current: ContextVar[_Rehearsal | None] = ContextVar("rehearsal", default=None)


@contextmanager
def rehearsing(steps: Sequence[str], method: str | None = None) -> Iterator[_Rehearsal]:
    """`steps` are in the order of their use. Nothing starts unless a kernel must be compiled.

    Only for the command line: a program that embeds Python may not be able to start another.
    """
    rehearsal = _Rehearsal(steps, method or "")
    token = _current.set(rehearsal)
    progress.on_compiling.append(rehearsal.start)
    try:
        # Every release needs this one.
        if not kernels.was_ever_compiled(fill_checksums):
            rehearsal.start()
        yield rehearsal
    finally:
        progress.on_compiling.remove(rehearsal.start)
        _current.reset(token)
        rehearsal.end()


def wait_for_rehearsal(step: str) -> None:
    """So that no kernel is compiled twice."""
    if rehearsal := _current.get():
        rehearsal.wait_for(step)


def rehearse(steps: Sequence[str], method: str) -> None:
    dice = np.random.default_rng(0)
    # One person makes most trips, so that Weight has work too.
    person = np.unique(np.sort(dice.zipf(1.3, _TRIPS)), return_inverse=True)[1].astype(np.int32)
    walks = dice.integers(1, 3, (_TRIPS, 8)).cumsum(axis=1)
    for step in steps:
        if step == STREETS:
            _match()
        elif step == OD:
            _join_ends(walks, person)
        else:
            if step == RISK and sys.platform != "win32":
                # It is needed last, and the release has better use for the cores until then.
                os.nice(5)
            _make_routes(walks, person, method, step == RISK)
        print(step, flush=True)


def _match() -> None:
    from trajanon.streets.graph import graph_of
    from trajanon.streets.passing import pass_streets
    from trajanon.streets.viterbi import Model

    line, offsets = np.array([[0.0, 0], [100, 0]]), np.array([0, 2])
    graph = graph_of(line, offsets, np.array([[0, 1]]), np.ones((1, 2)))
    pass_streets(graph, line, np.array([0, 10**7]), offsets, np.array([0]), Model())


def _join_ends(walks: kernels.Ints, person: kernels.Ints) -> None:
    import pyarrow as pa

    from trajanon.areas.grid import GridMap
    from trajanon.areas.tree import NO_PARENT, AreaTree
    from trajanon.core.earth import Projection
    from trajanon.products.od.assignment import assign

    squares = GridMap(Projection(0, 0), 100.0, np.column_stack([np.zeros(20, int), np.arange(20)]))
    tree = AreaTree(squares, np.array([*[21] * 20, NO_PARENT, NO_PARENT]), pa.repeat("", 22))
    assign(walks[:, [3, -1]], person, tree, _K, _TRIPS, _TRIPS // 2, effort=0.001)


def _make_routes(walks: kernels.Ints, person: kernels.Ints, method: str, attack: bool) -> None:
    from trajanon.core.ragged import Ragged
    from trajanon.products.records import count_moves
    from trajanon.products.registry import METHODS
    from trajanon.products.routes import Kam, KamSplit
    from trajanon.risk.linking import Publication

    trips = Ragged.from_lengths(walks.ravel(), np.full(_TRIPS, walks.shape[1]))
    chosen = METHODS[method or KamSplit.name]()
    if attack:
        Publication(person, np.zeros_like(person), trips, trips, np.arange(_TRIPS)).before(2)
    elif isinstance(chosen, Kam):
        count_moves(trips, chosen.search(trips, person, _K).of_trips(np.arange(_TRIPS)))
