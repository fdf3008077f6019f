"""Running work in this process or on a cluster, with the same result. Dask is not needed here."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any, Generic, Protocol, TypeVar

from trajanon.core.kernels import CORES, Flags, in_threads, side_by_side

_Part = TypeVar("_Part")
_Result = TypeVar("_Result")


class Parts(Generic[_Part]):
    """Pieces of data that are processed in memory. A subclass holds them on workers."""

    are_here = True

    def __init__(self, held: Sequence[Any]) -> None:
        self.held = list(held)

    def __len__(self) -> int:
        return len(self.held)

    def map(
        self, work: Callable[..., _Result], *shared: Any, each: Sequence[Any] | None = None,
        beside: "Parts[Any] | None" = None,
    ) -> "Parts[_Result]":  # fmt: skip
        """Call `work(part, *shared)` on each part. Before `shared` come the part of `beside` in
        the same place, or its only one, and then `each[i]`."""
        calls: list[tuple[Any, ...]] = [(part,) for part in self.held]
        for own in (None if beside is None else beside.for_each_of(self), each):
            calls = calls if own is None else [(*a, b) for a, b in zip(calls, own, strict=True)]
        return Parts(side_by_side(lambda call: work(*call, *shared), calls))

    def for_each_of(self, other: "Parts[Any]") -> list[Any]:
        return self.held * len(other) if len(self) == 1 else self.held

    def reduced(self, merge: Callable[[list[_Part]], _Part]) -> "Parts[_Part]":
        """One part. `merge` gets neighbours in their order, and may get what it gave before."""
        return self if len(self) == 1 else Parts([merge(self.held)])

    def only(self, stage: str | None = None) -> _Part:
        (part,) = self.gather(stage)
        return part

    def streamed(self, work: Callable[..., _Result], *shared: Any) -> Iterator[_Result]:
        """As `map` and `gather`, with only a few results in memory at a time."""
        for first in range(0, len(self), CORES):
            yield from Parts(self.held[first : first + CORES]).map(work, *shared).gather()

    def lasting(self) -> "Lasting[_Part]":
        return Lasting(self)

    def take(self, chosen: Sequence[int]) -> "Parts[_Part]":
        return Parts([self.held[at] for at in chosen])

    def gather(self, stage: str | None = None) -> list[_Part]:
        return self.held

    def keep(
        self, look: Callable[[_Part], _Result], stage: str | None = None
    ) -> tuple["Parts[_Part]", list[_Result]]:
        """Compute the parts and keep them for reuse. Returns them, and `look(part)` for each."""
        return self, self.map(look).gather()


class Lasting(Generic[_Part]):
    """Parts that come to this machine if they are still wanted when their cluster is left."""

    def __init__(self, parts: Parts[_Part]) -> None:
        self.parts = parts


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
