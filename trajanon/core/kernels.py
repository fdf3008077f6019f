"""Compiling kernels, and running them on all cores.

Kernels release the GIL and run in a plain thread pool, a range of rows at a time. Unlike `prange`,
that leaves room for progress reports and Ctrl-C, and is safe after a fork.

A kernel calls only what is in its own file: numba's cache does not notice a change in another.
"""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numba.core.compiler import Compiler
from numba.core.cpu import CPUTargetOptions
from numba.extending import register_jitable
from numpy.typing import NDArray

from trajanon.core import progress
from trajanon.core.progress import report

Ints = NDArray[Any]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

_Function = TypeVar("_Function", bound=Callable[..., Any])
_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

CORES: int = numba.config.NUMBA_NUM_THREADS
# Small enough to stay in the processor's cache, large enough to hide Python's overhead.
BATCH_SIZE = 250_000
# No reference counting. numba does not promise to keep this option.
_LEAN = {"_nrt": False} if hasattr(CPUTargetOptions, "_nrt") else {}
_NEWEST_NUMBA_TRIED = (0, 68)
_A_MOMENT, _A_GLANCE = 0.1, 0.005
_at_work: dict[ThreadPoolExecutor, int] = {}
"""How many items each running pool was given."""
can_cache = True
one_thread: ContextVar[bool] = ContextVar("one_thread", default=False)
"""True inside a task on a cluster. The cluster already runs one task per thread."""


class _Compiling(event.Listener):  # type: ignore[misc]
    def on_start(self, _event: Any) -> None:
        for tell in progress.on_compiling:
            tell()

    def on_end(self, _event: Any) -> None:
        pass


event.register("numba:compile", _Compiling())


def _options() -> dict[str, Any]:
    """Nothing calls a kernel from C."""
    if not _is_numba_tried():
        return {"no_cfunc_wrapper": True}
    from trajanon.core.compiling import InOneGo

    return {"no_cfunc_wrapper": True, "pipeline_class": InOneGo}


def _is_numba_tried() -> bool:
    return bool(numba.version_info.short <= _NEWEST_NUMBA_TRIED)


def _compile(function: _Function, **options: Any) -> _Function:
    global can_cache
    if numba.config.DISABLE_JIT:
        return function
    compiled = numba.njit(nogil=True, **_options() | options)(function)
    try:
        if _is_numba_tried():
            from trajanon.core.compiling import keep_on_disk

            keep_on_disk(compiled)
        else:
            compiled.enable_caching()
    except RuntimeError:
        # Neither the install folder nor the user's cache folder can be written to.
        can_cache = False
    return cast(_Function, compiled)


def kernel(function: _Function) -> _Function:
    """Compile `function` on first use, and keep it on disk where that is possible."""
    return _compile(function)


def lean_kernel(function: _Function) -> _Function:
    """A kernel that creates no array or list. It compiles faster."""
    return _compile(function, **_LEAN)


def _part(function: _Function, **options: bool | str) -> _Function:
    return cast(_Function, register_jitable(**options, **_options())(function))


def kernel_part(function: _Function) -> _Function:
    """A part of a kernel. It compiles faster than one: Python gets no way into the compiled code,
    and a constant argument makes no copy of it."""
    return _part(function)


def lean_part(function: _Function) -> _Function:
    return _part(function, **_LEAN)


def vector_kernel(function: _Function) -> _Function:
    """A lean kernel of plain arithmetic, which is vectorized if its arrays are flat and no index
    can be negative. That takes all of numba's optimizing, and no check of divisions."""
    return _compile(function, error_model="numpy", pipeline_class=Compiler, **_LEAN)


def vector_part(function: _Function) -> _Function:
    return _part(function, error_model="numpy", forceinline=True, **_LEAN)


def was_ever_compiled(compiled: Any) -> bool:
    """Whether the kernel is in the cache, if only out of date. Asking does not start numba."""
    if numba.config.DISABLE_JIT:
        return True
    folder = compiled.stats.cache_path
    return folder is not None and any(Path(folder).glob(f"*.{compiled.__name__}-*.nbi"))


def without_openmp() -> Any:
    """A context manager that limits OpenMP to one thread.

    More threads gain little on small problems, and on a busy machine they wait for each other.
    """
    from threadpoolctl import threadpool_limits

    return threadpool_limits(1, "openmp")


def stop_flag() -> Flags:
    """A flag that a long-running kernel checks, and that `in_threads` sets to stop it."""
    return np.zeros(1, np.bool_)


def in_threads(
    work: Callable[[_Item], _Result],
    items: Sequence[_Item],
    stage: str | None = None,
    stop: Flags | None = None,
) -> list[_Result]:
    """Run `work` on each item in a thread pool, and return the results in the order of `items`."""
    if one_thread.get():
        return list(map(work, items))
    results = []
    pool = ThreadPoolExecutor(CORES)
    try:
        _at_work[pool] = len(items)
        if stage:
            report(stage, 0.0)
        for result in pool.map(work, items):
            results.append(result)
            if stage:
                report(stage, len(results) / len(items))
    finally:
        if stop is not None:
            stop[0] = True
        _at_work.pop(pool, None)
        pool.shutdown(cancel_futures=True)
    return results


def side_by_side(work: Callable[[_Item], _Result], items: Sequence[_Item]) -> list[_Result]:
    """Several items get a thread each. A single one may use all threads, and report progress."""

    def alone(item: _Item) -> _Result:
        one_thread.set(True)
        return work(item)

    return list(map(work, items)) if len(items) < 2 else in_threads(alone, items)


@contextmanager
def meanwhile(work: Callable[..., object], *arguments: Any) -> Iterator[None]:
    """Run `work` in a second thread while the `with` block runs.

    `work` should spend most of its time outside Python, and must not warn or report progress.
    """
    with ThreadPoolExecutor(1) as pool:
        done = pool.submit(work, *arguments)
        yield
        done.result()


@contextmanager
def in_spare_time(steps: Iterable[Callable[[], object]]) -> Iterator[None]:
    """Fill caches in a second thread while the `with` block runs, if that is more than a moment.

    No step begins while `in_threads` has work for every core. Those that have not begun by the end
    are left out. Each must be short, as Ctrl-C waits for it.

    Its progress goes nowhere, and it must not warn. Nor may the block hold warnings back: Python's
    filters are shared by all threads, and libraries put back those that they found.
    """
    is_over = threading.Event()

    def take_steps() -> None:
        one_thread.set(True)
        is_over.wait(_A_MOMENT)
        # Whoever needs a result will try again, and get the error.
        with suppress(Exception):
            for step in steps:
                while sum(_at_work.copy().values()) >= CORES and not is_over.wait(_A_GLANCE):
                    pass
                if is_over.is_set():
                    break
                with suppress(Exception):
                    step()

    with meanwhile(take_steps):
        try:
            yield
        finally:
            is_over.set()


def batches(offsets: Ints, size: int | None = None) -> list[slice]:
    """Ranges of whole rows with about `size` values each; one empty range if there is no row."""
    size = size or BATCH_SIZE
    rows = len(offsets) - 1
    cuts = np.searchsorted(offsets, np.arange(size, offsets[-1], size))
    bounds = np.unique(np.concatenate(([0], cuts, [rows]))).tolist()
    return [slice(first, end) for first, end in pairwise(bounds)] or [slice(0, 0)]
