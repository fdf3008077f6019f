"""Saying where something lies, and keeping names short and distinct."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

import numpy as np
import pyproj

from trajanon.core.kernels import Floats, Ints
from trajanon.core.words import Words

_EARTH = pyproj.Geod(ellps="WGS84")
_LONGEST = 30
_COMMON_WORDS = 2


def ways_between(starts: Floats, ends: Floats) -> tuple[Floats, Ints]:
    """The metres, and the direction in eighths of a turn from north, between points in degrees."""
    bearing, _, metres = _EARTH.inv(*starts.T.tolist(), *ends.T.tolist())
    return np.array(metres), np.rint(np.array(bearing) / 45).astype(np.int64) % 8


def number(value: float, words: Words) -> str:
    return f"{value:.10g}".replace(".", words("names.decimal_mark"))


def distance(metres: float, words: Words, is_fine: bool = False) -> str:
    digits = (-3 if metres >= 10_000 else -2) + is_fine
    rounded = max(round(metres, digits), 10.0**-digits)
    if rounded < 1_000:
        return words("names.metres", value=number(rounded, words))
    return words("names.km", value=number(rounded / 1_000, words))


def shortened(names: Iterable[str]) -> dict[str, str]:
    """For use within other names. Long ones lose a start that they share, and then their end."""
    distinct = list(dict.fromkeys(names))
    starts = Counter(start for name in distinct for start in _starts(name))

    def short(name: str) -> str:
        if len(name) > _LONGEST:
            name = name.removeprefix(max((s for s in _starts(name) if starts[s] > 1), default=""))
        if len(name) <= _LONGEST:
            return name
        head = name[: _LONGEST + 1]
        return f"{head.partition(',')[0] if ',' in head else head.rpartition(' ')[0] or head}…"

    found = {name: short(name) for name in distinct}
    uses = Counter(found.values())
    return {name: own if uses[own] == 1 else name for name, own in found.items()}


def _starts(name: str) -> list[str]:
    return [name[: gap.end()] for gap in re.finditer(" ", name)][_COMMON_WORDS - 1 :]


def refined(
    names: Sequence[str], finer: Callable[[int], str], taken: Iterable[str] = ()
) -> list[str]:
    """Those that repeat, or are `taken`, are replaced by the finer name for their place."""
    uses = Counter([*names, *taken])
    return [name if uses[name] == 1 else finer(at) for at, name in enumerate(names)]


def numbered(names: Sequence[str]) -> list[str]:
    """All different: the second of a name gets (2), unless that is taken."""
    taken, last, found = set(names), dict[str, int](), []
    for name in names:
        own = name
        while name in last and own in taken:
            last[name] += 1
            own = f"{name} ({last[name]})"
        last.setdefault(name, 1)
        taken.add(own)
        found.append(own)
    return found
