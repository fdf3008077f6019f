"""Slots: their names must follow from the parameters, and each trip's slot from its start."""

import datetime
from bisect import bisect_right
from collections.abc import Iterable, Mapping
from typing import Any

from trajanon.verification.report import NOTHING_ELSE, Fault, fault_if_any


class SlotRules:
    """A name is a group, a kind of day and a span of hours, of which the release uses some."""

    def __init__(self, parameters: Mapping[str, Any]) -> None:
        self._is_grouped = bool(parameters.get("grouped"))
        self._days = ["weekday", "weekend"] if parameters.get("split_weekend") else []
        self._bounds = bounds = parameters.get("time_slots", [])
        self._spans = [
            f"{bound}-{bounds[(at + 1) % len(bounds)]}" for at, bound in enumerate(bounds)
        ]
        self.is_timed = bool(self._days or self._spans)

    def group_of(self, name: str) -> str | None:
        """Empty without groups, and None for a name that the parameters cannot give."""
        if not (self.is_timed or self._is_grouped):
            return "" if name == "all" else None
        words = name.split(" ")
        for allowed in filter(None, (self._spans, self._days)):
            if not words or words.pop() not in allowed:
                return None
        return " ".join(words) if bool(words) == self._is_grouped else None

    def holds(self, name: str, start: str) -> bool:
        try:
            day = datetime.date.fromisoformat(start[:10])
        except ValueError:
            return False
        words = self._days[day.weekday() >= 5 :][:1]
        if self._spans:
            words.append(self._spans[bisect_right(self._bounds, start[11:16]) - 1])
        return name.split(" ")[-len(words) :] == words


def check_names(
    slots: Iterable[str], coverage: Iterable[Mapping[str, Any]], rules: SlotRules
) -> list[Fault]:
    """Faults give no name, since a wrong one may be anything."""
    used, listed = set(slots), [entry["slot"] for entry in coverage]
    groups = set(map(rules.group_of, used))
    if None in groups or not used <= set(listed):
        return [Fault(NOTHING_ELSE, "Records have a slot that release.json does not provide for.")]
    idle = [
        f"entry {at}" for at, name in enumerate(listed, 1) if rules.group_of(name) not in groups
    ]
    return fault_if_any(NOTHING_ELSE, "The coverage names groups with nothing published", idle)


def astray_in(trips: Iterable[tuple[int, str, str]], rules: SlotRules) -> list[str]:
    """The rows whose slot is not that of their start."""
    rows = trips if rules.is_timed else ()
    return [f"row {row} of audit.csv" for row, slot, start in rows if not rules.holds(slot, start)]
