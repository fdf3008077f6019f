"""The conclusion of an assessment, and what to do about each risk that remains."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from trajanon.io.fixes import DEVICE, PERSON, TRIP, VEHICLE
from trajanon.products.registry import ROUTES
from trajanon.reports.statements import Statements
from trajanon.verification.report import Verification

SIGN, SIGN_IF, DO_NOT_SIGN = "sign", "sign-if", "refuse"
_USUAL_K = 5
_UNPROTECTED = {
    PERSON: "Anyone who travelled along without an id of their own, such as a passenger, and one "
    "person under several unrelated ids.",
    VEHICLE: "Passengers, and anyone who uses several of the vehicles: one such person may have "
    "made all the trips behind a figure.",
    DEVICE: "Someone with several devices, or with one that changes its id, and anyone who "
    "travelled along.",
    TRIP: "People. One person may have made all the trips behind a figure, so a commuter's home "
    "and route can show.",
}


class Point(NamedTuple):
    risk: str
    remedy: str


class Attack(NamedTuple):
    table: str
    known: str
    before: Mapping[str, float]
    after: Mapping[str, float]
    found: float
    """The share of the trips that match anything in the release."""


class Advice:
    def __init__(self, says: Statements, summary: Mapping[str, Any], checked: Verification) -> None:
        self._says, self._summary = says, summary
        self.is_verified = checked.passed and not checked.unchecked
        self.unprotected = _UNPROTECTED[says.unit]

    @property
    def attacks(self) -> list[Attack]:
        """For each table, the attack that fits it. Pairs hold no more than two positions."""
        says, found = self._says, []
        for row in (
            self._summary["risk"]["linking"] if says.has_routes and not says.method.known else ()
        ):
            known = f"{row['knowledge']} of its places" + ", in order" * (row["knowledge"] > 1)
            found.append(Attack(ROUTES, known, row["before"], row["after"], row["found"]))
        knowing = {table.name: table.known for table in says.tables}
        for name, row in self._summary["risk_by_table"].items():
            known = says.method.known if name == ROUTES else knowing[name]
            found.append(Attack(name, known, row["before"], row["after"], row["found"]))
        return found

    @property
    def objections(self) -> list[Point]:
        """Reasons not to sign."""
        says, found = self._says, []
        if not self.is_verified:
            found.append(
                Point("The files did not pass all their checks.", "Make the release again.")
            )
        if says.settings["allow_small_counts"]:
            skips = self._summary["risk"]["skipped_cell"]
            here = f" Here a skipped place singles out {skips['singled_out']:,} of the trips."
            found.append(
                Point(
                    f"Small counts are allowed, so a route may stand for one {says.unit}."
                    + here * bool(skips["singled_out"]),
                    "Make the release again without `allow_small_counts`.",
                )
            )
        return found

    @property
    def conditions(self) -> list[Point]:
        """What must be true as well, and only the one who signs can know."""
        says, found = self._says, []
        if says.unit == TRIP:
            found.append(
                Point(
                    "The data does not say who travelled, so trips are protected and not people.",
                    f"Sign only if no one person can have made {says.k} alike trips in this "
                    "period. "
                    "Otherwise get data with an id for each person, or raise k well above that "
                    "number.",
                )
            )
        elif says.unit != PERSON:
            found.append(
                Point(
                    f"The ids are {says.units}, so those are protected and not people.",
                    f"Sign only if no one person can have made the same trip with {says.k} "
                    "different "
                    f"{says.units} in this period, or such a trip would tell nothing of them. "
                    "Otherwise get an id for each person, or raise k.",
                )
            )
        if says.k < _USUAL_K:
            found.append(
                Point(
                    f"A crowd of {says.k} is small: a household can fill it.",
                    f"Sign only if that is your organisation's rule. Otherwise use k = {_USUAL_K} "
                    "or more.",
                )
            )
        return found

    @property
    def result(self) -> str:
        return DO_NOT_SIGN if self.objections else SIGN_IF if self.conditions else SIGN

    @property
    def remaining(self) -> list[Point]:
        says = self._says
        found = [
            Point(
                "A figure can show what a whole crowd did, such as going to a clinic.",
                "Look up such sites in the atlas. If one stands out, use larger places or a "
                "higher k.",
            ),
            Point(
                "Two releases of the same trips can be subtracted from each other.",
                "Publish each trip once. Repeat the recipe only on a new period.",
            ),
        ]
        if says.unit == PERSON:
            found.insert(
                0,
                Point(
                    "The ids are taken to be people. If they are taxis or shared bikes, their "
                    "riders are not protected.",
                    'Ask who supplied the data. If so, make the release again with `unit="vehicle"`.',
                ),
            )
        if says.tables:
            found.append(
                Point(
                    "The tables together can show that someone went where no row says, though "
                    "not who.",
                    "Accept this, as statistical offices do, or use differential privacy "
                    "(trajanon dp).",
                )
            )
        if says.has_streets:
            found.append(
                Point(
                    "Where a published street ends, many trips began or ended, perhaps at one "
                    "door.",
                    "Look at the dead ends on the map of streets. Take those that worry you out "
                    "of the network.",
                )
            )
        return found
