"""Reading a release folder, trusting nothing in it."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from numpy.typing import NDArray

from trajanon.core.errors import InputError
from trajanon.verification.products.methods import MethodRules, Pieces
from trajanon.verification.products.profiles import MEASURES
from trajanon.verification.products.registry import METHODS, RULES
from trajanon.verification.products.rules import Rules, TableRules
from trajanon.verification.report import DamagedError

Array = NDArray[Any]
NEWEST_FORMAT = 2
OUTSIDE = "outside"
PIECE_BYTES = 8 << 20

_TEXT = pa.string()
_AUDIT_COLUMNS = ("user_id", "trip_id", "start", "end", "slot", "original", "published")
LINK_COLUMNS = {
    "slot": _TEXT, "from_cell": _TEXT, "to_cell": _TEXT, "true_count": pa.int64(),
    "published_count": pa.int64(),
}  # fmt: skip
SEED_COLUMNS = {"cell_id": pa.int64(), "user_id": _TEXT, "lon": pa.float64(), "lat": pa.float64()}

CITATION = ("title", "source", "licence", "period")
AREA_COLUMNS = dict.fromkeys(("area", "parent", "name"), _TEXT)
ROUTES = "routes"
_KEYS = {
    "format_version", "software", *CITATION, "method", "unit", "parameters", "cells", "coverage",
    "readme_sha256",
}  # fmt: skip
_PARAMETERS = {
    "k", "allow_small_counts", "min_trip_share", "max_radius", "interpolate", "max_speed",
    "max_gap", "min_stay", "stay_radius", "min_angle", "min_stop_duration", "min_distance",
    "max_distance", "min_cells", "max_repeats", "grid", "grouped", "split_weekend", "time_slots",
    "timezone",
}  # fmt: skip
_FACTS = {
    "trip_table", "fitted_stations", "fitted_blocks", "reused_cells", "measures", "grouped",
    "no_durations", "streets_from_osm", "names_from_geonames",
}  # fmt: skip
_UNITS = ("person", "vehicle", "device", "trip")
_SIZES = {"voronoi": "max_radius", "grid": "grid", "zones": ""}


@dataclass(frozen=True)
class Manifest:
    """What release.json claims."""

    content: dict[str, Any]

    @property
    def k(self) -> int:
        return int(self.content["parameters"]["k"])

    @cached_property
    def parameters(self) -> dict[str, Any]:
        """With the facts: the settings that followed from the data."""
        return {**self.content["parameters"], **self.content.get("facts", {})}

    @cached_property
    def method(self) -> MethodRules | None:
        name = self.content["method"]
        return None if name is None else METHODS[name](self.parameters)

    @cached_property
    def tables(self) -> list[TableRules]:
        """Those beside the routes. Format 1 has none."""
        names = self.content.get("tables", ())
        return [RULES[name](self.parameters) for name in names if name != ROUTES]

    @property
    def products(self) -> list[Rules]:
        return [*filter(None, [self.method]), *self.tables]

    @property
    def has_areas(self) -> bool:
        return bool(self.tables) and self.has_map

    @property
    def joins_ends(self) -> bool:
        return self.method is not None and self.method.joins_ends

    def fitted(self, what: str) -> Any:
        """A fact about cells that came from this release's trips, and not an earlier one's."""
        return None if "reused_cells" in self.parameters else self.parameters.get(f"fitted_{what}")

    @property
    def is_weighed(self) -> bool:
        """Format 1 made no promise of Weight or Rounding, and knew no twin ids and no outside."""
        return bool(self.content["format_version"] > 1)

    def rounds(self, product: Rules) -> bool:
        return self.is_weighed and product.is_rounded

    @property
    def has_outside(self) -> bool:
        return self.is_weighed and self.joins_ends and self.has_map

    @property
    def audit_columns(self) -> dict[str, pa.DataType]:
        ends = ("from_cell", "to_cell") * self.is_weighed
        others = ["from_area", "to_area", "km"] * bool(self.tables)
        others += [name for table in self.tables for name in table.audit_columns]
        return dict.fromkeys((*_AUDIT_COLUMNS, *ends, *others), _TEXT)

    def private_columns(self, file: str) -> dict[str, pa.DataType]:
        own = {table.file: dict.fromkeys(table.own_columns, _TEXT) for table in self.tables}
        return own.get(file, self.audit_columns)

    @property
    def small_counts(self) -> bool:
        return bool(self.content["parameters"]["allow_small_counts"])

    def has_small_counts(self, product: Rules) -> bool:
        return self.small_counts and product is self.method

    @property
    def kind(self) -> str:
        return str(self.content["cells"]["kind"])

    @property
    def has_map(self) -> bool:
        return self.kind != "given"

    @property
    def cell_size(self) -> float | None:
        """The radius, or the side of a square. Zones have none."""
        size: float | None = self.content["parameters"].get(_SIZES.get(self.kind))
        return size


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(dict(pairs)) < len(pairs):
        raise ValueError("a repeated key would hide its first value from the checks")
    return dict(pairs)


def read_json(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(path.read_bytes(), object_pairs_hook=_without_repeats)
    except (OSError, ValueError, RecursionError):
        content = None
    if not isinstance(content, dict):
        raise DamagedError(f"{path.name} is missing or cannot be read.")
    return content


def read_manifest(path: Path) -> Manifest:
    content = read_json(path)
    version = content.get("format_version")
    if isinstance(version, int) and version > NEWEST_FORMAT:
        raise InputError(
            f"This release has format version {version}, and this trajanon knows versions up to "
            f"{NEWEST_FORMAT}. Upgrade trajanon."
        )
    try:
        is_sound = _is_sound(content)
    except (KeyError, TypeError, ValueError, AttributeError):
        is_sound = False
    if not is_sound:
        raise DamagedError("release.json lacks an entry, or has one that is no part of the format.")
    return Manifest(content)


def _is_sound(content: dict[str, Any]) -> bool:
    parameters, cells = content["parameters"], content["cells"]
    has_sound_map = (
        set(cells) == {"kind", "origin_lon", "origin_lat"}
        and cells["origin_lon"] in range(-180, 181)
        and cells["origin_lat"] in range(-89, 90)
        and (cells["kind"] == "zones" or 0 < parameters[_SIZES[cells["kind"]]] < 1e7)
    )
    numbers = dict(parameters)
    bounds, zone = numbers.pop("time_slots", ["00:00", "12:00"]), numbers.pop("timezone", "UTC")
    method, shares, keys = METHODS.get(content["method"]), {"moves_kept"}, _KEYS
    tables, facts = content.get("tables", [ROUTES]), dict(content.get("facts", {}))
    if content["format_version"] != 1:
        shares = {"trips_kept", *(() if method.joins_ends else shares)} if method else set()
        keys = {*keys, "tables", "facts", "repeats", "sha256", "words"}
    has_measures, measures = "measures" in facts, facts.pop("measures", [])
    months = facts.pop("months", [])
    return bool(
        set(content) == keys
        and content["format_version"] in (1, 2)
        and re.fullmatch(r"trajanon [\w.+]+", content["software"])
        and all(isinstance(content[key], str | None) for key in CITATION)
        and (content["method"] is None or method)
        and tables
        and tables == [ROUTES] * bool(method) + [name for name in RULES if name in tables]
        and (len(tables) == 1 or not (method and method.is_rounded))
        and (cells != {"kind": "given"} or {"od", "streets"}.isdisjoint(tables))
        and list(content.get("repeats", {})) == [name for name in tables if name != ROUTES]
        and all(isinstance(n, int) and n > 0 for n in content.get("repeats", {}).values())
        and set(facts) <= _FACTS
        and all(isinstance(value, int) and 0 < value <= 8 for value in facts.values())
        and months == sorted(set(months))
        and all(re.fullmatch(r"\d{4}-(0[1-9]|1[0-2])", month) for month in months)
        and all(isinstance(text, str) for text in content.get("words", {}).values())
        and has_measures == ("profiles" in tables)
        and measures == [name for name in MEASURES if name in measures]
        and isinstance(content.get("sha256", {}), dict)
        and content["unit"] in _UNITS
        and set(parameters) <= _PARAMETERS
        and all(isinstance(value, int | float) for value in numbers.values())
        and all(re.fullmatch(r"([01]\d|2[0-3]):[0-5]\d", bound) for bound in bounds)
        and bounds == sorted(set(bounds))
        and len(bounds) > 1
        and re.fullmatch(r"[\w/+-]{1,60}", zone)
        and (method is not Pieces or "min_cells" in parameters)
        and isinstance(parameters["k"], int)
        and parameters["k"] >= 2
        and isinstance(parameters["allow_small_counts"], bool)
        and (has_sound_map or cells == {"kind": "given"})
        and all(set(slot) == {"slot", "trips", *shares} for slot in content["coverage"])
        and all(isinstance(slot["slot"], str) for slot in content["coverage"])
        and all(slot[key] >= 0 for slot in content["coverage"] for key in ("trips", *shares))
    )


def read_table(path: Path, columns: dict[str, pa.DataType]) -> pa.Table:
    return pa.concat_tables(read_pieces(path, columns))


def read_pieces(path: Path, columns: dict[str, pa.DataType]) -> Iterator[pa.Table]:
    try:
        for text in _whole_rows(path):
            table = pyarrow.csv.read_csv(
                pa.BufferReader(text),
                pyarrow.csv.ReadOptions(block_size=len(text) + 1, use_threads=False),
                pyarrow.csv.ParseOptions(newlines_in_values=True),
                pyarrow.csv.ConvertOptions(column_types=columns, null_values=[]),
            )
            if table.column_names != list(columns):
                raise pa.ArrowInvalid
            yield table
    except (OSError, pa.ArrowInvalid, UnicodeDecodeError):
        # Arrow's message would quote the row.
        problem = f"{path.name} is missing, or is not a table of {','.join(columns)}."
        raise DamagedError(problem) from None


def _whole_rows(path: Path) -> Iterator[bytes]:
    """Each piece with the header. Arrow's own stream would read half a gigabyte ahead."""
    with path.open("rb") as file:
        header = file.readline()
        while True:
            lines = [header, file.read(PIECE_BYTES), file.readline()]
            quotes = sum(line.count(b'"') for line in lines if b'"' in line)
            while quotes % 2 and lines[-1]:
                lines.append(file.readline())
                quotes += lines[-1].count(b'"')
            yield b"".join(lines)
            if not file.peek(1):
                return


def read_product(public: Path, product: Rules) -> pa.Table:
    columns = {**dict.fromkeys(("slot", *product.columns), _TEXT), "count": pa.int64()}
    table = read_table(public / product.file, columns | dict.fromkeys(product.figures, _TEXT))
    for at, name in enumerate(product.figures, len(columns)):
        try:
            numbers = pc.if_else(pc.equal(table[name], ""), None, table[name]).cast(pa.float64())
        except pa.ArrowInvalid:
            raise DamagedError(f"{product.file} has text in {name}.") from None
        table = table.set_column(at, name, numbers)
    return table


def read_public(public: Path, manifest: Manifest) -> dict[str, pa.Table]:
    tables = {product.file: read_product(public, product) for product in manifest.products}
    if manifest.has_areas:
        tables["areas.csv"] = read_table(public / "areas.csv", AREA_COLUMNS)
    return tables
