"""What the benchmarks share: timing, and holding a ratio against its target."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

_WRITE_CITY = """
import pathlib, sys
from trajanon.synthetic.city import write_city
write_city(pathlib.Path(sys.argv[1]), int(sys.argv[2]), seed=0)
"""


class Cost(NamedTuple):
    seconds: float
    gigabytes: float
    cpu_seconds: float


def seconds_of(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def cost_of(*arguments: object) -> Cost:
    """Wall time and peak memory of Python with these arguments, start-up included."""
    command = [sys.executable, *map(str, arguments)]
    start = time.perf_counter()
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode:
        raise subprocess.CalledProcessError(child.returncode, command)
    unit = 1 if sys.platform == "darwin" else 1024
    seconds = time.perf_counter() - start
    return Cost(seconds, usage.ru_maxrss * unit / 1e9, usage.ru_utime + usage.ru_stime)


def write_city(path: Path, people: int) -> None:
    """In a child, because on Linux a child's peak memory starts from its parent's."""
    cost_of("-c", _WRITE_CITY, path, people)


class Targets:
    def __init__(self) -> None:
        self.missed = False

    def at_most(self, name: str, value: float, limit: float) -> None:
        self._show(name, value, f"at most {limit:,}", value <= limit)

    def at_least(self, name: str, value: float, limit: float) -> None:
        self._show(name, value, f"at least {limit:,}", value >= limit)

    def _show(self, name: str, value: float, target: str, met: bool) -> None:
        self.missed |= not met
        print(f"{name:<52}{value:>10,.2f}   {target:<16}{'met' if met else 'MISSED'}", flush=True)
