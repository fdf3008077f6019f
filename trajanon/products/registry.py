"""Every method and table that a release folder can hold, by its name in release.json."""

from trajanon.products.links import Links
from trajanon.products.method import Method
from trajanon.products.od.table import OriginsAndDestinations
from trajanon.products.pairs import Ends, Moves
from trajanon.products.places import Places
from trajanon.products.profiles import Profiles
from trajanon.products.routes import KamCut, KamRec, KamSplit
from trajanon.products.streets import Streets
from trajanon.products.table import Table

METHODS: dict[str, type[Method]] = {
    each.name: each for each in (KamRec, KamSplit, Moves, Ends, KamCut)
}
TABLES: dict[str, type[Table]] = {
    each.name: each for each in (Links, Places, OriginsAndDestinations, Profiles, Streets)
}
ROUTES = "routes"
"""The name of the table that a method makes."""
