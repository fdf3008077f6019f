"""Which column holds what: as the user says, as the format has it, or else by name and content."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import pyarrow as pa
import pyproj

from trajanon.core.errors import InputError
from trajanon.io.detection import headerless, leftovers, names, person_columns, time_columns
from trajanon.io.detection.axes import find_axes
from trajanon.io.detection.chooser import Chooser
from trajanon.io.detection.trip_tables import End, find_distance, find_ends, find_timing
from trajanon.io.fixes import TRIP
from trajanon.io.options import Reading
from trajanon.io.sheet import Sheet
from trajanon.io.values.geometry import parse_geometry
from trajanon.io.values.text import mostly, to_text


@dataclass(frozen=True)
class Roles:
    people: tuple[str, ...]
    """The columns that may name the person. Their values decide."""
    trip: str | None
    axes: tuple[str, ...]
    """x and y; or one column of geometry; or none, for trip tables, sequences and visits."""
    time: tuple[str, ...] = ()
    end: tuple[str, ...] = ()
    vertex_times: str | None = None
    cells: str | None = None
    hemispheres: leftovers.Hemispheres = leftovers.Hemispheres()  # noqa: RUF009, as it is immutable
    place: str | None = None
    group: str | None = None
    rivals: tuple[str, ...] = ()
    """Unused columns that may name the person, and so may show that the person column does not."""
    guessed: tuple[str, ...] = ()
    """The roles that were told from the columns' values, and not from their names."""
    ends: tuple[End, ...] = ()
    """The origin and the destination, in a trip table."""
    duration: tuple[str, str] | None = None
    distance: tuple[str, str] | None = None
    halves: Mapping[str, str] = field(default_factory=dict)
    zone: str | None = None
    notes: tuple[str, ...] = ()

    @property
    def has_positions(self) -> bool:
        return bool(self.axes or self.ends)

    def all_axes(self) -> list[tuple[str, ...]]:
        return [axes for axes in (self.axes, *(end.axes for end in self.ends)) if axes]

    def id_columns(self) -> list[str]:
        return list(filter(None, (*self.people, self.trip)))

    def value_columns(self) -> list[str]:
        """Those that positions and times are parsed from."""
        times = (*self.time, *self.end, *self.halves.values(), *(self.duration or ())[:1])
        ends = (column for end in self.ends for column in end.columns())
        places = (*self.axes, *self.hemispheres[:2], *ends, self.cells, self.place)
        return list(
            filter(
                None, (*places, *times, *(self.distance or ())[:1], self.vertex_times, self.zone)
            )
        )

    def columns(self) -> list[str]:
        used = (*self.id_columns(), *self.value_columns(), self.group, *self.rivals)
        return list(dict.fromkeys(filter(None, used)))


def find_roles(sheet: Sheet, sample: pa.Table, crs: pyproj.CRS | None, reading: Reading) -> Roles:
    choose = Chooser(sheet, sample, reading)
    group = choose.given(reading.by, "`by`")
    if group:
        _check_group(group[0], sample[group[0]], reading)
    roles = _find(choose, crs)
    if roles.time and "time" not in sheet.known:
        halves = leftovers.find_halves(choose, (roles.time, roles.end))
        roles = replace(roles, halves=halves, zone=leftovers.find_zone_column(choose))
    # An ignored column may still show that the person column is wrong.
    others = [*choose.free, *choose.ignored] if reading.person_from != TRIP else []
    return replace(
        roles, group=group[0] if group else None, rivals=tuple(person_columns.rivals_of(others)),
        guessed=choose.guessed, notes=tuple(choose.notes),
    )  # fmt: skip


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


def _find(choose: Chooser, crs: pyproj.CRS | None) -> Roles:
    reading, sheet = choose.reading, choose.sheet
    people = choose.given(reading.user_column, "`user_column`")
    trips = choose.given(reading.trip_column, "`trip_column`")
    time = choose.given(reading.time_column, "`time_column`")
    place = choose.given(reading.place_column, "`place_column`")
    has_places = place or (reading.wants_visits and names.matching(choose.free, names.PLACE))
    ends = None if has_places else find_ends(choose)
    axes = () if has_places or ends else find_axes(choose, crs)
    if people is None and "person" in sheet.known:
        people = choose.take([sheet.known["person"]])
    if trips is None:
        named = [sheet.known["trip"]] if "trip" in sheet.known else _trips(choose.free, bool(ends))
        # Asked for the person, MovingPandas' id of the trajectory is no longer the trip's.
        trips = choose.take([column for column in named[:1] if column in choose.free])
    if people is None and sheet.has_header:
        people = choose.take(_people(choose.free))
    roles = Roles(people or (), trips[0] if trips else None, axes)
    if ends:
        start, end, duration = find_timing(choose, time)
        roles = replace(roles, ends=ends, time=start, end=end, duration=duration)
        return replace(roles, distance=find_distance(choose))
    if axes:
        roles = _with_times_of_positions(choose, roles, time)
        if people is None:
            return replace(
                roles, people=choose.take(headerless.find_person(choose.sample, choose.free))
            )
        return roles
    if not place and (cells := names.matching(choose.free, [names.CELLS])):
        return replace(roles, cells=cells[0], time=time or ())
    (column,) = place or choose.take([_place(choose)])
    return replace(roles, place=column, time=_time(choose, False) if time is None else time)


def _with_times_of_positions(choose: Chooser, roles: Roles, time: tuple[str, ...] | None) -> Roles:
    axes, reading = roles.axes, choose.reading
    if len(axes) == 2:
        roles = replace(roles, hemispheres=leftovers.find_hemispheres(choose, axes))
        leftovers.check_other_positions(choose, axes)
    if len(axes) == 2 or not _holds_lines(choose, axes[0]):
        if time is None:
            time = _time(choose, False)
            if time and "time" not in choose.sheet.known:
                leftovers.check_other_times(choose, time)
        return replace(roles, time=time)
    named = names.matching(choose.free, names.VERTEX_TIMES)
    lists = choose.take([c for c in named if mostly(to_text(choose.sample[c]), r"^\[")][:1])
    end = choose.given(reading.end_time_column, "`end_time_column`")
    end = choose.take(names.matching(choose.free, names.END)[:1]) if end is None else end
    if time is None:
        time = () if lists else _time(choose, True)
    return replace(roles, time=time, end=end, vertex_times=lists[0] if lists else None)


def _place(choose: Chooser) -> str:
    found = names.matching(choose.free, names.PLACE[:2]) or names.matching(choose.free, names.PLACE)
    if len(found) != 1:
        choices = " or ".join(f'`place_column="{column}"`' for column in found[:10])
        raise InputError(
            f"No single column of {choose.sheet.name} names the place. Give "
            f"{choices or '`place_column`'}."
        )
    return found[0]


def _holds_lines(choose: Chooser, column: str) -> bool:
    shapes = parse_geometry(choose.sample[column])
    is_mixed = shapes.must_not_mix and shapes.rows_of_kind(lines=False).any()
    return shapes.lengths is not None and (not is_mixed or choose.reading.layer == "lines")


def _time(choose: Chooser, are_lines: bool) -> tuple[str, ...]:
    sheet, sample, free = choose.sheet, choose.sample, choose.free
    if "time" in sheet.known:
        return choose.take(sheet.known["time"].split(","))
    starts = names.matching(free, names.START)[:1] if are_lines else []
    moments = (time_columns.MOMENT, time_columns.EPOCH)
    if starts and time_columns.kind_of(sample[starts[0]]) in moments:
        return choose.take(starts)
    finder = time_columns if sheet.has_header else headerless
    found: Sequence[str] = finder.find_time_columns(sample, free, sheet.name)
    is_count = len(found) == 1 and time_columns.holds_small_numbers(sample[found[0]])
    if is_count and not sheet.has_header and choose.reading.time_format is None:
        # It rises with the rows, so their order says all that it is known to say.
        found = ()
    by_name = [c for known in (names.DATE, names.TIME) for c in names.matching(free, known)]
    choose.guessed += ("time",) * (list(found) != starts + by_name)
    return choose.take(found)


def _trips(columns: Sequence[str], is_trip_table: bool) -> list[str]:
    return names.matching(columns, (*names.TRIP, *names.RENTAL * is_trip_table))


def _people(columns: Sequence[str]) -> list[str]:
    # Movebank's rule: a tag may pass from one animal to the next.
    animal = names.matching(columns, [names.MOVEBANK_ANIMAL])
    cards = [] if names.matching(columns, names.PERSON) else names.CARD
    return animal or names.matching(columns, (*names.PERSON, *cards, names.BARE_ID))
