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


def _words(text: str) -> tuple[str, ...]:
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
    *_words("passengerid idpassenger passengeruuid uid userhash username objid movingobjectid"),
    MOVEBANK_ANIMAL,
)
SHIP = (*_ids("vessel ship"), *_words("mmsi icao24"))
VEHICLE = (
    *_ids("vehicle taxi cab bus truck"),
    *_words("vehicleref vin plate licenseplate licenceplate"),
    *SHIP,
)
DEVICE = (*_ids("device"), *_words("imei imsi maid advertisingid taglocalidentifier"))
SHARED_VEHICLE = _ids("bike bicycle ebike scooter escooter moped car")
PERSON = (*HUMAN, *DEVICE, *VEHICLE, *SHARED_VEHICLE)
"""All names of columns that may identify a person. `person_columns` decides which are certain."""
BARE_ID = "id"
TRIP = (
    *_ids("trip trajectory traj track journey ride tripleg voyage tour"),
    *_words("tid trackfid"),
)
TIME = _words(
    "timestamp datetime basedatetime trackedat time t ts timestamputc datetimeutc timeutc utc "
    "gpstime fixtime recordedat recordedattime unixtime epoch timestampms timems localtime when "
    "zeitstempel zeit uhrzeit horodatage heure hora fechahora dataora ora tijd"
)
DATE = _words("date day utcdate localdate gpsdate datum fecha data")
START = _words("starttime start startedat startt starttimestamp startdatetime begin departure")
END = _words("endtime end finishedat endedat endt endtimestamp enddatetime stoptime arrival")
NOT_THE_TIME = _words("eta etd ata dob birthdate dateofbirth")
OF_UTC_EXPORTS = ("locationlong", "basedatetime")
"""Columns that only Movebank and the United States' AIS files have. Both give times in UTC."""
VERTEX_TIMES = _words("datetimes coordtimes times timestamps")

X = _words(
    "lon longitude lng long locationlong londd longitud longitudine lange langengrad "
    "x xcoord coordx pointx posx easting east utmeasting rechtswert"
)
Y = _words(
    "lat latitude locationlat latdd latitud latitudine breite breitengrad "
    "y ycoord coordy pointy posy northing north utmnorthing hochwert"
)
GEOMETRY = _words("geometry geom thegeom wkt wkbgeometry polyline coordinates path line shape")
CELLS = "cells"
PLACE = _ids("place location cell station antenna venue poi site item")
LATITUDE_FIRST = _words("latlng latlngs latlon latlong")
HEMISPHERES = _words("ew ns")
TIME_PARTS = _words("year month day hour minute second")

KNOWN = frozenset(
    (*PERSON, BARE_ID, *TRIP, *TIME, *DATE, *START, *X, *Y, *GEOMETRY, CELLS, *PLACE[:2])
)


def matching(columns: Iterable[str], names: Sequence[str]) -> list[str]:
    """The columns whose plain name is in `names`, the most trusted first."""
    found = [column for column in columns if plain(column) in names]
    return sorted(found, key=lambda column: names.index(plain(column)))


def quoted(columns: Sequence[str], joint: str = ", ") -> str:
    if any(re.search(r"\d{5}|\d[.,]\d|[,;].*[,;]", column) for column in columns):
        # A row of data may have merged into the header, and messages must not show data.
        return "the names in its header"
    shown = [f'"{column[:40]}"' for column in columns[:30]]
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
