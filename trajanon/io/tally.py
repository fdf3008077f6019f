"""What is judged on all rows of a stack, though they may be read a chunk at a time."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from trajanon.core.errors import InputError

SHORT_CLOCK, LONG_CLOCK = "a clock of up to four digits", "a clock of more digits"


@dataclass
class Tally:
    is_chunk: bool = False
    """If so, a refusal is only noted, as the other chunks may outweigh this one."""
    full_circle: bool | None = None
    """Whether longitudes run from 0 to 360, if that is settled."""
    has_lines: bool = False
    """Whether another chunk has lines, which makes a point here a line of one fix."""
    is_mixed: bool = False
    """Whether some chunks have points and others lines, in a format that must not mix them."""
    marks: Mapping[str, str | None] = field(default_factory=dict)
    """The decimal mark of each axis, if that is settled."""
    has_seconds: bool = False
    """Whether another chunk shows that a time of day such as 1234 is 00:12:34."""
    counts: Counter[str] = field(default_factory=Counter)
    times_are_numbers: dict[str, bool] = field(default_factory=dict)
    """For each column that has times."""
    refusals: dict[str, tuple[float, str]] = field(default_factory=dict)

    def tolerate(
        self, what: str, bad: Any, total: Any, share: float, refusal: Callable[[], InputError]
    ) -> None:
        self.counts.update({what: int(bad), f"all of {what}": int(total)})
        if bad > share * total:
            if not self.is_chunk:
                raise refusal()
            self.refusals[what] = share, str(refusal())


def add_up(chunks: Sequence[Tally]) -> Counter[str]:
    return sum((chunk.counts for chunk in chunks), Counter())


def judge(chunks: Sequence[Tally]) -> None:
    counts = add_up(chunks)
    for chunk in chunks:
        for what, (share, message) in chunk.refusals.items():
            if counts[what] > share * counts[f"all of {what}"]:
                raise InputError(message)
