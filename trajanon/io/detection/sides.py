"""Telling from their names which columns are about a trip's start, and which about its end."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from trajanon.io.detection import names

START = names.words(
    "started starting start begin origin orig pickup departure depart checkout boarding board "
    "source entry tapin tapon unlock from inicio origen origem retiro abfahrt partenza vertrek "
    "von pu o src dep"
)
END = names.words(
    "ended ending ende end finished finish destination destino dest dropoff arrival arrivee arribo "
    "return checkin alighting alight target exit tapout tapoff lock ankunft arrivo aankomst ziel "
    "nach fin fim to do d dst arr"
)
# These name a side only where no other word does: stoptime, but not origin_stop.
_WEAK = (["rental"], ["stop"])
_SHORTEST_INSIDE_A_WORD = 5
_PLACE = re.compile(
    r"station|sta[cz]ion|estac|stop|halte|dock|hub|kiosk|terminal|zon|taz|loc|place|area|tract|"
    r"district|block|cell|gate|site|point|airport|city|^(id|code|no|nr|number|name|)$"
)
_AREA = re.compile(r"zon|taz|area|tract|district|block|cell|city|arrondiss|borough")
_ONLY_A_PLACE = re.compile(rf"({_PLACE.pattern})\w{{0,6}}$")
_NAME = re.compile(r"name|nom|label|title")
_ID = re.compile(r"^id|(id|code|no|nr|num|number)$")
_NO_ID = re.compile(r"desc|addr|type|capacity|count|time|date|accuracy|sequence|altit|alt$")


class Pair(NamedTuple):
    """Two columns whose names differ only in their side."""

    rest: str
    origin: str
    destination: str


def _rests(column: str, side: Sequence[str]) -> list[str]:
    """What is left of the name without each of the side's words that it has."""
    # Some exports number their columns, as in "03 - Start Station".
    column = re.sub(r"^\d+\W+", "", column)
    plain, words = names.plain(column), names.words_of(re.sub(r"(?<=\w)\s*[(\[].*", "", column))
    rests = []
    for word in side:
        if word in words:
            at = words.index(word)
            rests.append("".join(words[:at] + words[at + 1 :]))
        elif word in plain and len(word) >= _SHORTEST_INSIDE_A_WORD:
            rests.append(plain.replace(word, "", 1))
        elif plain.startswith(word) and (len(word) > 2 or plain[2:] in (*names.X, *names.Y)):
            rests.append(plain[len(word) :])
    return rests


def of_side(columns: Sequence[str], is_end: bool) -> list[str]:
    def is_of_it(column: str) -> bool:
        has = [bool(_rests(column, side)) for side in (START, END)]
        has = has if any(has) else [bool(_rests(column, side)) for side in _WEAK]
        return has[is_end] and not has[not is_end]

    return list(filter(is_of_it, columns))


def is_more_than_a_side(column: str) -> bool:
    """False for departure and for started_at."""
    return {"", "at"}.isdisjoint(_rests(column, START))


def pairs_in(columns: Sequence[str]) -> list[Pair]:
    """In the order of the origins' columns. Each column is in one pair at most."""
    ends: dict[str, list[str]] = {}
    for column in columns:
        for rest in _rests(column, [*END, *_WEAK[1]]):
            ends.setdefault(rest, []).append(column)
    pairs, taken = [], set[str]()
    for column in columns:
        for rest in _rests(column, [*START, *_WEAK[0]]):
            other = next((c for c in ends.get(rest, ()) if c != column and c not in taken), None)
            if other is not None and column not in taken:
                pairs.append(Pair(rest, column, other))
                taken |= {column, other}
    return pairs


def of_axis(pairs: Sequence[Pair], known: Sequence[str]) -> list[Pair]:
    """`known` is `names.X` or `names.Y`."""

    def fits(pair: Pair) -> bool:
        has_word = not set(known).isdisjoint(names.words_of(pair.origin))
        return has_word or pair.rest in known or names.names_axis(pair.rest, known)

    return list(filter(fits, pairs))


def ids_and_names(pairs: Sequence[Pair]) -> list[tuple[Pair, Pair | None]]:
    """For stations, and then for each kind of area: the pair of ids, and the one with names."""
    kinds: dict[str, list[Pair]] = {"": []}
    for pair in pairs:
        if _PLACE.search(pair.rest) and not _NO_ID.search(pair.rest):
            area = _AREA.search(pair.rest)
            kinds.setdefault(area[0] if area else "", []).append(pair)
    return [_best(places) for places in kinds.values() if places]


def _best(places: Sequence[Pair]) -> tuple[Pair, Pair | None]:
    titles = [pair for pair in places if _NAME.search(pair.rest)]
    ids = [pair for pair in places if pair not in titles and _ID.search(pair.rest)]
    # "Start station" holds names beside "Start station number", and else the ids.
    bare = [pair for pair in places if pair not in titles and pair not in ids]
    bare = [pair for pair in bare if _ONLY_A_PLACE.search(pair.rest) or not titles]
    found = [*ids[:1], *bare[:1], *titles[:1]]
    return found[0], found[-1] if len(found) > 1 else None
