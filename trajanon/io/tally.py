"""What is judged on all rows of a stack, though they may be read a chunk at a time."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from trajanon.core.errors import InputError


@dataclass
class Tally:
    is_chunk: bool = False
    """If so, a refusal is only noted, as the other chunks may outweigh this one."""
    counts: Counter[str] = field(default_factory=Counter)
    refusals: dict[str, tuple[float, str]] = field(default_factory=dict)

    def tolerate(
        self, what: str, bad: Any, total: Any, share: float, refusal: Callable[[], InputError]
    ) -> None:
        self.counts.update({what: int(bad), f"all of {what}": int(total)})
        if bad > share * total:
            if not self.is_chunk:
                raise refusal()
            self.refusals[what] = share, str(refusal())


def judge(chunks: Sequence[Tally]) -> None:
    counts = sum((chunk.counts for chunk in chunks), Counter[str]())
    for chunk in chunks:
        for what, (share, message) in chunk.refusals.items():
            if counts[what] > share * counts[f"all of {what}"]:
                raise InputError(message)
