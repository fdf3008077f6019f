"""Raising an error when the default cleaning drops too many fixes that show real travel."""

from trajanon.core.errors import InputError
from trajanon.io.fixes import InputLog
from trajanon.trips.cleaning import JUMP, REPEATED_TIME, SECOND_ID
from trajanon.trips.tracks import ONE_FIX

MOST_ERASED = 0.1
_ADVICE = {
    JUMP: "Most of those could only be reached at over 200 km/h. If an id holds several people's "
    "fixes, or the times are wrong, check `user_column` and `time_column`. If the speeds are real, "
    "raise `max_speed`. To drop these fixes all the same, say `max_speed=200`.",
    ONE_FIX: "Most of those stand alone, between long gaps or changes of trip id. To join them, "
    "give a `max_gap`, in minutes, that is longer than the time between two fixes, or say "
    '`trip_column="none"`. To drop them all the same, say `max_gap=20`.',
    REPEATED_TIME: "Most of those have the time of another fix of the same person, at another "
    "place. If an id holds several people's fixes, check `user_column`. If the times are rounded, "
    "name a finer `time_column`, or keep the rows in the order in which they were recorded.",
    SECOND_ID: "Most of those are under ids that hold a copy of another id's track, and so seem to "
    "be the same person. Give each person one id, or remove the copies.",
}


def too_much_erased(log: InputLog, uses_lone_fixes: bool = False) -> InputError | None:
    erased = {why: n for why, n in log.travel_lost.items() if why != ONE_FIX or not uses_lone_fixes}
    count, usable = sum(erased.values()), log.located or 0
    if count <= MOST_ERASED * usable:
        return None
    cause = max(erased, key=erased.__getitem__)
    columns = log.understood[0]["columns"] if log.understood else {}
    used = "".join(
        f' The {role} is "{columns[role]}".'
        for role in ("person", "trip", "time")
        if role in columns
    )
    return InputError(
        f"Cleaning would drop {count:,} of the {usable:,} usable fixes ({cause}: "
        f"{erased[cause]:,}), and real travel with them. {_ADVICE[cause]}{used}"
    )


def require_little_erased(log: InputLog, uses_lone_fixes: bool = False) -> None:
    if refusal := too_much_erased(log, uses_lone_fixes):
        raise refusal
