"""Column names used in common exports and libraries. Each list has the most trusted name first."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from trajanon.core.errors import InputError


def plain(name: str) -> str:
    """A name without case, accents, punctuation, or a unit in brackets."""
    name = re.sub(r"(?<=\w)\s*[(\[].*", "", unicodedata.normalize("NFKD", name))
    return "".join(filter(str.isalnum, name.casefold()))


def words_of(name: str) -> list[str]:
    """The words of rider_hash, riderHash or Rider-Hash, each without case or accents."""
    parts = re.split(r"[\W_]+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", name)
    return [plain(part) for part in parts if part]


def _ids(nouns: str) -> tuple[str, ...]:
    forms = ("{}id", "{}", "id{}", "{}no", "{}nr", "{}number", "{}uuid", "{}identifier")
    return tuple(form.format(noun) for noun in nouns.split() for form in forms)


def words(text: str) -> tuple[str, ...]:
    return tuple(text.split())


HUMAN_NOUNS = (
    "user person personal participant respondent subject individual customer subscriber rider "
    "driver member employee worker courier client passenger patient student travell?er pupil child "
    "citizen resident applicant candidate inmate donor beneficiary claimant taxpayer voter tenant "
    "guest visitor insured staff personnel interviewee renter hirer cyclist cardholder personen "
    "patienten kunden? mitarbeiter teilnehmer versicherten mitglieds? matrikel nutzer benutzer "
    "fahrer paciente cliente usuario persona conductor utilisateur usager abonne conducteur "
    "paziente utente gebruiker klant consumer payer borrower policyholder prisoner athlete player "
    "proband(en)? schue?ler alumno eleve utilizador chauffeur motorista autista bestuurder"
)
"""Regular expressions for words that, in a column's name, suggest that it identifies people."""
MOVEBANK_ANIMAL = "individuallocalidentifier"
HUMAN = (
    *_ids("user person participant respondent subject individual customer subscriber rider driver"),
    *_ids("member employee worker courier client patient student account traveller animal agent"),
    *words("passengerid idpassenger passengeruuid uid userhash username objid movingobjectid"),
    MOVEBANK_ANIMAL,
)
SHIP = (*_ids("vessel ship"), *words("mmsi icao24"))
VEHICLE = (
    *_ids("vehicle taxi cab bus truck"),
    *words("vehicleref vin plate licenseplate licenceplate"),
    *SHIP,
)
DEVICE = (*_ids("device"), *words("imei imsi maid advertisingid taglocalidentifier"))
SHARED_VEHICLE = _ids("bike bicycle ebike scooter escooter moped car")
PERSON = (*HUMAN, *DEVICE, *VEHICLE, *SHARED_VEHICLE)
"""All names of columns that may identify a person. `person_columns` decides which are certain."""
CARD = tuple(name for name in _ids("card smartcard") if not name.endswith("card"))
"""A ticket gate's id of a traveller. It counts only where nothing else may name the person."""
BARE_ID = "id"
TRIP = (
    *_ids("trip trajectory traj track journey ride tripleg voyage tour"),
    *words("tid trackfid"),
)
RENTAL = _ids("rental booking hire")
TIME = words(
    "timestamp datetime basedatetime trackedat time t ts timestamputc datetimeutc timeutc utc "
    "gpstime fixtime recordedat recordedattime unixtime epoch timestampms timems localtime when "
    "zeitstempel zeit uhrzeit horodatage heure hora fechahora dataora ora tijd 时间"
)
DATE = words("date day utcdate localdate gpsdate datum fecha data")
START = words("starttime start startedat startt starttimestamp startdatetime begin departure")
END = words("endtime end finishedat endedat endt endtimestamp enddatetime stoptime arrival")
NOT_THE_TIME = words("eta etd ata dob birthdate dateofbirth")
OF_UTC_EXPORTS = ("locationlong", "basedatetime")
"""Columns that only Movebank and the United States' AIS files have. Both give times in UTC."""
VERTEX_TIMES = words("datetimes coordtimes times timestamps")

X = words(
    "lon longitude lng long locationlong londd longitud longitudine langengrad laengengrad 经度 "
    "lange x xcoord coordx pointx posx easting east utmeasting rechtswert"
)
Y = words(
    "lat latitude locationlat latdd latitud latitudine breitengrad 纬度 breite "
    "y ycoord coordy pointy posy northing north utmnorthing hochwert"
)
GEOMETRY = words("geometry geom thegeom wkt wkbgeometry polyline coordinates path line shape")
CELLS = "cells"
PLACE = _ids("place location cell station antenna venue poi site item")
VAGUE_X = words("x lange")
TIME_PARTS = (
    words("year yr yyyy jahr annee ano anno jaar"),
    words("month mon mo monat mois mes mese maand"),
    words("day dd tag jour dia giorno dag"),
    words("hour hours hr hh h stunde heure hora ora uur"),
    words("minute minutes min mins mi minuto minuten minuut"),
    words("second seconds sec secs ss s sekunde seconde segundo secondo"),
)
_OF_TIME = re.compile(r"time|date|zeit|datum|heure|hora|fecha|tijd|epoch|stamp|时间")
_NO_MOMENT = re.compile(
    r"travel|elapsed|durat|total|moving|wait|dwell|idle|lead|zone|offset|birth|delta|diff|since|"
    r"update|valid|candidate|mandate|sentiment|maritime|realtime|parttime|fulltime|timer|timetable"
)
_AXIS_ENDINGS = {"lon": ("lon", "lng", "longitude"), "lat": ("lat", "latitude")}

KNOWN = frozenset(
    (*PERSON, BARE_ID, *TRIP, *TIME, *DATE, *START, *X, *Y, *GEOMETRY, CELLS, *PLACE[:2])
)


def matching(columns: Iterable[str], names: Sequence[str]) -> list[str]:
    """The columns whose plain name is in `names`, the most trusted first."""
    found = [column for column in columns if plain(column) in names]
    return sorted(found, key=lambda column: names.index(plain(column)))


def tell_of_osm(columns: Iterable[str]) -> bool:
    """As do osm_id, osmid and osm_way."""
    return any(plain(column).startswith("osm") for column in columns)


def scale_of(column: str) -> float:
    """What the numbers in latitudeE7 must be divided by."""
    power = re.search(r"e([5-7])$", plain(column))
    return 10.0 ** int(power[1]) if power else 1.0


def names_axis(column: str, known: Sequence[str]) -> bool:
    """Whether it is such as gps_lon, PickupLatitude or latE7. `known` is `X` or `Y`."""
    name, endings = re.sub(r"e[5-7]$", "", plain(column)), _AXIS_ENDINGS[known[0]]
    return (name.endswith(endings) or name.startswith(endings[-1])) and not order_in(column)


def order_in(column: str) -> str | None:
    """The order of the axes that a name such as start_latlng states."""
    found = re.search(r"(lat(?:itude)?(?:lon|lng))|(lon|lng)(g|gitude)?lat", plain(column))
    return found and ("lat-lon" if found[1] else "lon-lat")


def tells_of_time(column: str) -> bool:
    name = plain(column)
    is_named = bool(_OF_TIME.search(name)) or words_of(column)[1:][-1:] == ["at"]
    return is_named and not _NO_MOMENT.search(name)


def names_hour(column: str) -> bool:
    """As do hour and start_hour, but not duration_hours."""
    return plain(column) in TIME_PARTS[3] or words_of(column)[-1:] == ["hour"]


def quoted(columns: Sequence[str], joint: str = ", ") -> str:
    if any(re.search(r"\d{5}|\d[.,]\d|[,;].*[,;]", column) for column in columns):
        # A row of data may have merged into the header, and messages must not show data.
        return "the names in its header"
    shown = [f'"{column[:80]}"' for column in columns[:30]]
    return joint.join(shown) + (", ..." if len(columns) > len(shown) else "")


def find_named(columns: Sequence[str], wanted: str, parameter: str, where: str) -> str:
    """The column named `wanted`, ignoring case and punctuation if there is no exact match."""
    if wanted in columns:
        return wanted
    alike = [column for column in columns if plain(column) == plain(wanted)]
    if len(alike) != 1:
        raise InputError(
            f'{parameter} is "{wanted}", but {where} has no such column. '
            f"Choose from {quoted(columns)}."
        )
    return alike[0]
