"""Codes for "no answer" in a sensitive column. They add no diversity against an attacker."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trajanon.core.kernels import Flags
from trajanon.io.values.numbers import NUMBER
from trajanon.io.values.text import as_text, flags, is_no_answer

# In lower case, without spaces and punctuation. Surveys also join them: "Don't know / refused".
PHRASES = tuple(
    """
    refused refusal refuse declined declinedtoanswer declinetoanswer refusedtoanswer declinetostate
    patientrefused patientdeclined dontknow donotknow idontknow idonotknow doesntknow doesnotknow
    notsure unsure cantsay cannotsay cantchoose prefernottosay prefernottoanswer prefernottodisclose
    iprefernottosay iprefernottoanswer rathernotsay noanswer notanswered unanswered noresponse
    nonresponse noreply nodata noinformation notstated notspecified unspecified notreported
    unreported notrecorded notprovided notgiven notdisclosed undisclosed notknown notavailable
    unavailable notapplicable inapplicable doesnotapply notasked notascertained notcollected
    notinuniverse skipped withheld redacted suppressed blank empty undefined unknown missing
    missingdata missingvalue systemmissing
    keineangabe keineangaben ohneangabe keineantwort weißnicht weissnicht unbekannt verweigert
    trifftnichtzu entfällt fehlend nesaitpas jenesaispas sansréponse nonréponse nonrenseigné
    inconnu refus nosabe nocontesta noresponde sinrespuesta desconocido nãosabe nãorespondeu
    nãoresponde nonsa nonso nonrisponde sconosciuto weetniet geenantwoord onbekend nottested
    notdetermined undetermined nonprécisé desconhecido ignorado okänd brakdanych
    """.split()  # noqa: SIM905
)
SHORT_FORMS = tuple(
    "dk dkna dkref dkrf ka nsnc nsnr nsp nspp unk niu sysmis #value! #div0! #ref!".split()  # noqa: SIM905
)
# If a column has one of these, "refused" and "declined" are real outcomes, not missing answers.
CONSENTS = ("accepted", "approved", "granted")
REFUSALS = ("refused", "declined")

_OF_STATA_AND_SAS = r"^\.[a-z_]$"
_CODE_BEFORE_A_LABEL = r"^[(\[]?-?[0-9]+[ .:=)\]-]+"
_PUNCTUATION = r"[ .,;'`\x{2019}/_()\[\]<>-]"


def stated_codes(missing: Iterable[Any] | None) -> list[str]:
    return [(as_text(code) or "").strip() for code in missing or ()]


def lacks_answer(values: pa.Array, missing: Iterable[Any] | None = None) -> Flags:
    """For each distinct value, whether it is a usual code for "no answer" or is in `missing`."""
    lower = pc.utf8_lower(values)
    label = pc.replace_substring_regex(lower, _CODE_BEFORE_A_LABEL, "")
    label = pc.replace_substring_regex(label, _PUNCTUATION, "")
    phrase = "|".join(PHRASES)
    short = "|".join(map(re.escape, SHORT_FORMS))
    is_usual = flags(
        pc.match_substring_regex(label, f"^(({phrase})((or)?({phrase}|na))*|{short})$")
    )
    if pc.any(pc.is_in(label, pa.array(CONSENTS))).as_py():
        is_usual = is_usual & ~flags(pc.is_in(label, pa.array(REFUSALS)))
    found: Flags = is_no_answer(values) | is_usual
    found |= flags(pc.match_substring_regex(lower, _OF_STATA_AND_SAS))
    if codes := stated_codes(missing):
        found |= np.asarray(pc.is_in(meanings(values), meanings(pa.array(codes))))
    return found


def meanings(values: pa.Array) -> pa.Array:
    """The values in a normalized spelling, which is the same for Flu and flu, and for 9 and 9.0."""
    is_number = pc.match_substring_regex(values, NUMBER)
    numbers = pc.add(pc.if_else(is_number, values, None).cast(pa.float64()), 0.0).cast(pa.string())
    return pa.array([text.casefold() for text in pc.coalesce(numbers, values).to_pylist()])
