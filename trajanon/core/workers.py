"""Running work in this process or on a cluster, with the same result. Dask is not needed here."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any, Generic, Protocol, TypeVar

from trajanon.core.kernels import CORES, Flags, in_threads

_Part = TypeVar("_Part")
_Result = TypeVar("_Result")


class Parts(Generic[_Part]):
    """Pieces of data that are processed one by one, in memory. A subclass holds them on workers."""

    are_here = True

    def __init__(self, held: Sequence[Any]) -> None:
        self.held = list(held)

    def __len__(self) -> int:
        return len(self.held)

    def map(
        self, work: Callable[..., _Result], *shared: Any, each: Sequence[Any] | None = None
    ) -> "Parts[_Result]":
        """Call `work(part, *shared)` on each part, or `work(part, each[i], *shared)`."""
        owns = [()] * len(self) if each is None else [(own,) for own in each]
        return Parts([work(part, *own, *shared) for part, own in zip(self.held, owns, strict=True)])

    def take(self, chosen: Sequence[int]) -> "Parts[_Part]":
        return Parts([self.held[at] for at in chosen])

    def gather(self, stage: str | None = None) -> list[_Part]:
        return self.held

    def keep(
        self, look: Callable[[_Part], _Result], stage: str | None = None
    ) -> tuple["Parts[_Part]", list[_Result]]:
        """Compute the parts and keep them for reuse. Returns them, and `look(part)` for each."""
        return self, self.map(look).gather()


class Workers(Protocol):
    threads: int
    is_own: bool
    """Whether the workers are threads of this process."""

    def parts(self, values: Sequence[_Part]) -> Parts[_Part]: ...


current: ContextVar[Workers | None] = ContextVar("workers", default=None)


@contextmanager
def using(workers: Workers | None) -> Iterator[None]:
    token = current.set(workers)
    try:
        yield
    finally:
        current.reset(token)


def remote_workers() -> Workers | None:
    """The current workers if they run outside this process, otherwise None."""
    workers = current.get()
    return None if workers is None or workers.is_own else workers


def cores() -> int:
    workers = remote_workers()
    return CORES if workers is None else workers.threads


def spread(
    work: Callable[..., _Result],
    items: Sequence[Any],
    *shared: Any,
    stage: str | None = None,
    stop: Flags | None = None,
) -> list[_Result]:
    """The results of `work(item, *shared)` for each item, in order, from threads or a cluster."""
    if (workers := remote_workers()) is not None:
        return workers.parts(items).map(work, *shared).gather(stage)
    return in_threads(partial(_with, work, shared), items, stage, stop)


def _with(work: Callable[..., _Result], shared: Sequence[Any], item: Any) -> _Result:
    return work(item, *shared)
