"""Guessing, mostly from its name, whether a table's column identifies the person in a row."""

import re
from enum import Enum, auto

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trajanon.io.detection import names
from trajanon.io.detection.person_columns import YES_OR_NO
from trajanon.io.sheet import SAMPLE_ROWS
from trajanon.io.tables.table import Table
from trajanon.io.values.text import is_text, mostly, to_text


class Sign(Enum):
    PERSON_ID = auto()
    """Certainly a person's id, such as patient_id."""
    POSSIBLE_ID = auto()
    """Possibly a person's id, such as id, case_no or email."""
    NAME = auto()
    """A name or a phone number, which a few people may share."""
    PART_OF_A_NAME = auto()


def _any_of(words: str) -> str:
    return f"(?:{'|'.join(words.split())})"


_HUMAN = _any_of(names.HUMAN_NOUNS)
_MARK = _any_of(
    "id no nr num number nummer numero code key ref hash uuid guid identifier token pseudonym mrn"
)
_OFFICIAL = _any_of(
    "ssn socialsecurity(number|no)? nhs(number|no) mrn medicalrecord(number|no) "
    "national(id|number) nationalinsurance(number|no) passport(id|number|no) taxid bsn "
    "cpr(nr|number)? pesel dni kvnr svnr nino nif cpf emplid matricule"
)
_PERSON_ID = re.compile(
    rf"(.*{_HUMAN}{_MARK}|(id|uuid|hash|numero|codigo)(de|du)?{_HUMAN})(hash(ed)?|anon|enc)?\d*"
    rf"|(pat|pt|pers|cust|emp|resp|u?subj|usr|indiv)(id|no|nr|num|key)|{_OFFICIAL}(hash)?"
)
_EMAIL = r".*e?mail(addr(ess)?|adresse|hash|id)?\d?"
_POSSIBLE_ID = re.compile(
    rf"id|[pu]id(anon|hash)?|pidp|uuid|guid|identifier|pseudonym|login|iban|aktenzeichen|case"
    rf"|(pseudo|anon|anonymous|anonymi[sz]ed|hashed|unique)id"
    rf"|(.*case|fall|record|study|card|policy|insurance|dossier|file|chart|loyalty){_MARK}|{_EMAIL}"
)
# These names are ambiguous: num_patient may be an id, and num_child a count.
_NUMBER_OF = re.compile(rf"(num|no|nr)(de|du)?{_HUMAN}")
_FULL_NAME = re.compile(rf"(full|{_HUMAN}s?)name|name(of)?{_HUMAN}|nomcomplet|nombrecompleto")
_BARE_NAME = ("name", "nom", "nombre", "nome", "naam")
_PHONE = re.compile(r".*(phone|mobile|telefon|telefono)(no|nr|number|nummer)?|tel|msisdn")
_PART_OF_A_NAME = re.compile(
    r".*(first|last|given|family|middle|sur|fore|maiden|vor|nach|familien)names?|[fl]name|prenom"
    r"|apellidos?|cognome|voornaam|achternaam"
)
_ADDRESS = re.compile(r"(home|street|postal|full|residential)?(address|adresse|anschrift)(line)?1?")
_EVENT = re.compile(
    r"(row|line|record|index|visit|encounter|admission|stay|episode|case|claim|order|event|sample"
    rf"|transaction|booking|session|response|entry|obs|object|f){_MARK}?"
)
_LOOKS_LIKE_EMAIL = r"^[^@\s]+@[^@\s]+\.\w+$"
_LOOKS_LIKE_PSEUDONYM = r"^pseudo_[a-z2-7]{24}$"
_LOOKS_LIKE_PHONE = r"(\d\D{0,2}){6}"
_LOOKS_LIKE_AN_ID = r"^([A-Za-z]+[-_]?\d{2,}|\d{4,})\w*$"
_MOST_ANSWERS = 4


def sign_of(table: Table, column: str, by_name_only: bool = False) -> Sign | None:
    plain = names.plain(column)
    if _PERSON_ID.fullmatch(plain):
        return Sign.PERSON_ID
    if _POSSIBLE_ID.fullmatch(plain) or plain in names.PERSON:
        return None if _is_an_attribute(table, column) else Sign.POSSIBLE_ID
    if _NUMBER_OF.fullmatch(plain) and looks_like_ids(table, column):
        return Sign.POSSIBLE_ID
    if _PART_OF_A_NAME.fullmatch(plain):
        return Sign.PART_OF_A_NAME
    if _FULL_NAME.fullmatch(plain) or plain in _BARE_NAME or _is_a_phone(table, column):
        return Sign.NAME
    looks_so = f"{_LOOKS_LIKE_EMAIL}|{_LOOKS_LIKE_PSEUDONYM}"
    return None if by_name_only or not _looks(table, column, looks_so) else Sign.POSSIBLE_ID


def numbers_events(column: str) -> bool:
    """Whether the column's name says that it numbers rows, visits or trips, and not people."""
    return bool(_EVENT.fullmatch(names.plain(column))) or names.plain(column) in names.TRIP


def is_known_to_others(table: Table, column: str) -> bool:
    """Whether the column is a direct identifier, such as a name, address or official number.

    Such a value is enough to find a person's row, with no other knowledge.
    """
    plain = names.plain(column)
    if _looks(table, column, rf"{_LOOKS_LIKE_PSEUDONYM}|^\*"):
        return False
    is_named = any(re.fullmatch(kind, plain) for kind in (_FULL_NAME, _ADDRESS, _OFFICIAL))
    is_named = is_named and not _looks(table, column, YES_OR_NO)
    is_a_name = is_named or bool(_PART_OF_A_NAME.fullmatch(plain))
    return is_a_name or _is_a_phone(table, column) or _looks(table, column, _LOOKS_LIKE_EMAIL)


def looks_like_ids(table: Table, column: str) -> bool:
    return mostly(_sample(table, column), _LOOKS_LIKE_AN_ID)


def holds_tokens(table: Table, column: str) -> bool:
    return _looks(table, column, _LOOKS_LIKE_PSEUDONYM)


def _is_a_phone(table: Table, column: str) -> bool:
    is_named = _PHONE.fullmatch(names.plain(column))
    return bool(is_named) and mostly(_sample(table, column), _LOOKS_LIKE_PHONE)


def _is_an_attribute(table: Table, column: str) -> bool:
    """Whether a column named by a bare noun holds answers and not ids.

    For example, student is yes or no, and device is mobile or desktop.
    """
    plain = names.plain(column)
    if re.search(f"^id|{_MARK}$|name$", plain):
        return False
    codes, values = table.encoded(column)
    given = to_text(values).drop_null()
    if pc.all(pc.match_substring_regex(given, YES_OR_NO)).as_py():
        return True
    if set(given.to_pylist()) <= {"0", "1"}:
        return True
    if 1 < len(given) <= _MOST_ANSWERS and not mostly(given, r"\d\d|@"):
        # If these few values are people, another column differs between them but not within each.
        others = (table.encoded(other) for other in table.columns if other != column)
        return not any(
            1
            < len(other.values)
            <= len(values)
            == len(np.unique(other.codes * len(values) + codes))
            for other in others
        )
    may_be_words = re.fullmatch(f"{_HUMAN}|pseudonym|login|identifier|case", plain)
    return not may_be_words and not mostly(given, r"[\d@]")


def _looks(table: Table, column: str, pattern: str) -> bool:
    return is_text(table.stack.table[column]) and mostly(_sample(table, column), pattern)


def _sample(table: Table, column: str) -> pa.ChunkedArray:
    return to_text(table.stack.table[column][:SAMPLE_ROWS])
