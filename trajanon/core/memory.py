"""How much memory there is, or may be used."""

import re
from contextlib import suppress
from contextvars import ContextVar
from pathlib import Path

import psutil

from trajanon.core.errors import InputError

_UNITS = {"k": 1, "m": 2, "g": 3, "t": 4}
# Python and the libraries alone take about 400 MB.
_SMALLEST_LIMIT = 1_000_000_000
stated_limit: ContextVar[int | None] = ContextVar("memory_limit", default=None)


def parse_limit(text: str | None) -> int | None:
    if text is None:
        return None
    found = re.fullmatch(r"(\d+\.?\d*) ?([kmgt])(i?)b?", text.strip().lower())
    size = int(float(found[1]) * (1024 if found[3] else 1000) ** _UNITS[found[2]]) if found else 0
    if size < _SMALLEST_LIMIT:
        raise InputError(f'`memory_limit` is "{text}". Give 1GB or more, such as 8GB.')
    return size


def of_machine() -> int:
    """Or of the container, where that has less."""
    sizes = [int(psutil.virtual_memory().total)]
    for name in ("memory.max", "memory/memory.limit_in_bytes"):
        with suppress(OSError, ValueError):
            sizes.append(int(Path("/sys/fs/cgroup", name).read_text()))
    return min(sizes)
