"""Refusing an option that no file of the input has a use for. It was meant to change something."""

from collections.abc import Sequence

from trajanon.core import parameters as p
from trajanon.core.errors import InputError
from trajanon.io.detection import names
from trajanon.io.options import Reading
from trajanon.io.plan import LISTS, MEASURES, Plan
from trajanon.io.sheet import Sheet

_Needs = dict[tuple[str, ...], tuple[bool, str]]
"""For some options: whether they are used, and what they are for."""


def _refuse_unused(reading: Reading, needs: _Needs) -> None:
    for options, (is_used, what) in needs.items():
        for option in () if is_used else set(options).intersection(reading.stated()):
            raise InputError(f"`{option}` is for {what}, which the input lacks. Leave it out.")


def check_file_options(reading: Reading, sheets: Sequence[Sheet]) -> None:
    told = {key for sheet in sheets for key in sheet.dialect}
    columns = [name for sheet in sheets for name in sheet.sample.column_names]
    has_layers = "layer" in told or reading.layer in ("points", "lines")
    needs: _Needs = {
        ("separator",): ("separator" in told, "a text table"),
        ("header_row",): (any(sheet.is_typed for sheet in sheets), "a text table or a spreadsheet"),
        ("layer",): (has_layers, "a file with layers or sheets"),
    }
    _refuse_unused(reading, needs)
    for name in reading.ignore_columns or ():
        names.find_named(list(dict.fromkeys(columns)), name, "`ignore_columns`", "the input")


def check_options(reading: Reading, plans: Sequence[Plan]) -> None:
    roles = [plan.roles for plan in plans]
    sizes = {len(axes) for each in roles for axes in each.all_axes()}
    own_sizes = {len(each.axes) for each in roles}
    are_untimed_lines = any(
        plan.are_lines and not {LISTS, MEASURES} & set(plan.times) for plan in plans
    )
    is_table = any(each.ends for each in roles)
    needs = {
        ("x_column", "y_column"): (2 in own_sizes, "fixes in two columns without a geometry"),
        ("geometry_column",): (1 in own_sizes, "a column of fixes or lines"),
        ("crs",): (bool(sizes), "coordinates"),
        ("axis_order",): (1 in sizes or reading.axis_order == "lon-lat", "both axes in one column"),
        ("time_format", "timezone"): (any(plan.times for plan in plans), "a column of times"),
        ("fix_interval",): (are_untimed_lines, "lines without a time for each point"),
        ("stations", "origin_columns"): (is_table, "trips with an origin and a destination"),
        ("end_time_column",): (is_table or any(plan.are_lines for plan in plans), "a trip a row"),
        ("duration_column", "duration_unit"): (
            any(each.duration for each in roles)
            or (is_table and reading.duration_column == "none")
            or (is_table and reading.independent),
            "trips with a duration in place of an end time",
        ),
        ("distance_column", "distance_unit"): (
            any(each.distance for each in roles)
            or (is_table and (reading.distance_unit is None or reading.independent)),
            "a trip table with a column of distances",
        ),
        tuple(each.name for each in p.CLEANING): (own_sizes != {0}, "fixes to clean"),
    }
    _refuse_unused(reading, needs)
