"""Which sentences describe a release, in README.txt and in both reports."""

from collections.abc import Mapping
from typing import Any

from trajanon.core.words import ENGLISH, Words
from trajanon.io.fixes import PERSON
from trajanon.io.stations import REACH
from trajanon.products.method import Method
from trajanon.products.product import Product
from trajanon.products.protection import base_of
from trajanon.products.registry import METHODS, TABLES

AREAS_FILE = (
    "area, parent and name. The areas form a tree, whose leaves are the cells and outside. A root "
    "has no parent."
)


class Statements:
    """The statements about one release. They are derived from release.json alone."""

    def __init__(self, manifest: Mapping[str, Any], words: Words = ENGLISH) -> None:
        self._method, self.unit, self._words = manifest["method"], manifest["unit"], words
        self.has_routes = self._method is not None
        self.tables = [TABLES[name]() for name in manifest.get("tables", ()) if name in TABLES]
        self.products: list[Product] = [*([self.method] if self.has_routes else []), *self.tables]
        self.kind = manifest["cells"]["kind"]
        self.settings = {**manifest["parameters"], **manifest.get("facts", {})}
        self.has_areas = bool(self.tables) and self.kind != "given"
        self.k, self.units = self.settings["k"], words(f"units.{self.unit}")
        self.has_slots = bool({"time_slots", "split_weekend", "grouped"} & set(self.settings))
        self.is_weighed = manifest["format_version"] > 1
        self.is_rounded = self.is_weighed and (not self.has_routes or self.method.is_rounded)
        self.joins_ends = self.has_routes and self.method.joins_ends
        self.has_streets = any(table.has_lines for table in self.tables)
        self.not_legal = words("promise.not_legal")

    def say(self, key: str) -> str:
        settings, zone = self.settings, self.settings.get("timezone")
        return self._words(
            key, k=self.k, unit=self._words(f"unit.{self.unit}"), units=self.units, reach=REACH,
            base=base_of(self.k), most=settings.get("max_repeats"),
            side=settings.get("fitted_blocks"), zone=f" ({zone})" if zone else "",
        )  # fmt: skip

    def _those(self, section: str, **holds: object) -> list[str]:
        return [self.say(f"{section}.{key}") for key, is_true in holds.items() if is_true]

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
        has, method = self.settings.__contains__, []
        if self.has_routes:
            text = self._words.own.get(f"method.{self._method}", self.method.about)
            method = [self._words("about.among_tables", text=text) if self.tables else text]
        has_outside = self.joins_ends and self.kind in ("zones", "voronoi")
        is_timed = has("time_slots") or has("split_weekend")
        return method + self._those(
            "about",
            medians=any(table.figures for table in self.tables),
            max_repeats=has("max_repeats"),
            weighed=self.is_weighed and not has("max_repeats"),
            sums=(self.is_rounded or self.tables) and self.has_slots,
            outside=has_outside and self.is_weighed,
            no_outside=has_outside and not self.is_weighed,
            trip_table=has("trip_table") and not self.has_routes,
            trip_table_as_records=has("trip_table") and self.has_routes,
            slots=is_timed,
            clock=has("timezone") and not is_timed,
            groups=has("grouped"),
        )

    @property
    def under_k(self) -> list[str]:
        return self._those(
            "page", rounded=(self.is_rounded or self.tables) and self.k % base_of(self.k)
        )

    @property
    def credits(self) -> list[str]:
        has = self.settings.__contains__
        return self._those("page", osm=has("streets_from_osm"), geonames=has("names_from_geonames"))

    @property
    def weaknesses(self) -> list[str]:
        holds = {
            self.unit: self.unit != PERSON,
            "small_counts": self.settings["allow_small_counts"],
        }
        return self._those("weakness", **holds)

    @property
    def promises(self) -> dict[str, str]:
        has, of_rows = self.settings.__contains__, "_of_rows" * bool(self.tables)
        places = "seeds" if self.kind == "voronoi" else "given"
        for key, fact in (
            ("blocks", "fitted_blocks"),
            ("stations", "fitted_stations"),
            ("reused", "reused_cells"),
        ):
            places = key if has(fact) else places
        rounding = "" if self.is_rounded else "_but_routes" if self.tables else "_of_totals"
        of_counts = {
            "weight": "weight" + "_of_two" * (self.k == 2),
            "rounding": f"rounding{rounding}",
        }
        keys = {
            "crowd": f"{'weak_' * self.settings['allow_small_counts']}crowd{of_rows}",
            **(of_counts if self.is_weighed else {}),
            "truth": f"truth{of_rows}",
            "places": places,
            "nothing_else": "nothing_else",
        }
        texts = {name: self.say(f"promise.{key}") for name, key in keys.items()}
        texts["places"] += f" {self.say('promise.streets')}" * self.has_streets
        return {self.say(f"promise_names.{name}"): text for name, text in texts.items()}

    @property
    def not_covered(self) -> list[str]:
        return self._those(
            "not_covered", in_common=True, several_trips=True, two_releases=True, other_ids=True,
            dominance=not self.is_weighed, subtraction=not self.is_weighed,
            across_tables=self.tables, quiet_streets=self.has_streets,
        )  # fmt: skip

    @property
    def cannot_tell(self) -> list[str]:
        if self.tables:
            return self._those(
                "cannot_tell", routes=self.has_routes, missing_rows=True, totals=True, change=True,
                streets=self.has_streets, no_streets=not self.has_streets,
            )  # fmt: skip
        return self._those(
            "cannot_tell", not_routes=self.joins_ends, not_ends=not self.joins_ends, missing=True,
            change=self.is_rounded, no_change=not self.is_rounded, no_speeds=True,
        )  # fmt: skip
