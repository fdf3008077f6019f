"""Which column names the person. It is never guessed: a wrong person voids the guarantee."""

import re
from collections.abc import Sequence
from typing import Protocol

import pyarrow as pa
import pyarrow.compute as pc

from trajanon.errors import InputError
from trajanon.io import names
from trajanon.io.sheet import Sheet
from trajanon.io.values.text import mostly, to_text
from trajanon.model.fixes import DEVICE, PERSON, VEHICLE


def _any_of(words: str) -> re.Pattern[str]:
    """One of the words alone, or run together with a word for an id."""
    ending = "id|no|nr|num|number|nummer|ref|key|code|hash|token|name|uuid|guid|identifier"
    return re.compile(f"(id)?({'|'.join(words.split())})(s|n|en)?({ending})?\\d*")


_OF_PEOPLE = _any_of(
    f"{names.HUMAN_NOUNS} cust account owner card email mail phone msisdn login pseudonym surname "
    "lastname fullname uid pid"
)
_OF_VEHICLES = _any_of(
    "vehicle veh taxi cab bus truck lorry van tram train vessel ship boat aircraft plate bike "
    "bicycle ebike scooter escooter moped car fahrzeug fahrrad rad velo bici vehiculo vehicule"
)
_OF_DEVICES = _any_of("device phone tracker tag logger sensor handset imei")
_OF_TRIPS = _any_of(
    "trip trajectory traj journey ride tripleg rental booking reservation session fahrt viaje "
    "viagem trajet rit"
)
_OF_SHARING = _any_of("rental booking reservation hire rideable propulsion carclub carshare")
_SHARED_KINDS = r"(?i)scooter|bike|bicycle|moped|car.?(club|shar)"
_SECRETS = frozenset(("hash", "hashed", "token", "name"))
# user_type and passenger_count tell of a person without naming them.
_TRAITS = frozenset(
    re.findall(
        r"\w+",
        "type typ kind class category group casual status plan count total age birth gender sex "
        "year zip postcode city country rating score agent version flag time date lat lon speed",
    )
)
_LONGEST_IN_A_SHAPEFILE = 10
_WITHOUT_PEOPLE = "say --person-from trip to protect trips and not people"


class Pairs(Protocol):
    def pairs(self, first: str, second: str) -> pa.Table:
        """The distinct pairs of ids, as `first` and `second`, of the rows that have both."""


def _says(column: str, nouns: re.Pattern[str]) -> bool:
    words = names.words_of(column)
    return any(map(nouns.fullmatch, words)) and _TRAITS.isdisjoint(words)


def may_name_people(column: str) -> bool:
    if names.plain(column) in ("passenger", "passengers") or _says(column, _OF_TRIPS):
        return False
    return names.plain(column) in names.HUMAN or _says(column, _OF_PEOPLE)


def unit_of(column: str) -> str:
    """What an id in this column stands for."""
    plain = names.plain(column)
    if plain in names.DEVICE or _says(column, _OF_DEVICES):
        return DEVICE
    is_vehicle = plain in (*names.VEHICLE, *names.SHARED_VEHICLE) or _says(column, _OF_VEHICLES)
    return VEHICLE if is_vehicle and not may_name_people(column) else PERSON


def rivals_of(columns: Sequence[str]) -> list[str]:
    """The columns that may name the person, or their vehicle or device."""
    return [c for c in columns if may_name_people(c) or names.plain(c) in names.PERSON]


def choose(candidates: Sequence[str], passed_over: Sequence[str], sheet: Sheet) -> str | InputError:
    """The one column whose name says beyond doubt who the person is, or why there is none.

    Two are refused at once, as not even the tracks can be told apart then.
    """
    doubts = {column: _doubt(column, sheet) for column in candidates}
    sure = [column for column, doubt in doubts.items() if not doubt]
    if len(sure) == 1 and not names.plain(sure[0]).endswith("id"):
        # Beside a bike's id, "member" may well hold only yes and no.
        sure += names.matching(candidates, names.SHARED_VEHICLE) * (unit_of(sure[0]) == PERSON)
    if len(sure) == 1:
        return sure[0]
    if sure:
        flags = " or ".join(f'--user-column "{column}"' for column in sure[:10])
        raise InputError(
            f"More than one column of {sheet.name} could name the person. Give {flags}."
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
        f"one with --user-column{choices}; or say --person-from file or --person-from folder if "
        f"each is one person; or {_WITHOUT_PEOPLE}."
    )


def _doubt(column: str, sheet: Sheet) -> str:
    """Why the column may not be the person, and what to do. Empty if there is no doubt."""
    plain, others = names.plain(column), [c for c in sheet.sample.column_names if c != column]
    if_so = f'If each of its ids is a different person, say --user-column "{column}".'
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
    riders = [c for c in riders if names.plain(c) not in names.HUMAN]
    if riders:
        return (
            f'"{column}" names a {unit_of(column)}, and one person may use several. If '
            f'"{riders[0]}" names that person, say --user-column "{riders[0]}". If it does not, '
            f'--user-column "{column}" protects {unit_of(column)}s.'
        )
    if plain in names.SHARED_VEHICLE or any(_tells_of_sharing(c, sheet) for c in others):
        return (
            f'"{column}" may name shared vehicles. A shared bike, scooter or car is no person: one '
            "rider on many of them would pass for a crowd. Name the riders' column with "
            f'--user-column. If each is one person\'s own, say --user-column "{column}".'
        )
    return ""


def _tells_of_sharing(column: str, sheet: Sheet) -> bool:
    words = names.words_of(column)
    if names.plain(column) in ("vehicletype", "vehicletypeid", "formfactor", "devicetype"):
        return mostly(to_text(sheet.sample[column]), _SHARED_KINDS)
    return names.plain(column) in names.SHARED_VEHICLE or any(map(_OF_SHARING.fullmatch, words))


def require_people(
    column: str, trip: str | None, rivals: Sequence[str], columns: Pairs, where: str
) -> None:
    """Refuse a person column, named or found, that is really the trip's."""
    is_human, is_thing = may_name_people(column), unit_of(column) != PERSON
    if names.plain(column) in names.TRIP or (_says(column, _OF_TRIPS) and not is_thing):
        people = f'--user-column "{rivals[0]}"' if rivals else "--user-column"
        raise InputError(
            f'"{column}" names the trips of {where}, so one commuter would pass for a crowd. Name '
            f"the people with {people}, or {_WITHOUT_PEOPLE}. If each of its ids really is a "
            "different person, rename it to user_id."
        )
    for rival in rivals:
        if (is_human or is_thing) and not may_name_people(rival):
            continue
        ids, owners, pairs = _count(columns.pairs(column, rival))
        # A few odd rows must not hide that each id belongs to one owner.
        if not (owners < ids and pairs <= 1.05 * ids):
            continue
        # People may share an account, and a whole file one owner. There, only an id for each trip
        # is a sign.
        is_the_trip = trip is not None and len(set(_count(columns.pairs(column, trip)))) == 1
        if not is_the_trip and (is_human or (owners == 1 and trip and not is_thing)):
            continue
        raise InputError(
            f'"{column}" has {ids:,} ids in {where}, and they belong to only {owners:,} in '
            f'"{rival}", so one person would count several times. Give --user-column "{rival}", '
            f'or {_WITHOUT_PEOPLE}. If "{rival}" names no people, remove or rename it.'
        )


def _count(pairs: pa.Table) -> tuple[int, int, int]:
    first, second = (pc.count_distinct(column).as_py() for column in pairs.columns)
    return first, second, len(pairs)
