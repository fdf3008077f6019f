"""Which column holds what: as the user says, as the format has it, or else by name and content."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import pyarrow as pa
import pyarrow.compute as pc
import pyproj

from trajanon.core.errors import InputError
from trajanon.io.detection import headerless, names, person_columns, time_columns
from trajanon.io.fixes import TRIP
from trajanon.io.options import Reading
from trajanon.io.sheet import Sheet
from trajanon.io.values.geometry import LOOKS_LIKE_GEOMETRY, parse_geometry
from trajanon.io.values.text import is_text, mostly, to_text

_NONE = "none"


@dataclass(frozen=True)
class Roles:
    people: tuple[str, ...]
    """The columns that may name the person. Their values decide."""
    trip: str | None
    axes: tuple[str, ...]
    """x and y; or one column of geometry; or none, for ready sequences and visits."""
    time: tuple[str, ...] = ()
    end: tuple[str, ...] = ()
    vertex_times: str | None = None
    cells: str | None = None
    hemispheres: tuple[str, ...] = ()
    """The columns that say east or west, and north or south, as GPS loggers write them."""
    place: str | None = None
    group: str | None = None
    rivals: tuple[str, ...] = ()
    """Unused columns that may name the person, and so may show that the person column does not."""
    guessed: tuple[str, ...] = ()
    """The roles that were told from the columns' values, and not from their names."""

    def id_columns(self) -> list[str]:
        return list(filter(None, (*self.people, self.trip)))

    def columns(self) -> list[str]:
        single = (self.trip, self.vertex_times, self.cells, self.place, self.group)
        used = (*self.people, *self.axes, *self.time, *self.end, *self.hemispheres, *single)
        return list(dict.fromkeys(filter(None, (*used, *self.rivals))))


def find_roles(sheet: Sheet, sample: pa.Table, crs: pyproj.CRS | None, reading: Reading) -> Roles:
    finder = _Finder(sheet, sample, reading)
    group = finder.given(reading.by, "`by`")
    if group:
        _check_group(group[0], sample[group[0]], reading)
    roles = finder.find(crs)
    rivals = person_columns.rivals_of(finder.free) if reading.person_from != TRIP else []
    return replace(
        roles, group=group[0] if group else None, rivals=tuple(rivals), guessed=finder.guessed
    )


def find_axes(
    sheet: Sheet, sample: pa.Table, crs: pyproj.CRS | None, reading: Reading
) -> tuple[str, ...]:
    return _Finder(sheet, sample, reading).axes(crs)


def _check_group(column: str, values: pa.ChunkedArray, reading: Reading) -> None:
    """Its values are published, so it must not be one that names people, trips or times."""
    for parameter, chosen, known in (
        ("`user_column`", reading.user_column, (*names.PERSON, names.BARE_ID)),
        ("`trip_column`", reading.trip_column, names.TRIP),
    ):
        if names.matching([column], known if chosen is None else [names.plain(chosen)]):
            raise InputError(
                f'`by` publishes the values of "{column}", which seem to be ids. Name a column of '
                f"kinds, such as the mode. If it is one, give another column as {parameter}."
            )
    if time_columns.kind_of(values) == time_columns.MOMENT:
        raise InputError(f'`by` would publish the times in "{column}". Use `time_slots` for that.')


def _is_always(sample: pa.ChunkedArray, pattern: str) -> bool:
    return is_text(sample) and bool(
        pc.all(pc.match_substring_regex(to_text(sample), pattern)).as_py()
    )


class _Finder:
    def __init__(self, sheet: Sheet, sample: pa.Table, reading: Reading) -> None:
        self.sheet, self.sample, self.reading = sheet, sample, reading
        self.free: list[str] = sample.column_names
        self.guessed: tuple[str, ...] = ()

    def find(self, crs: pyproj.CRS | None) -> Roles:
        reading, known = self.reading, self.sheet.known
        people = self.given(reading.user_column, "`user_column`")
        trip = self.given(reading.trip_column, "`trip_column`")
        time = self.given(reading.time_column, "`time_column`", "time" in known)
        place = self.given(reading.place_column, "`place_column`")
        has_places = place or (reading.wants_visits and names.matching(self.free, names.PLACE))
        axes = () if has_places else self.axes(crs)
        hemispheres = self._take(self._hemispheres() if len(axes) == 2 else [])
        if people is None and "person" in known:
            people = self._take([known["person"]])
        if trip is None:
            named = [known["trip"]] if "trip" in known else names.matching(self.free, names.TRIP)
            # Asked for the person, MovingPandas' id of the trajectory is no longer the trip's.
            trip = self._take([column for column in named[:1] if column in self.free])
        if people is None and self.sheet.has_header:
            people = self._take(self._people())
        if not axes:
            roles = Roles(people or (), trip[0] if trip else None, axes)
            if not place and (cells := names.matching(self.free, [names.CELLS])):
                return replace(roles, cells=cells[0], time=time or ())
            (column,) = place or self._take([self._place()])
            time = self._take(self._time(False)) if time is None else time
            return replace(roles, place=column, time=time)

        are_lines = len(axes) == 1 and self._holds_lines(axes[0])
        lists = self._take(self._vertex_times() if are_lines else [])
        end = self._take(names.matching(self.free, names.END)[:1] if are_lines else [])
        if time is None:
            time = self._take(self._time(are_lines)) if not lists else ()
        if people is None:
            people = self._take(headerless.find_person(self.sample, self.free))
        vertex_times = lists[0] if lists else None
        return Roles(
            people, trip[0] if trip else None, axes, time, end, vertex_times, None, hemispheres
        )

    def _take(self, columns: Sequence[str]) -> tuple[str, ...]:
        self.free = [column for column in self.free if column not in columns]
        return tuple(columns)

    def given(
        self, wanted: str | None, parameter: str, is_fixed: bool = False
    ) -> tuple[str, ...] | None:
        """The columns that a parameter names; () if it says "none", and None if it is not given."""
        columns = self.sample.column_names
        if wanted is None:
            return None
        if (
            wanted == _NONE
            and wanted not in columns
            and parameter in ("`trip_column`", "`time_column`")
        ):
            return ()
        if is_fixed:
            return None
        if not self.sheet.has_header and wanted.replace(",", "").isalpha():
            raise InputError(
                f"No header was found in {self.sheet.name}, so give {parameter} a column's number, "
                "counted from 1, or say where the header is with `header_row`."
            )
        is_pair = parameter == "`time_column`" and wanted not in columns
        parts = wanted.split(",", 5) if is_pair else [wanted]
        return self._take(
            [names.find_named(columns, p.strip(), parameter, self.sheet.name) for p in parts]
        )

    def axes(self, crs: pyproj.CRS | None) -> tuple[str, ...]:
        reading, known, where = self.reading, self.sheet.known, self.sheet.name
        if "x" in known:
            return self._take([known["x"], known["y"]])
        if geometry := self.given(reading.geometry_column, "`geometry_column`"):
            return geometry
        x = self.given(reading.x_column, "`x_column`")
        y = self.given(reading.y_column, "`y_column`")
        if x and x == y:
            raise InputError("`x_column` and `y_column` name the same column. Name one for each.")
        if x and y:
            return (*x, *y)
        if "geometry" in known and not (x or y):
            return self._take([known["geometry"]])
        xs, ys = x or self._axis(names.X, "lon"), y or self._axis(names.Y, "lat")
        if not (x or y) and names.matching(xs, ["x"]) and self._like("lon") and self._like("lat"):
            # Beside a longitude, a bare x may be an acceleration.
            xs, ys = [*self._like("lon"), *xs], [*self._like("lat"), *ys]
        if len(xs) == len(ys) == 1:
            return self._take([*xs, *ys])
        if xs and ys:
            choices = " or ".join(
                f'`x_column="{x}"` `y_column="{y}"`' for x, y in zip(xs, ys, strict=False)
            )
            raise InputError(f"{where} has more than one pair of coordinates. Give {choices}.")
        if names.matching(self.free, [names.CELLS]):
            return ()
        shapes = [c for c in self.free if self._holds_geometry(c)]
        shapes = names.matching(shapes, names.GEOMETRY)[:1] or shapes
        if len(shapes) > 1:
            choices = " or ".join(f'`geometry_column="{column}"`' for column in shapes[:10])
            raise InputError(f"{where} has more than one column of geometry. Give {choices}.")
        if shapes:
            return self._take(shapes)
        if not self.sheet.has_header:
            self.guessed += ("coordinates",)
            return self._take(headerless.find_axes(self.sample, crs, where))
        if not (xs or ys) and names.matching(self.free, names.PLACE):
            return ()
        missing = "latitudes" if xs else "longitudes" if ys else "coordinates"
        raise InputError(
            f"No column of {missing} was found in {where}. Name the coordinates with `x_column` "
            f"and `y_column`, from {names.quoted(self.sample.column_names)}."
        )

    def _axis(self, known: Sequence[str], stem: str) -> list[str]:
        """The columns with the most trusted name, or else such as gps_lon or PickupLatitude."""
        if named := names.matching(self.free, known):
            return [column for column in self.free if names.plain(column) == names.plain(named[0])]
        return self._like(stem)

    def _like(self, stem: str) -> list[str]:
        endings = ("lon", "lng", "longitude") if stem == "lon" else ("lat", "latitude")
        plain = {column: names.plain(column) for column in self.free}
        return [c for c in plain if plain[c].endswith(endings) or plain[c].startswith(endings[-1])]

    def _place(self) -> str:
        found = names.matching(self.free, names.PLACE[:2]) or names.matching(self.free, names.PLACE)
        if len(found) != 1:
            choices = " or ".join(f'`place_column="{column}"`' for column in found[:10])
            raise InputError(
                f"No single column of {self.sheet.name} names the place. Give "
                f"{choices or '`place_column`'}."
            )
        return found[0]

    def _hemispheres(self) -> list[str]:
        named = [names.matching(self.free, [name]) for name in names.HEMISPHERES]
        if all(named):
            return [columns[0] for columns in named]
        found = [
            [c for c in self.free if _is_always(self.sample[c], pattern)]
            for pattern in ("^[EW]$", "^[NS]$")
        ]
        if not all(found):
            return []
        self.guessed += ("hemispheres",)
        # A column of yes and no may hold nothing but N, so the one nearest the other is taken.
        columns, east_west = self.sample.column_names, found[0][0]
        nearest = min(found[1], key=lambda c: abs(columns.index(c) - columns.index(east_west)))
        return [east_west, nearest]

    def _holds_geometry(self, column: str) -> bool:
        values = self.sample[column]
        if names.plain(column) in names.GEOMETRY and (
            not len(values)
            or pa.types.is_binary(values.type)
            or pa.types.is_large_binary(values.type)
        ):
            return True
        return mostly(to_text(values), LOOKS_LIKE_GEOMETRY)

    def _holds_lines(self, column: str) -> bool:
        shapes = parse_geometry(self.sample[column])
        is_mixed = shapes.must_not_mix and shapes.rows_of_kind(lines=False).any()
        return shapes.lengths is not None and (not is_mixed or self.reading.layer == "lines")

    def _vertex_times(self) -> list[str]:
        named = names.matching(self.free, names.VERTEX_TIMES)
        return [column for column in named if mostly(to_text(self.sample[column]), r"^\[")][:1]

    def _time(self, are_lines: bool) -> Sequence[str]:
        if "time" in self.sheet.known:
            return self.sheet.known["time"].split(",")
        starts = names.matching(self.free, names.START)[:1] if are_lines else []
        if starts and time_columns.kind_of(self.sample[starts[0]]) in (
            time_columns.MOMENT,
            time_columns.EPOCH,
        ):
            return starts
        finder = time_columns if self.sheet.has_header else headerless
        found: Sequence[str] = finder.find_time_columns(self.sample, self.free, self.sheet.name)
        is_count = len(found) == 1 and time_columns.holds_small_numbers(self.sample[found[0]])
        if is_count and not self.sheet.has_header and self.reading.time_format is None:
            # It rises with the rows, so their order says all that it is known to say.
            found = ()
        by_name = [
            c for known in (names.DATE, names.TIME) for c in names.matching(self.free, known)
        ]
        self.guessed += ("time",) * (list(found) != starts + by_name)
        return found

    def _people(self) -> list[str]:
        # Movebank's rule: a tag may pass from one animal to the next.
        animal = names.matching(self.free, [names.MOVEBANK_ANIMAL])
        return animal or names.matching(self.free, (*names.PERSON, names.BARE_ID))
