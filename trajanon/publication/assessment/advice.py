"""The conclusion of an assessment, and what to do about each risk that remains."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from trajanon.io.fixes import DEVICE, PERSON, TRIP, VEHICLE
from trajanon.products.registry import ROUTES
from trajanon.reports.statements import Statements
from trajanon.verification.report import Verification

SIGN, SIGN_IF, DO_NOT_SIGN = "sign", "sign-if", "refuse"
IN_SHORT = {
    SIGN: "Can be signed.",
    SIGN_IF: "Sign only on a condition. The assessment's first page names it.",
    DO_NOT_SIGN: "Do not sign. The assessment's first page says why.",
}
_USUAL_K = 5
_MOST_DAILY_TRIPS = 10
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
    def __init__(
        self,
        says: Statements,
        summary: Mapping[str, Any],
        checked: Verification,
        is_unit_stated: bool,
        daily: float,
    ) -> None:
        """`daily` is how many trips the median id makes on a day when it travels."""
        self._says, self._summary, self._daily = says, summary, daily
        self.assumes_people = says.unit == PERSON and not is_unit_stated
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
                    f"Sign only if nobody can have made the same trip {says.k} times in this "
                    "period. Otherwise get data with an id for each person, or raise k well "
                    "above that number.",
                )
            )
        elif says.unit != PERSON:
            found.append(
                Point(
                    f"The ids are {says.units}, so those are protected and not people.",
                    f"Could one person have made the same trip with {says.k} different "
                    f"{says.units} in this period? If so, that habit may show, though without a "
                    "name. Sign only if you can rule that out or accept it. Otherwise get an id "
                    "for each person, or raise k.",
                )
            )
        elif self.assumes_people and self._daily > _MOST_DAILY_TRIPS:
            found.append(
                Point(
                    f"The ids are taken for people, but each makes about {self._daily:.0f} trips "
                    "a day, as a taxi or a shared bike would.",
                    "Sign only if the data's supplier confirms that they are people. If they are "
                    "vehicles, their riders are not protected: have the release made again, "
                    "saying so.",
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
        says, found = self._says, []
        if self.assumes_people:
            found.append(
                Point(
                    "If the ids are taxis or shared bikes, their riders are not protected.",
                    "Ask the data's supplier whether each id is one person.",
                )
            )
        found += [
            Point(
                "A figure can show what a whole crowd did, such as going to a clinic.",
                "The atlas does not name such sites, so find them on its map. If one stands out, "
                "ask for larger places or a higher k.",
            ),
            Point(
                "Two releases of the same trips can be subtracted from each other.",
                "Check that these trips have not been published before, and will not be again.",
            ),
        ]
        if says.tables:
            found.append(
                Point(
                    "Tables can be subtracted too: 40 trips into a place and 20 out show that "
                    "some went on elsewhere, though not who.",
                    "Accept this, as statistical offices do. Only counts with random noise "
                    "(differential privacy) rule it out.",
                )
            )
        if says.has_streets:
            found.append(
                Point(
                    "Where a published street ends, many trips began or ended, perhaps at one "
                    "door.",
                    "On the map of streets, look near the sites that worry you. Have such a "
                    "street taken out of the network.",
                )
            )
        return found
