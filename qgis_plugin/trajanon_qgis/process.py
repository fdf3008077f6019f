"""Running another program, so that Cancel ends it and all that it started."""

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

# These lead to QGIS's own libraries and data, which are of other versions.
_OF_QGIS = (
    "PYTHONPATH", "PYTHONHOME", "PROJ_DATA", "PROJ_LIB", "PROJ_NETWORK", "GDAL_DATA",
    "GDAL_DRIVER_PATH", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "DYLD_FRAMEWORK_PATH",
    "__PYVENV_LAUNCHER__",
)  # fmt: skip
_SECONDS_TO_TIDY_UP = 0.3


class CancelledError(Exception):
    pass


def run(
    command: Sequence[str | Path],
    feedback: Any,
    on_line: Callable[[str], None],
    variables: Mapping[str, str | None],
    job: str = "",
) -> int:
    """The exit status. `job` is sent as input, and a variable that is None is unset."""
    merged = {**os.environ, **dict.fromkeys(_OF_QGIS), **variables}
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
            _end(child)
            pump.join()


def _pump(child: Any, job: bytes, lines: "queue.Queue[bytes | None]") -> None:
    output: IO[bytes] = child.stdout
    # A program that cannot start reads nothing, and says why in its output.
    with suppress(OSError):
        while job:
            job = job[os.write(child.stdin.fileno(), job) :]
    for line in output:
        lines.put(line)
    lines.put(None)


def _end(child: "subprocess.Popen[bytes]") -> None:
    if child.poll() is not None:
        return
    if sys.platform == "win32":
        tool = Path(os.environ["SYSTEMROOT"], "System32", "taskkill.exe")
        subprocess.run(  # nosec B603
            [str(tool), "/F", "/T", "/PID", str(child.pid)],
            capture_output=True,
            check=False,
            creationflags=subprocess.CREATE_NO_WINDOW,
        )
        return
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(child.pid, signal.SIGTERM)
        with suppress(subprocess.TimeoutExpired):
            child.wait(_SECONDS_TO_TIDY_UP)
        os.killpg(child.pid, signal.SIGKILL)
