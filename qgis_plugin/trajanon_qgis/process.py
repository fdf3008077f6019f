"""Running another program, so that Cancel ends it and all that it started."""

from __future__ import annotations

import os
import queue
import signal
import subprocess  # nosec B404
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from .windows_job import Job

# Variables that begin so lead to QGIS's own libraries and data, which are of other versions.
_OF_QGIS = (
    "PYTHON", "PROJ_", "GDAL_DATA", "GDAL_DRIVER_PATH", "LD_LIBRARY_PATH", "DYLD_",
    "QT_PLUGIN_PATH",
    "__PYVENV_LAUNCHER__", "CONDA_PREFIX", "VIRTUAL_ENV",
)  # fmt: skip
_SECONDS_TO_TIDY_UP = 0.3


class CancelledError(Exception):
    pass


def search_path(python: Path) -> dict[str, str]:
    """Windows looks for libraries on the PATH, where QGIS has put its own."""
    if sys.platform != "win32":
        return {}
    system = Path(os.environ["SYSTEMROOT"])
    folders = python.parent, python.parent / "Library/bin", system / "System32", system
    return {"PATH": os.pathsep.join(map(str, folders))}


def run(
    command: Sequence[str | Path],
    feedback: Any,
    on_line: Callable[[str], None],
    variables: Mapping[str, str | None],
    job: str = "",
) -> int:
    """The exit status. `job` is sent as input, and a variable that is None is unset."""
    merged = {
        name: value for name, value in os.environ.items() if not name.startswith(_OF_QGIS)
    } | dict(variables)
    if feedback.isCanceled():
        raise CancelledError
    # A list of arguments, and no shell.
    with subprocess.Popen(  # nosec B603
        list(map(str, command)),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env={name: value for name, value in merged.items() if value is not None},
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    ) as child:
        family = Job(child.pid)
        lines: queue.Queue[bytes | None] = queue.Queue()
        pump = threading.Thread(target=_pump, args=(child, job.encode(), lines), daemon=True)
        pump.start()
        try:
            while not feedback.isCanceled():
                with suppress(queue.Empty):
                    if (line := lines.get(timeout=0.05)) is None:
                        return child.wait()
                    on_line(line.decode("utf-8", "replace").rstrip("\r\n"))
            raise CancelledError
        finally:
            family.end()
            _end(child)
            pump.join()


def _pump(child: Any, job: bytes, lines: queue.Queue[bytes | None]) -> None:
    output: IO[bytes] = child.stdout
    # A program that cannot start reads nothing, and says why in its output.
    with suppress(OSError):
        while job:
            job = job[os.write(child.stdin.fileno(), job) :]
    for line in output:
        lines.put(line)
    lines.put(None)


def _end(child: subprocess.Popen[bytes]) -> None:
    if child.poll() is not None:
        return
    if sys.platform == "win32":
        # In case it could not be put into a job.
        child.kill()
        return
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(child.pid, signal.SIGTERM)
        with suppress(subprocess.TimeoutExpired):
            child.wait(_SECONDS_TO_TIDY_UP)
        os.killpg(child.pid, signal.SIGKILL)
