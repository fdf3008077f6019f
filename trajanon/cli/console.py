"""What every command does around its work: progress, warnings, errors and the exit status."""

import itertools
import json
import signal
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NoReturn

import click

from trajanon.cli.interrupts import no_lost_interrupt
from trajanon.core.errors import (
    DataWarning,
    DroppedRowsWarning,
    InputError,
    LongWorkWarning,
    TrajanonError,
    VerificationError,
)
from trajanon.core.parameters import with_flags
from trajanon.core.progress import Progress, on_compiling, reporting_to

CHECK_FAILED, BAD_INPUT = 1, 2
_SECONDS_BETWEEN_LINES = 30

program: ContextVar[Callable[[dict[str, Any]], None] | None] = ContextVar("program", default=None)
"""Where progress and results go, when a program runs the command and not a person."""


@contextmanager
def running() -> Iterator[None]:
    """Show progress and warnings on standard error, and turn errors into one message.

    The files that are written within appear together at the end, or not at all.
    """
    from trajanon.output.staging import together

    if threading.current_thread() is threading.main_thread():
        # Leaving by an exception lets the work clear away its unfinished folder.
        for ending in {signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)}:
            if signal.getsignal(ending) != signal.SIG_IGN:  # as under nohup
                signal.signal(ending, lambda number, _: sys.exit(128 + number))
    held: dict[str, None] = {}

    def hold(message: Warning | str, category: type[Warning], *_: object, **__: object) -> None:
        # Other libraries' warnings may quote the data.
        if issubclass(category, LongWorkWarning):
            print(f"Warning: {with_flags(str(message))}", file=sys.stderr, flush=True)
        elif issubclass(category, DataWarning) and category is not DroppedRowsWarning:
            held[f"Warning: {with_flags(str(message))}"] = None

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("always", DataWarning)
            warnings.showwarning = hold
            shown = _bars() if sys.stderr.isatty() else _lines()
            with (
                together(),
                shown as progress,
                reporting_to(progress),
                _showing_compiling(progress),
                _engine(click.get_current_context().params),
                no_lost_interrupt(),
            ):
                yield
    except TrajanonError as error:
        fail(str(error), CHECK_FAILED if isinstance(error, VerificationError) else BAD_INPUT)
    except MemoryError as error:
        message = "The data does not fit in memory. Use --engine dask, or a shorter period."
        fail(" ".join([message, *_costs(error)]), BAD_INPUT)
    except KeyboardInterrupt as error:
        fail(" ".join(["Interrupted.", *_costs(error)]), 128 + signal.SIGINT)
    except SystemExit as error:
        if costs := _costs(error):
            click.echo(" ".join(["Error: Stopped.", *costs]), err=True)
        raise
    for warning in held:
        click.echo(warning, err=True)


@contextmanager
def _showing_compiling(progress: Progress) -> Iterator[None]:
    """How many functions are still to come is not known, so the bar only nears its end."""
    done = itertools.count()
    on_compiling.append(lambda: progress("Compiling, on first use only", 1 - 0.99 ** next(done)))
    try:
        yield
    finally:
        on_compiling.pop()


@contextmanager
def _engine(chosen: Mapping[str, Any]) -> Iterator[None]:
    if chosen.get("engine") == "dask":
        from trajanon.core.connection import on_dask

        with on_dask(chosen["scheduler"], memory_limit=chosen["memory_limit"]):
            yield
    elif chosen.get("scheduler") is not None:
        raise InputError("--scheduler needs --engine dask. Add that.")
    elif chosen.get("memory_limit") is not None:
        from trajanon.core import machine

        token = machine.stated_limit.set(machine.parse_limit(chosen["memory_limit"]))
        try:
            yield
        finally:
            machine.stated_limit.reset(token)
    else:
        yield


def _costs(error: BaseException) -> list[str]:
    """What `together` has noted as spent."""
    return list(getattr(error, "__notes__", ()))


def fail(message: str, status: int) -> NoReturn:
    click.echo(f"Error: {with_flags(message)}", err=True)
    raise click.exceptions.Exit(status) from None


@contextmanager
def _bars() -> Iterator[Progress]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress as Bars, TaskID, TextColumn, TimeElapsedColumn

    columns = (TextColumn("{task.description}"), BarColumn(), TimeElapsedColumn())
    with Bars(*columns, console=Console(stderr=True), transient=True) as bars:
        tasks: dict[str, TaskID] = {}

        def show(stage: str, share_done: float) -> None:
            if stage not in tasks:
                tasks[stage] = bars.add_task(stage, total=None)
            if share_done:
                bars.update(tasks[stage], total=1, completed=share_done)

        yield show


@contextmanager
def _lines() -> Iterator[Progress]:
    """For logs: a line as each stage begins, and now and then while it lasts."""
    last_shown: dict[str, float] = {}

    def show(stage: str, share_done: float) -> None:
        if send := program.get():
            send({"stage": stage, "done": float(share_done)})
        elif stage not in last_shown:
            click.echo(f"{stage}...", err=True)
        elif time.monotonic() - last_shown[stage] >= _SECONDS_BETWEEN_LINES and share_done < 1:
            click.echo(f"{stage}: {share_done:.0%}", err=True)
        else:
            return
        last_shown[stage] = time.monotonic()

    yield show


def show_result(content: Mapping[str, Any], text: str, as_json: bool) -> None:
    if send := program.get():
        send({"result": content, "text": text})
    else:
        click.echo(json.dumps(content, indent=2) if as_json else text)
