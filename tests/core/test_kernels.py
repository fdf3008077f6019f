"""How kernels are compiled, and work in spare time."""

import threading

import pytest

from tests.support import python
from trajanon.core.kernels import CORES, in_spare_time, in_threads

KERNELS = """
import sys
import numpy as np
from trajanon.core import kernels
kernels._NEWEST_NUMBA_TRIED = {newest}
from trajanon.core.kernels import kernel, kernel_part, lean_kernel, lean_part

@lean_part
def share(values, at):
    return 12 // values[at]

@lean_part
def shares(values):
    total = 0
    for at in range(len(values)):
        total += share(values, at)
    return total

@kernel_part
def doubled(values):
    return np.array([2 * value for value in values])

@lean_kernel
def lean(values):
    return shares(values) + share(values, 0)

@kernel
def full(values):
    return shares(doubled(values))

lean(np.array([1]))
print("numba.np.linalg" in sys.modules)
print(lean(np.array([1, 2, 3])), full(np.array([1, 2, 3])), len(lean.stats.cache_hits))
try:
    lean(np.array([1, 0]))
except ZeroDivisionError:
    print("refused")
"""


@pytest.mark.parametrize("newest", ["kernels._NEWEST_NUMBA_TRIED", (0, 0)], ids=["ours", "usual"])
def test_kernels_with_shared_parts_work_when_compiled_and_when_loaded(newest, tmp_path):
    (tmp_path / "own.py").write_text(KERNELS.format(newest=newest))
    for loaded in (0, 1):
        done = python("own.py", cwd=tmp_path)
        has_compiler = str(not loaded or newest == (0, 0))
        assert done.stdout.split() == [has_compiler, "34", "11", str(loaded), "refused"], (
            done.stderr
        )


def test_a_failed_step_is_passed_over_a_begun_one_finished_and_the_rest_left_out():
    has_begun, done = threading.Event(), []

    def slow():
        has_begun.set()
        threading.Event().wait(1)
        done.append("slow")

    with in_spare_time([lambda: 1 / 0, slow, lambda: done.append("late")]):
        assert has_begun.wait(60)
    assert done == ["slow"]


@pytest.mark.parametrize("free", [0, 1])
def test_spare_work_begins_only_when_a_core_is_free(free):
    at_work, is_done = threading.Semaphore(0), threading.Event()

    def wait(_):
        at_work.release()
        is_done.wait(60)

    other = threading.Thread(target=in_threads, args=(wait, range(CORES - free)))
    other.start()
    for _ in range(CORES - free):
        assert at_work.acquire(timeout=60)
    has_begun = threading.Event()
    with in_spare_time([has_begun.set]):
        began_early = has_begun.wait(60 if free else 0.5)
        is_done.set()
        assert has_begun.wait(60)
    other.join()
    assert began_early == bool(free)
