"""Progress reports, from deep inside a job to the callback of whoever started it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Progress = Callable[[str, float], None]
"""Called with the name of a stage and the share of it that is done."""

_listener: ContextVar[Progress | None] = ContextVar("progress", default=None)


@contextmanager
def reporting_to(progress: Progress | None) -> Iterator[None]:
    """Send progress reports to `progress`. With None, they still go to the outer listener."""
    token = _listener.set(progress or _listener.get())
    try:
        yield
    finally:
        _listener.reset(token)


def report(name: str, share_done: float) -> None:
    if listener := _listener.get():
        listener(name, share_done)


@contextmanager
def stage(name: str) -> Iterator[None]:
    """Report the start and the end of work that cannot be measured in between."""
    report(name, 0.0)
    yield
    report(name, 1.0)


@contextmanager
def quietly() -> Iterator[None]:
    """Suppress progress reports, for a repeated step inside a stage that reports its own."""
    with reporting_to(lambda _name, _share_done: None):
        yield


on_compiling: list[Callable[[], None]] = []
"""Called as each function begins to be compiled, from whichever thread needed it."""
