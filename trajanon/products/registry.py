"""Every product that a release folder can hold, by its name in release.json."""

from trajanon.products.method import Method
from trajanon.products.pairs import Ends, Moves
from trajanon.products.product import Product
from trajanon.products.routes import KamCut, KamRec, KamSplit

METHODS: dict[str, type[Method]] = {
    each.name: each for each in (KamRec, KamSplit, Moves, Ends, KamCut)
}
PRODUCTS: dict[str, type[Product]] = {**METHODS}
