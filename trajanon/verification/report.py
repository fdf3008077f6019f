"""The verifier's verdict."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

PROMISES = ("Crowd", "Weight", "Rounding", "Truth", "Places", "Nothing else")
CROWD, WEIGHT, ROUNDING, TRUTH, PLACES, NOTHING_ELSE = PROMISES
_MOST_EXAMPLES = 5


@dataclass(frozen=True)
class Fault:
    """A broken promise. Examples name rows and published cells, never a person or a position."""

    promise: str
    problem: str
    examples: tuple[str, ...] = ()

    def __str__(self) -> str:
        return "\n  ".join((f"{self.promise}: {self.problem}", *self.examples))


@dataclass(frozen=True)
class Verification:
    """What `verify` found: `faults`, and in `unchecked` what the folder gave no means to check."""

    k: int
    unit: str
    small_counts: bool
    faults: tuple[Fault, ...]
    unchecked: tuple[str, ...]

    @property
    def passed(self) -> bool:
        """Whether no fault was found. See `unchecked` for what that does not cover."""
        return not self.faults

    def __bool__(self) -> bool:
        return self.passed

    def to_dict(self) -> dict[str, Any]:
        return {"passed": self.passed, **asdict(self)}


def fault_if_any(promise: str, problem: str, examples: Sequence[str]) -> list[Fault]:
    if not examples:
        return []
    return [Fault(promise, f"{problem} ({len(examples):,}).", tuple(examples[:_MOST_EXAMPLES]))]


class DamagedError(Exception):
    """A file of the release is missing or not as the format says. The message names it."""
