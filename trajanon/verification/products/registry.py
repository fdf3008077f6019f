"""Every product that can be verified, by its name in release.json."""

from trajanon.verification.products.links import LinkRules
from trajanon.verification.products.methods import (
    AnyPart,
    Beginning,
    MethodRules,
    Pieces,
    SingleMoves,
    TwoEnds,
)
from trajanon.verification.products.od import OdRules
from trajanon.verification.products.places import PlaceRules
from trajanon.verification.products.profiles import ProfileRules
from trajanon.verification.products.rules import TableRules
from trajanon.verification.products.streets import StreetRules

METHODS: dict[str, type[MethodRules]] = {
    each.name: each for each in (AnyPart, Beginning, Pieces, SingleMoves, TwoEnds)
}
RULES: dict[str, type[TableRules]] = {
    each.name: each for each in (LinkRules, PlaceRules, OdRules, ProfileRules, StreetRules)
}
