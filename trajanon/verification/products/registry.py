"""Every product that can be verified, by its name in release.json."""

from trajanon.verification.products.methods import (
    AnyPart,
    Beginning,
    MethodRules,
    Pieces,
    SingleMoves,
    TwoEnds,
)
from trajanon.verification.products.rules import TableRules

METHODS: dict[str, type[MethodRules]] = {
    each.name: each for each in (AnyPart, Beginning, Pieces, SingleMoves, TwoEnds)
}
RULES: dict[str, type[TableRules]] = {**METHODS}
