"""The sentences that describe a release, in README.txt and in both reports."""

from collections.abc import Mapping
from typing import Any

from trajanon.io.fixes import DEVICE, PERSON, TRIP, VEHICLE
from trajanon.io.stations import REACH
from trajanon.products.method import Method
from trajanon.products.product import Product
from trajanon.products.registry import METHODS, TABLES

SMALL_COUNTS_WARNING = (
    "Small counts are allowed, which weakens the guarantee: a record may stand for fewer than k "
    "people if it lies within records of k people. Such a row can betray its owner through the "
    "rare cell that it skips."
)

UNIT_WARNINGS = {
    TRIP: "Trips are protected, not people. All the trips behind a record or a seed may be one "
    "person's, so a frequent traveller's route and home can show.",
    VEHICLE: "Vehicles are protected, not people. Passengers and riders who use several vehicles "
    "are not protected: all the trips behind a record may be one such person's.",
    DEVICE: "Devices are protected, not people. Someone who uses several devices, or whose device "
    "changes its id, is not protected: all the trips behind a record may be that person's.",
}
_NOT_COVERED = (
    "What all the people of a record have in common, such as all going on to a clinic.",
    "Knowledge that spans several of a person's trips.",
    "Two releases of the same people, compared with each other.",
    "One person under unrelated ids, or the passengers of a shared vehicle.",
)
_NOT_COVERED_IN_FORMAT_1 = (
    "A count that one frequent traveller dominates.",
    "What is withheld, where it follows from the exact counts by subtraction.",
)
PLURALS = {PERSON: "people", VEHICLE: "vehicles", DEVICE: "devices", TRIP: "trips"}
_NOT_ENDS = (
    "The ends of a record are not origins or destinations, and its length is not the trip's."
)
_NOT_ROUTES = "A line joins where trips began and ended. It is not the way that they went."
_MISSING = (
    "A route or flow that is missing was not travelled, or was withheld. Thin traffic and thin "
    "slots lose most."
)
_NO_CHANGE = "Two releases cannot measure change: chance alone makes their counts differ widely."
_CHANGE_OF_COUNTS = (
    "Chance and rounding make the counts of two releases differ. trajanon compare says which "
    "changes are beyond that, if both have the same cells."
)
_NO_SPEEDS = "There are no speeds, travel times or volumes of single streets."
_ROUTES_AMONG_TABLES = (
    "The routes are only the parts of trips that many share. Their ends are not origins or "
    "destinations, and they understate volumes and cannot measure change."
)
_TABLES_CANNOT_TELL = (
    "A row that is missing is unknown, and not zero. Thin traffic and thin slots lose most.",
    "The tables withhold and round on their own, so their totals differ.",
    _CHANGE_OF_COUNTS,
)
_NO_STREETS = "There are no volumes of single streets."
_OF_STREETS = (
    "A street's count is of the trips in this data, and not of all traffic. It lacks what fitted "
    "no street, and may hold trips of a street that runs close beside it."
)
_QUIET_STREETS = (
    "What a quiet street tells. Its row shows that k or more went there, and how often and how "
    "fast. Where a line of such rows ends, or its count steps down, trips began or ended: at a "
    "clinic, say, or at the door of someone with many visitors. One resident's own trips never "
    "make a row, but can raise one as far as Weight allows. Someone who has k - 1 ids of their own "
    "in the data can learn that one more went there."
)
OSM_CREDIT = "The streets are © OpenStreetMap contributors, under the Open Database Licence."
_NOT_COVERED_ACROSS_TABLES = (
    "What follows from several tables together. Their sums narrow down what was withheld, and the "
    "size of an area or a bin shows that a smaller one had too few people. Rounding blurs this, "
    "but is no formal guarantee; differential privacy is.",
)
AREAS_FILE = (
    "area, parent and name. The areas form a tree, whose leaves are the cells and outside. A root "
    "has no parent."
)


class Statements:
    """The statements about one release. They are derived from release.json alone."""

    not_legal = "This is a technical guarantee, and no statement of compliance with any law."

    def __init__(self, manifest: Mapping[str, Any]) -> None:
        self._method, self.unit = manifest["method"], manifest["unit"]
        self.has_routes = self._method is not None
        self.tables = [TABLES[name]() for name in manifest.get("tables", ()) if name in TABLES]
        self.products: list[Product] = [*([self.method] if self.has_routes else []), *self.tables]
        self.kind = manifest["cells"]["kind"]
        self.settings = {**manifest["parameters"], **manifest.get("facts", {})}
        self.has_areas = bool(self.tables) and self.kind != "given"
        self.k, self.units = self.settings["k"], PLURALS[self.unit]
        self.has_slots = bool({"time_slots", "split_weekend", "grouped"} & set(self.settings))
        self.is_weighed = manifest["format_version"] > 1
        self.is_rounded = self.is_weighed and (not self.has_routes or self.method.is_rounded)
        self.joins_ends = self.has_routes and self.method.joins_ends
        self.not_covered = _NOT_COVERED + _NOT_COVERED_IN_FORMAT_1 * (not self.is_weighed)
        self.has_streets = any(table.has_lines for table in self.tables)
        self.not_covered += _NOT_COVERED_ACROSS_TABLES * bool(self.tables)
        self.not_covered += (_QUIET_STREETS,) * self.has_streets

    @property
    def method(self) -> Method:
        """That of the routes, if the release `has_routes`."""
        return METHODS[self._method]()

    @property
    def made_by(self) -> str:
        method = f"the method {self._method} and " if self.has_routes else ""
        return f"{method}k = {self.k}"

    @property
    def about(self) -> list[str]:
        settings, lines = self.settings, [self.method.about] if self.has_routes else []
        if any(table.figures for table in self.tables):
            lines.append(
                f"A speed, a duration or a length beside a count is the median over the row's "
                f"{self.units} of each one's own median. It is empty if under {self.k} give one."
            )
        if "max_repeats" in settings:
            lines.append(
                f"One {self.unit} adds at most {settings['max_repeats']} to a record's count, so "
                "counts understate frequent travellers."
            )
        elif self.is_weighed:
            lines.append(
                "Counts and totals understate the most frequent travellers. The shares that are "
                "published are of all trips."
            )
        if (self.is_rounded or self.tables) and self.has_slots:
            lines.append("A sum over slots lacks those in which a count was withheld.")
        if self.joins_ends and self.kind in ("zones", "voronoi"):
            lines.append(
                'An end that lies in no cell is "outside".'
                if self.is_weighed
                else "A trip from or to elsewhere counts where it enters or leaves the cells."
            )
        if "trip_table" in settings:
            once = "ends in the cell where it began has that cell once, and one that "
            lines.append(
                f"Only the two ends of each trip were known. So a trip that "
                f"{once * self.has_routes}has both ends outside is not published."
            )
        if "time_slots" in settings or "split_weekend" in settings:
            zone = f" ({settings['timezone']})" if "timezone" in settings else ""
            lines.append(f"A trip belongs to the slot that it starts in, by the local clock{zone}.")
        elif "timezone" in settings:
            lines.append(f"Hours and weekdays are by the local clock ({settings['timezone']}).")
        if "streets_from_osm" in settings:
            lines.append(OSM_CREDIT)
        if "grouped" in settings:
            lines.append(
                "A journey that changes its group is a trip in each. A group with nothing "
                "published is not named."
            )
        return lines

    @property
    def weaknesses(self) -> list[str]:
        small_counts = [SMALL_COUNTS_WARNING] * self.settings["allow_small_counts"]
        return [*filter(None, [UNIT_WARNINGS.get(self.unit)]), *small_counts]

    @property
    def promises(self) -> dict[str, str]:
        k, units = self.k, self.units
        crowd = (
            f"Every record is published, exactly as it is, for at least {k} different {units} in "
            "its slot. Someone who knows any places of a trip finds no record, or that many "
            f"{units}."
        )
        if self.settings["allow_small_counts"]:
            crowd = (
                f"Every record lies within records that are published for at least {k} different "
                f"{units}."
            )
        if self.tables:
            rows = f"Every row stands for at least {k} different {units} in its slot."
            routes = f"In the routes, e{crowd[1:]}"
            is_weak = self.settings["allow_small_counts"]
            crowd = f"{routes} In the other tables, each row has that many." if is_weak else rows
        places = (
            f"Every seed, the point that a cell lies around, is a rounded mean over at least {k} "
            f"{units}, each with the same weight. The cells follow from the seeds alone."
        )
        if "fitted_stations" in self.settings:
            places = (
                f"The cells are the stations that at least {k} {units} used. Each is the ground "
                f"within {REACH} m that is nearer to it than to another of them."
            )
        elif "fitted_blocks" in self.settings:
            side = self.settings["fitted_blocks"]
            places = (
                f"The cells are the squares of a grid, in whole blocks of {side} by {side} that at "
                f"least {k} {units} visited."
            )
        elif self.kind != "voronoi":
            places = "The cells are given, and are not fitted to anyone's movements."
        if "reused_cells" in self.settings:
            places = "The cells are those of an earlier release, and are not fitted to these trips."
        if self.has_streets:
            places += " Streets are whole segments of a given network, and no line is a track's."
        rounded = "Every count and total" if self.is_rounded else "Each slot's total of trips"
        if self.tables and self.has_routes:
            rounded = "Every count and total, but for those of the routes,"
        of_counts = {
            "Weight": f"In any record's count, no {self.unit} counts more often than the "
            f"{'second' if k == 2 else 'third'} most frequent one in it. The excess is withheld.",
            "Rounding": f"{rounded} is rounded at random, up or down, to a multiple of "
            f"{min(k, 5)}, so that a difference does not show the odd one out.",
        }
        return {
            "Crowd": crowd,
            **(of_counts if self.is_weighed else {}),
            "Truth": "Every row counts real trips, and a table counts no part of a trip twice."
            if self.tables
            else "Every record is part of one real trip, in its real order, and no part of a "
            "trip is published twice.",
            "Places": places,
            "Nothing else": "The public files follow from the published rows, the cells, the "
            "parameters and the rounded coverage. They hold no id, time or position of any person.",
        }

    @property
    def cannot_tell(self) -> list[str]:
        if self.tables:
            streets = _OF_STREETS if self.has_streets else _NO_STREETS
            return [*[_ROUTES_AMONG_TABLES] * self.has_routes, *_TABLES_CANNOT_TELL, streets]
        change = _CHANGE_OF_COUNTS if self.is_rounded else _NO_CHANGE
        return [_NOT_ROUTES if self.joins_ends else _NOT_ENDS, _MISSING, change, _NO_SPEEDS]
