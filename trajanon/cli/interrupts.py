"""Ctrl-C while numba compiles, loads or returns from a kernel."""

import _thread
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_SECONDS_TO_GET_OUT = 0.02


@contextmanager
def no_lost_interrupt() -> Iterator[None]:
    """Within a callback from C, Python prints a KeyboardInterrupt and goes on. So send it again."""
    usual, timers = sys.unraisablehook, []

    def send_again(lost: Any) -> None:
        if not issubclass(lost.exc_type, KeyboardInterrupt):
            usual(lost)
            return
        timers.append(threading.Timer(_SECONDS_TO_GET_OUT, _thread.interrupt_main))
        timers[-1].start()

    sys.unraisablehook = send_again
    try:
        yield
        for timer in timers:
            timer.join()
    except SystemError as error:
        # So numba reports one that came while it handed over a kernel's arrays.
        cause: BaseException | None = error
        while isinstance(cause, SystemError):
            cause = cause.__cause__
        if isinstance(cause, KeyboardInterrupt):
            raise cause from None
        raise
    except KeyboardInterrupt:
        # One that passed through an exec would make Python kill itself, and not exit with 130.
        # The next exec clears that.
        exec("")  # nosec B102
        raise
    finally:
        sys.unraisablehook = usual
