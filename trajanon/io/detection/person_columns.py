"""Choosing the person column. It is never guessed, because a wrong one breaks the guarantee."""

from collections.abc import Sequence
from typing import Protocol

import pyarrow as pa
import pyarrow.compute as pc

from trajanon.core.errors import InputError
from trajanon.io.detection import names
from trajanon.io.detection.id_names import (
    has_id_mark,
    is_named_like_an_id,
    may_name_people,
    names_people,
    names_sharing,
    names_things,
    names_trips,
    unit_of,
)
from trajanon.io.fixes import PERSON, VEHICLE
from trajanon.io.sheet import Sheet
from trajanon.io.values.text import mostly, to_text

_SHARED_KINDS = r"(?i)scooter|bike|bicycle|moped|car.?(club|shar)"
_KINDS_OF_VEHICLE = ("vehicletype", "vehicletypeid", "formfactor", "devicetype")
_SECRETS = frozenset(("hash", "hashed", "token", "name"))
YES_OR_NO = r"(?i)^(y|n|t|f|yes|no|true|false|ja|nein|oui|non|si|sí|case|control|[-?*.]+)$"
_LONGEST_IN_A_SHAPEFILE = 10
_WITHOUT_PEOPLE = 'say `person_from="trip"` to protect trips and not people'


class Pairs(Protocol):
    def pairs(self, first: str, second: str) -> pa.Table:
        """The distinct pairs of ids, as `first` and `second`, of the rows that have both."""

    def pairs_by_sheet(self, labels: Sequence[str], column: str) -> pa.Table:
        """Like `pairs`, but with the label of each row's sheet as `first`."""


def rivals_of(columns: Sequence[str]) -> list[str]:
    """The columns that may name the person, or their vehicle or device."""
    return [c for c in columns if names_people(c) or names.plain(c) in names.PERSON]


def choose(candidates: Sequence[str], passed_over: Sequence[str], sheet: Sheet) -> str | InputError:
    """The one column whose name certainly means the person, or an error that says why none does.

    That error is returned, not raised. If several columns are certain, an error is raised at once,
    because then not even the tracks can be told apart.
    """
    doubts = {column: _doubt(column, sheet) for column in candidates}
    sure = [column for column, doubt in doubts.items() if not doubt]
    if len(sure) == 1 and not names.plain(sure[0]).endswith("id"):
        # Beside a bike's id, "member" may well hold only yes and no.
        sure += names.matching(candidates, names.SHARED_VEHICLE) * (unit_of(sure[0]) == PERSON)
    if len(sure) == 1:
        return sure[0]
    if sure:
        choices = " or ".join(f'`user_column="{column}"`' for column in sure[:10])
        raise InputError(
            f"More than one column of {sheet.name} could name the person. Give {choices}."
        )
    if doubts:
        return InputError(
            f"No column of {sheet.name} names the person beyond doubt. "
            f"{doubts[candidates[0]]} Or else {_WITHOUT_PEOPLE}."
        )
    reason = f" ({names.quoted(passed_over)} is empty or numbers the rows)" if passed_over else ""
    choices = "" if "trip" in sheet.known else f" from {names.quoted(sheet.sample.column_names)}"
    return InputError(
        f"No column of {sheet.name} names the person{reason}, and people are never guessed. Name "
        f'one with `user_column`{choices}; or say `person_from="file"` or `person_from="folder"` '
        f"if each is one person; or {_WITHOUT_PEOPLE}."
    )


def _doubt(column: str, sheet: Sheet) -> str:
    """Why the column may not be the person, and what to do. Empty if there is no doubt."""
    plain, others = names.plain(column), [c for c in sheet.sample.column_names if c != column]
    if_so = f'If each of its ids is a different person, say `user_column="{column}"`.'
    if not sheet.has_header:
        return f"It has no header, so column {column} may as well name the trips. {if_so}"
    if plain == names.BARE_ID:
        return f'"{column}" may as well name the trips. {if_so}'
    is_longest = sheet.format == "Shapefile" and len(column) == _LONGEST_IN_A_SHAPEFILE
    if column.endswith("_") or (is_longest and not plain.endswith("id")):
        return f'"{column}" may be the start of a longer name that a Shapefile cut short. {if_so}'
    if plain in names.HUMAN or plain in names.SHIP:
        return ""
    riders = [c for c in others if may_name_people(c) or set(names.words_of(c)) <= _SECRETS]
    riders += [c for c in others if is_named_like_an_id(c) and not names_things(c)]
    riders = [c for c in riders if names.plain(c) not in names.HUMAN]
    if riders:
        return (
            f'"{column}" names a {unit_of(column)}, and one person may use several. If '
            f'"{riders[0]}" names that person, say `user_column="{riders[0]}"`. If it does not, '
            f'`user_column="{column}"` protects {unit_of(column)}s.'
        )
    if plain in names.SHARED_VEHICLE or any(_tells_of_sharing(c, column, sheet) for c in others):
        return (
            f'"{column}" may name shared vehicles. A shared bike, scooter or car is no person: one '
            "rider on many of them would pass for a crowd. Name the riders' column with "
            f'`user_column`. If each is one person\'s own, say `user_column="{column}"`.'
        )
    return ""


def _tells_of_sharing(column: str, ids: str, sheet: Sheet) -> bool:
    words = names.words_of(column)
    is_the_kind = unit_of(ids) == VEHICLE and not {"type", "kind", "mode"}.isdisjoint(words)
    if is_the_kind or names.plain(column) in _KINDS_OF_VEHICLE:
        return mostly(to_text(sheet.sample[column]), _SHARED_KINDS)
    return names_sharing(column)


def require_people(
    column: str, trip: str | None, rivals: Sequence[str], columns: Pairs, where: str
) -> None:
    """Raise an error if the person column, given or detected, really identifies trips.

    Also raise one if several of its ids belong to one owner in a column of `rivals`.
    """
    is_human, is_thing = names_people(column), unit_of(column) != PERSON
    if names_trips(column):
        people = f'`user_column="{rivals[0]}"`' if rivals else "`user_column`"
        raise InputError(
            f'"{column}" names the trips of {where}, so one commuter would pass for a crowd. Name '
            f"the people with {people}, or {_WITHOUT_PEOPLE}. If each of its ids really is a "
            "different person, rename it to user_id."
        )
    for rival in rivals:
        if (is_human or is_thing) and not names_people(rival):
            continue
        found = columns.pairs(column, rival)
        ids, owners, pairs = _count(found)
        # Allow 5% extra pairs, so that a few odd rows do not hide that each id has one owner.
        if not (owners < ids and pairs <= 1.05 * ids and _holds_ids(rival, found, is_human)):
            continue
        # People may share an account, and a whole file may have one owner. In those cases, refuse
        # only if the column has exactly one id per trip.
        is_the_trip = trip is not None and len(set(_count(columns.pairs(column, trip)))) == 1
        if not is_the_trip and (is_human or (owners == 1 and trip and not is_thing)):
            continue
        raise InputError(
            f'"{column}" has {ids:,} ids in {where}, and they belong to only {owners:,} in '
            f'"{rival}", so one person would count several times. Give `user_column="{rival}"`, '
            f'or {_WITHOUT_PEOPLE}. If "{rival}" names no people, remove or rename it.'
        )


def require_files_apart(
    person_from: str, people: Sequence[str], rivals: Sequence[str], columns: Pairs
) -> None:
    """Raise an error if files or folders count as people, but one person is in several."""
    for rival in filter(names_people, rivals):
        found = columns.pairs_by_sheet(people, rival)
        _, ids, pairs = _count(found)
        if ids < pairs and _holds_ids(rival, found, is_unlikely=False):
            raise InputError(
                f'An id in "{rival}" is in more than one {person_from}, so one person would count '
                f'several times. Give `user_column="{rival}"` in place of `person_from`. If '
                f'"{rival}" names no people, remove or rename it.'
            )


def _holds_ids(column: str, pairs: pa.Table, is_unlikely: bool) -> bool:
    """Whether `column` holds ids and not answers.

    A column named by a bare noun may hold answers: student is yes or no, and client is web or app.
    """
    if has_id_mark(column):
        return True
    values = pairs["second"]
    if pc.all(pc.match_substring_regex(values, f"{YES_OR_NO}|^[01]$")).as_py():
        return False
    return not is_unlikely or mostly(values, r"[\d@]")


def _count(pairs: pa.Table) -> tuple[int, int, int]:
    first, second = (pc.count_distinct(column).as_py() for column in pairs.columns)
    return first, second, len(pairs)
