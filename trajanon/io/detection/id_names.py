"""Telling from a column's name what its ids stand for: people, vehicles, devices or trips."""

import re

from trajanon.io.detection import names
from trajanon.io.fixes import DEVICE, PERSON, VEHICLE

_MARKS = (
    "id no nr num number nummer numero ref key code hash hashed token name uuid guid identifier "
    "anon anonymous pseudo encrypted kennung konto"
)
_MARK = re.compile(f"({'|'.join(_MARKS.split())})?\\d*")


def _any_of(words: str) -> re.Pattern[str]:
    """A pattern for any of `words`, alone or joined to a word such as "id" or "number"."""
    return re.compile(f"(id|hashed|anon)?({'|'.join(words.split())})(s|n|en)?{_MARK.pattern}")


_OF_PEOPLE = _any_of(
    f"{names.HUMAN_NOUNS} cust usr account owner card email mail phone msisdn login pseudonym "
    "surname lastname fullname uid pid membership subscription profile badge"
)
_OF_VEHICLES = _any_of(
    "vehicle veh taxi cab bus truck lorry van tram train vessel ship boat aircraft plate bike "
    "bicycle ebike scooter escooter moped car fahrzeug fahrrad rad velo bici vehiculo vehicule "
    "veiculo veicolo voertuig kennzeichen kenteken medallion"
)
_OF_DEVICES = _any_of(
    "device phone tracker tag logger sensor handset imei idfa idfv gaid aaid mac macaddress"
)
_OF_TRIPS = _any_of(
    "trip trajectory traj journey ride tripleg rental booking reservation session fahrt viaje "
    "viagem viaggio trajet rit"
)
_OF_SHARING = _any_of(
    "rental booking reservation hire rideable propulsion carclub carshare reserved"
)
# Words of attributes: user_type and passenger_count describe a person, but are not ids.
_TRAITS = frozenset(
    re.findall(
        r"\w+",
        "type typ kind class category group casual status plan count total age birth gender sex "
        "year zip postcode city country rating score agent version flag time date lat lon speed "
        "role tier level segment language since model os brand load weight department is has tipo",
    )
)
# Things that other ids in movement data or in a register usually stand for.
_OF_THINGS = _any_of(
    "row line record object feature fid ogc g index seq sequence point fix position location loc "
    "event message msg packet obs observation sample gps track route shape block run pattern shift "
    "direction service stop station stand dock zone area cell site region district tract county "
    "state municipality street road way link edge node lane provider vendor company "
    "agency fleet depot source dataset file batch project study survey wave mode activity app "
    "household building dwelling parcel address school"
)
_IS_AN_ID = ("id", "uuid", "guid", "hash", "token", "pseudonym")


def _nouns(words: list[str]) -> list[str]:
    return [word for word in words if not _MARK.fullmatch(word)]


def _says(column: str, nouns: re.Pattern[str]) -> bool:
    words = names.words_of(column)
    return any(map(nouns.fullmatch, words)) and _TRAITS.isdisjoint(words)


def names_people(column: str) -> bool:
    """Whether the name says that the ids are people.

    True for customer and trip_user_id, but not for driver_shift_id or frequent_rider.
    """
    if names.plain(column) in ("passenger", "passengers") or not _says(column, _OF_PEOPLE):
        return names.plain(column) in names.HUMAN
    words = names.words_of(column)
    nouns = _nouns(words)
    is_marked = words[-1] != nouns[-1] or nouns[-1].endswith("id")
    return all(map(_OF_PEOPLE.fullmatch, nouns if not is_marked else nouns[-1:]))


def may_name_people(column: str) -> bool:
    """Like `names_people`, but a word for a person anywhere in the name is usually enough."""
    if names.plain(column) in ("passenger", "passengers") or _says(column, _OF_TRIPS):
        return names_people(column)
    return names_people(column) or _says(column, _OF_PEOPLE)


def names_trips(column: str) -> bool:
    """Whether the name says that the ids are trips: taxi_trip_id does, but not trip_taxi_id."""
    nouns = _nouns(names.words_of(column))
    if nouns and _OF_TRIPS.fullmatch(nouns[-1]):
        return True
    is_more = names_people(column) or unit_of(column) != PERSON
    return names.plain(column) in names.TRIP or (_says(column, _OF_TRIPS) and not is_more)


def names_things(column: str) -> bool:
    """Whether the words of the name refer to a thing or an attribute, and not to a person."""
    known = (_OF_THINGS, _OF_TRIPS, _OF_VEHICLES, _OF_DEVICES, _OF_SHARING)
    has_trait = not _TRAITS.isdisjoint(names.words_of(column))
    return not may_name_people(column) and (has_trait or any(_says(column, each) for each in known))


def is_named_like_an_id(column: str) -> bool:
    words = names.words_of(column)
    return len(words) > 1 and (words[0] == "id" or words[-1] in _IS_AN_ID)


def unit_of(column: str) -> str:
    """What an id in this column stands for."""
    plain = names.plain(column)
    if plain in (*names.DEVICE, *names.CARD) or _says(column, _OF_DEVICES):
        return DEVICE
    is_vehicle = plain in (*names.VEHICLE, *names.SHARED_VEHICLE) or _says(column, _OF_VEHICLES)
    return VEHICLE if is_vehicle and not may_name_people(column) else PERSON


def names_sharing(column: str) -> bool:
    """Whether the name refers to a rental, or to a kind of vehicle that is usually shared."""
    words = names.words_of(column)
    return names.plain(column) in names.SHARED_VEHICLE or any(map(_OF_SHARING.fullmatch, words))


def has_id_mark(column: str) -> bool:
    return bool(re.search(f"^id|({'|'.join(_MARKS.split())})$", names.plain(column)))
