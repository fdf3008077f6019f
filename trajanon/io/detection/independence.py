"""A plan for noisy counts. One person's rows must not change how those of others are read."""

from dataclasses import replace

from trajanon.core.errors import InputError
from trajanon.io.detection.time_spelling import check_format
from trajanon.io.plan import MEASURES, Plan
from trajanon.io.values.times import UNITS, TimeSpelling

_REMEDIES = {
    "coordinates": "Give `x_column` and `y_column`.",
    "hemispheres": 'Name those columns "E/W" and "N/S", or leave them out.',
    "time": "Give `time_column`.",
}


def without_guesses(plan: Plan, where: str, time_format: str | None) -> Plan:
    """What followed from the values is refused, or else fixed whatever they are."""
    for role in plan.roles.guessed:
        raise refusal_to_guess(f"The column of the {role} in {where}", _REMEDIES[role])
    times = {}
    for source, spelling in plan.times.items():
        if source == MEASURES:
            unit = check_format(time_format)
            unit = unit if unit in UNITS else "seconds"
            spelling = TimeSpelling(unit, f"{unit} since 1970")
        elif spelling.is_guess and not spelling.refusal:
            what = f"That the times in {where} are {spelling.description}"
            raise refusal_to_guess(what, "State it with `time_format`.")
        times[source] = spelling._replace(counts_from_1970=spelling.format != "excel")
    return replace(plan, times=times, is_full_circle=True)


def refusal_to_guess(what: str, remedy: str) -> InputError:
    return InputError(f"{what} is a guess, and one person's rows could change it. {remedy}")
