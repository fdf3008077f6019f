"""Results in plain words."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from trajanon.verification.report import Verification


def describe_run(
    summary: Mapping[str, Any], verification: Verification, folder: Path, radius_chosen: bool
) -> str:
    read, kept, parameters = summary["read"], summary["kept"], summary["parameters"]
    lines = {
        "Read": f"{read['rows']:,} rows: {read['trips']:,} trips of {read['people']:,} people, "
        f"as told apart by {read['people_from']}.",
        "Dropped": describe_dropped(summary["dropped"]),
        "Cells": f"{read['cells']:,}, as given. Their labels are published.",
        "Kept": f"{kept['trips_kept']:.1%} of the trips, whole or in part, and "
        f"{kept['moves_kept']:.1%} of their moves, in {kept['distinct_records']:,} distinct "
        f"records. {kept['false_moves']:.1%} of the published moves skip a cell.",
        "Verified": _promise(verification),
        "Hand out": str(folder / "public"),
        "Keep safe": f"{folder / 'private'} (personal data)",
    }
    if read["fixes_in_trips"]:
        outside = 1 - read["fixes_in_cells"] / read["fixes_in_trips"]
        origin = ", chosen from the data" if radius_chosen else ""
        lines["Cells"] = (
            f"{read['cells']:,}, with a radius of {parameters['max_radius']:g} m{origin}. "
            f"{outside:.1%} of the trips' fixes lie in none."
        )
    return as_columns(lines)


def as_columns(lines: Mapping[str, str]) -> str:
    width = max(map(len, lines)) + 2
    return "\n".join(f"{heading:<{width}}{text}" for heading, text in lines.items())


def describe_dropped(dropped: Mapping[str, int]) -> str:
    reasons = ", ".join(f"{reason}: {count:,}" for reason, count in dropped.items())
    return f"{sum(dropped.values()):,} ({reasons})." if dropped else "Nothing."


def _promise(verification: Verification) -> str:
    k = verification.k
    if verification.small_counts:
        return (
            f"Every record lies within records of {k} people or more. "
            "Small counts are allowed, so a row can still betray its owner."
        )
    return f"Every record is published for {k} different people or more."


def describe_verification(verification: Verification) -> str:
    if not verification.passed:
        lines = ["FAILED. Do not publish this release.", *map(str, verification.faults)]
    elif verification.unchecked:
        weak = ", with small counts allowed" if verification.small_counts else ""
        lines = [
            f"No fault found at k={verification.k}{weak}, but private/ is not here to be read."
        ]
    else:
        lines = [f"Passed: all promises hold. {_promise(verification)}"]
    if verification.unchecked:
        lines += ["Not checked:", *(f"  {item}" for item in verification.unchecked)]
    return "\n".join(lines)
