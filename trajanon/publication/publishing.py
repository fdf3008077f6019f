"""The two ways to a release: with every table of an atlas, or with one."""

from collections.abc import Sequence
from typing import Any

from trajanon.areas.choosing import CellSettings
from trajanon.areas.points import PointRules
from trajanon.areas.tree import AreaTree
from trajanon.core import parameters as p
from trajanon.core.connection import cluster_for
from trajanon.core.errors import InputError
from trajanon.core.progress import Progress, reporting_to
from trajanon.ground.reading import GroundSettings
from trajanon.inputs.loading import as_loaded, only_trips
from trajanon.io.options import as_stored_path
from trajanon.products.protection import Protection
from trajanon.products.registry import METHODS, ROUTES, TABLES
from trajanon.products.routes import KamSplit
from trajanon.products.streets import Streets
from trajanon.publication.building import build
from trajanon.publication.earlier import PublicRelease
from trajanon.publication.recipe import Citation, Recipe
from trajanon.publication.recipe_file import replaying
from trajanon.publication.result import Result
from trajanon.streets.reading import StreetSettings
from trajanon.trips.cleaning import Cleaning
from trajanon.trips.slots import SlotSettings


@replaying
@p.checked(*p.PUBLISHING, p.BY, p.TIMEZONE, *p.POINTS, *p.CLEANING)
def publish(
    data: Any,
    *,
    k: int | None = None,
    tables: Sequence[str] | str | None = None,
    recipe: Any = None,
    cells_from: Any = None,
    method: str | None = None,
    max_radius: float | None = None,
    grid: float | None = None,
    zones: Any = None,
    zone_id: str | None = None,
    zone_name: str | None = None,
    zone_layer: str | None = None,
    zone_parent: str | None = None,
    grid_origin: str | None = None,
    streets: Any = None,
    street_id: str | None = None,
    street_name: str | None = None,
    street_layer: str | None = None,
    street_mode: str | None = None,
    time_slots: Sequence[float] | str | None = None,
    split_weekend: bool = p.SPLIT_WEEKEND.default,
    by: str | None = None,
    timezone: str | None = None,
    max_repeats: int | None = None,
    min_trip_share: float = p.MIN_TRIP_SHARE.default,
    min_cells: int = p.MIN_CELLS.default,
    allow_small_counts: bool = p.ALLOW_SMALL_COUNTS.default,
    interpolate: bool = p.INTERPOLATE.default,
    title: str | None = None,
    source: str | None = None,
    licence: str | None = None,
    period: str | None = None,
    unit: str | None = None,
    names: Any = None,
    name_column: str | None = None,
    name_layer: str | None = None,
    backdrop: Any = None,
    backdrop_layer: str | None = None,
    words: Any = None,
    min_angle: float = p.MIN_ANGLE.default,
    min_stop_duration: float = p.MIN_STOP_DURATION.default,
    min_distance: float = p.MIN_DISTANCE.default,
    max_distance: float = p.MAX_DISTANCE.default,
    max_speed: float | None = None,
    max_gap: float | None = None,
    min_stay: float = p.MIN_STAY.default,
    stay_radius: float = p.STAY_RADIUS.default,
    progress: Progress | None = None,
) -> Result:
    """Make the tables of an atlas as one release: routes, links, places, od, profiles, streets.

    Every row stands for `k` different people in its slot, and none of them dominates it. All counts
    but those of the routes are rounded at random. A warning names each table that the input does
    not allow. `k` must be given, or be in the `recipe`.

    Parameters
    ----------
    data : Trips, CellSequences, Input or source
        Data that was read already, or anything that `read_trips` or `read_sequences` takes.

    Returns
    -------
    Result
        Its `release` may be handed out, and all the rest is personal data.

    Examples
    --------
    >>> city = ta.synthetic_city(people=60)
    >>> result = ta.publish(city, k=3, max_radius=1000, tables="links,places")
    >>> list(result.release.links.columns)
    ['slot', 'from_cell', 'to_cell', 'count', 'speed_kmh', 'name', 'geometry']
    """
    if k is None:
        raise InputError("`k` has no default. Give it, or a `recipe` that has it.")
    wanted = (ROUTES, *TABLES) if tables is None else tables
    kind = METHODS[method or KamSplit.name]
    if ROUTES not in wanted and (method or allow_small_counts):
        raise InputError("`method` and `allow_small_counts` are for routes, which `tables` lacks.")
    if kind.is_rounded and len(wanted) > 1:
        raise InputError(
            f"`method` chooses how the routes are made, and {method} makes none. Leave it out: the "
            "tables links, places and od hold what it would count."
        )
    if streets is not None and Streets.name not in wanted:
        raise InputError("`streets` are for the table of that name, which `tables` lacks.")
    release = None if cells_from is None else PublicRelease(cells_from)
    earlier = None if release is None else _earlier_cells(release, max_radius, grid)
    rules = PointRules(min_angle, min_stop_duration, min_distance, max_distance)
    cells = CellSettings(
        max_radius, grid, zones, zone_id, zone_layer, interpolate, zone_name, rules, zone_parent,
        grid_origin, earlier,
    )  # fmt: skip
    settings = Recipe(
        Protection(k, max_repeats),
        kind(min_trip_share, min_cells, allow_small_counts) if ROUTES in wanted else None,
        tuple(table() for name, table in TABLES.items() if name in wanted),
        cells,
        SlotSettings(p.TIME_SLOTS.check(time_slots), split_weekend),
        Citation(title, source, licence, period),
        unit,
        is_flexible=tables is None,
        needs_routes=tables is not None or method is not None,
        cells_from=as_stored_path(cells_from),
        streets=StreetSettings(streets, street_id, street_name, street_layer, street_mode),
        ground=GroundSettings(names, name_column, name_layer, backdrop, backdrop_layer, words),
        earlier_ground=None if release is None else release.stored_ground(),
    )
    cleaning = Cleaning(max_speed, max_gap, min_stay, stay_radius)
    with reporting_to(progress), cluster_for(data):
        return build(only_trips(as_loaded(data, cells, by, timezone, cleaning)), settings)


def _earlier_cells(
    release: PublicRelease, max_radius: float | None, grid: float | None
) -> AreaTree:
    tree = release.tree()
    for name, size in ((p.MAX_RADIUS, max_radius), (p.GRID, grid)):
        if size not in (None, tree.cell_map.settings().get(name.name)):
            raise InputError(f"`cells_from` and {name} give different cells. Give one.")
    return tree


@p.checked(*p.ANONYMIZING, p.BY, p.TIMEZONE, *p.POINTS, *p.CLEANING)
def anonymize(
    data: Any,
    *,
    k: int,
    method: str = p.METHOD.default,
    max_radius: float | None = None,
    grid: float | None = None,
    zones: Any = None,
    zone_id: str | None = None,
    zone_name: str | None = None,
    zone_layer: str | None = None,
    time_slots: Sequence[float] | str | None = None,
    split_weekend: bool = p.SPLIT_WEEKEND.default,
    by: str | None = None,
    timezone: str | None = None,
    max_repeats: int | None = None,
    min_trip_share: float = p.MIN_TRIP_SHARE.default,
    min_cells: int = p.MIN_CELLS.default,
    allow_small_counts: bool = p.ALLOW_SMALL_COUNTS.default,
    interpolate: bool = p.INTERPOLATE.default,
    title: str | None = None,
    source: str | None = None,
    licence: str | None = None,
    period: str | None = None,
    unit: str | None = None,
    names: Any = None,
    name_column: str | None = None,
    name_layer: str | None = None,
    backdrop: Any = None,
    backdrop_layer: str | None = None,
    words: Any = None,
    min_angle: float = p.MIN_ANGLE.default,
    min_stop_duration: float = p.MIN_STOP_DURATION.default,
    min_distance: float = p.MIN_DISTANCE.default,
    max_distance: float = p.MAX_DISTANCE.default,
    max_speed: float | None = None,
    max_gap: float | None = None,
    min_stay: float = p.MIN_STAY.default,
    stay_radius: float = p.STAY_RADIUS.default,
    progress: Progress | None = None,
) -> Result:
    """Turn trips into records that are each published for `k` different people in their slot.

    Fixes are first generalized to cells: fitted ones, the squares of a `grid`, or `zones`. If
    you read the data yourself, give `by`, `timezone` and the limits of cleaning to the function
    that reads it.

    The verifier checks the records before `Result.release` gives them out, and the whole folder
    in `Result.write`.

    Parameters
    ----------
    data : Trips, CellSequences, Input or source
        Data that was read already, or anything that `read_trips` or `read_sequences` takes.

    Returns
    -------
    Result
        Its `release` may be handed out, and all the rest is personal data.

    Examples
    --------
    >>> rides = pd.DataFrame({"user_id": list("abcd"), "cells": ["A B C"] * 3 + ["A D"]})
    >>> ta.anonymize(rides, k=3).release.trajectories
      slot  cells  count
    0  all  A B C      3
    """
    rules = PointRules(min_angle, min_stop_duration, min_distance, max_distance)
    recipe = Recipe(
        Protection(k, max_repeats),
        METHODS[method](min_trip_share, min_cells, allow_small_counts),
        (),
        CellSettings(max_radius, grid, zones, zone_id, zone_layer, interpolate, zone_name, rules),
        SlotSettings(p.TIME_SLOTS.check(time_slots), split_weekend),
        Citation(title, source, licence, period),
        unit,
        ground=GroundSettings(names, name_column, name_layer, backdrop, backdrop_layer, words),
    )
    cleaning = Cleaning(max_speed, max_gap, min_stay, stay_radius)
    with reporting_to(progress), cluster_for(data):
        return build(only_trips(as_loaded(data, recipe.cells, by, timezone, cleaning)), recipe)
