"""The main job: from trips and a recipe to a result."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trajanon.areas.choosing import CellSettings, to_cells, to_cells_in_parts
from trajanon.areas.grid import GridMap
from trajanon.areas.sequences import CellSequences
from trajanon.areas.tree import tree_of
from trajanon.areas.zones.zone_map import ZoneMap
from trajanon.core.errors import InputError, warn
from trajanon.core.kernels import in_spare_time
from trajanon.core.progress import stage
from trajanon.ground import features
from trajanon.ground.gazetteer import all_towns
from trajanon.ground.own_tracks import require_public
from trajanon.ground.reading import Sources
from trajanon.io.fixes import TRIP
from trajanon.io.trip_rows import UNKNOWN_STATION
from trajanon.products.method import Method
from trajanon.products.population import Population, divided, on_workers
from trajanon.products.protection import protect
from trajanon.products.registry import ROUTES
from trajanon.products.streets import Streets
from trajanon.products.table import NO_PATHS, Table
from trajanon.products.tabulating import Tabulated, tabulate
from trajanon.publication import advice
from trajanon.publication.folder import manifest_of
from trajanon.publication.geopackage import load_writer
from trajanon.publication.overlap import require_new_trips
from trajanon.publication.recipe import Recipe
from trajanon.publication.rehearsal import wait_for_rehearsal
from trajanon.publication.result import Made, Result
from trajanon.publication.study import Study
from trajanon.publication.utility.measures import Original
from trajanon.reports.statements import Statements
from trajanon.streets.matching import Matching, match
from trajanon.streets.network import Network
from trajanon.trips.losses import require_little_erased
from trajanon.trips.slots import Slots, SlotSettings, find_slots, settle_slots, survey_slots
from trajanon.trips.table import Trips
from trajanon.trips.tracks import Tracks

_FEW_ROWS = 0.01


def build(data: Trips | CellSequences, recipe: Recipe) -> Result:
    if recipe.unit is not None and data.log.unit == TRIP:
        raise InputError('With `person_from="trip"`, the unit is the trip. Leave out `unit`.')
    method = recipe.method
    has_routes = method is not None and (data.has_paths or not method.needs_paths)
    stays = not has_routes and isinstance(data, Trips) and not data.partitions.are_here
    slots = slots_of(data, recipe.slots, recipe.k, stays)
    if method is not None and recipe.needs_routes:
        method.require_paths(data.has_paths)
    sources = _sources(data, recipe)
    matching = _matching(data, recipe)
    population = _population(data, recipe, slots, stays, matching)
    if recipe.cells_from:
        require_new_trips(population, Path(recipe.cells_from))
    sequences = population.outline
    if method is not None and method.allow_small_counts and not method.has_own_crowds:
        warn(f"`allow_small_counts` is not used, because {method.name} keeps no more with it.")
    not_made: dict[str, str] = {}

    def leave_out(name: str, why: str) -> None:
        if not recipe.is_flexible:
            raise InputError(f"The table {name} cannot be made, as {why}. Take it out of `tables`.")
        not_made[name] = why

    if method is not None and method.needs_paths and not sequences.has_paths:
        leave_out(ROUTES, NO_PATHS)
    for table in recipe.tables:
        if obstacle := table.obstacle(population):
            leave_out(table.name, obstacle)
    wanted = [table for table in recipe.tables if table.name not in not_made]
    population, study, made = _make(
        population, recipe, None if ROUTES in not_made else method, wanted
    )
    if method is not None and ROUTES not in not_made and study is None:
        not_made[ROUTES] = f"no {recipe.k} people {method.what_is_shared()}"
    routes = study and study.routes
    tables = {
        table: own for each in wanted for table, own in made.items() if table.name == each.name
    }
    for table in [table for table, own in tables.items() if not len(own.public)]:
        leave_out(table.name, f"no row of it has {recipe.k} people")
        del tables[table]
    if routes is None and not tables:
        raise InputError(
            f"Nothing could be published: no row of any table has {recipe.k} people. Use larger "
            "cells or fewer slots, or lower k, or add data."
        )
    if matching is not None:
        sources = _with_streets(sources, matching.network)
    result = Result(population, Made(study, tables, not_made, sources), recipe)
    for weakness in Statements(manifest_of(result._unchecked)).weaknesses:
        warn(weakness)
    if routes and (
        thin := advice.on_thin_slots(sequences, slots, recipe, routes.product, result._slot_figures)
    ):
        warn(thin)
    for name, why in not_made.items():
        # Streets that nobody asked for are not missed.
        if name != Streets.name or matching is not None:
            warn(f"There is no table of {name}, as {why}.")
    return result


def _make(
    population: Population, recipe: Recipe, method: Method | None, tables: list[Table]
) -> tuple[Population, Study | None, dict[Table, Tabulated]]:
    """A slow table takes one core. The other makes the rest, and then studies the routes."""
    with ThreadPoolExecutor(1) as pool:
        ahead = {}
        for table in [table for table in tables if table.is_slow]:
            wait_for_rehearsal(table.name)
            ahead[table] = pool.submit(table.prepared, population)
        study, made = None if method is None else _routes(population, recipe, method), {}
        for table in sorted(tables, key=lambda table: table.is_slow):
            with stage(f"Counting {table.name}"):
                fitted = table.fitted_to(population)
                if table in ahead:
                    spare = _before_writing(population.outline)
                    with in_spare_time(chain(spare, study.preparations() if study else ())):
                        population, own = ahead[table].result()
                else:
                    population, own = table.prepared(population)
                made[fitted] = tabulate(fitted, population, own)
    return population, study, made


def _routes(population: Population, recipe: Recipe, method: Method) -> Study | None:
    sequences, slots = population.outline, population.slots
    original = Original(method.counted_trips(sequences), slots.of_trip, method.joins_ends)
    wait_for_rehearsal(ROUTES)
    spare = [*original.preparations(), *_before_writing(sequences)]
    with stage("Anonymizing"), in_spare_time(spare):
        routes = protect(method, sequences, slots.of_trip, recipe.protection)
    if (routes.records.cells.lengths > 1).any():
        return Study(routes, population.keys(), original)
    if recipe.needs_routes:
        raise advice.nothing_to_publish(sequences, slots, recipe, method)
    return None


def _before_writing(sequences: CellSequences) -> list[Callable[[], object]]:
    fitted = [] if sequences.tessellation is None else sequences.tessellation.preparations()
    return [] if sequences.cell_map is None else [all_towns, load_writer, *fitted]


def _sources(data: Trips | CellSequences, recipe: Recipe) -> Sources:
    layers = recipe.ground.names, recipe.ground.backdrop
    has_map = isinstance(data, Trips) or data.cell_map is not None
    if not has_map and any(layer is not None for layer in layers):
        raise InputError(
            "Ready sequences have no map for `names` or a `backdrop`. Leave those out."
        )
    sources = recipe.ground.read(data.log.encoding)
    if isinstance(data, Trips):
        require_public(sources, data)
    return sources


def _with_streets(sources: Sources, network: Network) -> Sources:
    """The whole network, so that the map does not show which streets were used."""
    lines = network.lines(np.arange(len(network.ids)))
    streets = features.streets(network.highway, network.names.to_pylist(), lines)
    return Sources(
        features.joined(sources.features, streets), sources.words,
        sources.is_from_osm or network.is_from_osm,
    )  # fmt: skip


def _population(
    data: Trips | CellSequences,
    recipe: Recipe,
    slots: Slots,
    stays: bool,
    matching: Matching | None,
) -> Population:
    """Without routes, trips that are on workers can stay there."""
    if stays and isinstance(data, Trips):
        _warn_of_unused_zones(data, recipe.cells)
        outline, own = to_cells_in_parts(data, recipe.cells, recipe.k)
        parts = on_workers(own, data.before_each("ids"), slots, recipe.slots, matching)
    else:
        outline = on_cells(data, recipe.cells, recipe.k, bool(recipe.tables))
        parts = divided(outline, slots, matching)
    tree = None
    if outline.cell_map is not None and recipe.tables:
        tree = recipe.cells.earlier or tree_of(outline.cell_map)
    most = recipe.protection.max_repeats
    return Population(outline, slots, parts.lasting(), tree, recipe.k, most, matching)


def _matching(data: Trips | CellSequences, recipe: Recipe) -> Matching | None:
    if recipe.streets.streets is None:
        return None
    if not isinstance(data, Trips):
        raise InputError("`streets` need fixes, but the trips are cells already. Give the fixes.")
    wait_for_rehearsal(Streets.name)
    return match(data, recipe.streets)


def slots_of(
    data: Trips | CellSequences, settings: SlotSettings, k: int, stays: bool = False
) -> Slots:
    """First it refuses data of which no release can be made. Data that `stays` on its workers gets
    only the slots' names."""
    require_little_erased(data.log)
    if (unknown := data.log.dropped.get(UNKNOWN_STATION, 0)) > _FEW_ROWS * data.log.rows:
        warn(
            f"{unknown:,} trips were dropped, as the place of one of their stations or zones is "
            "unknown. Give `stations` that have them all."
        )
    if data.people < k:
        raise advice.too_few_people(data, k)
    if stays and isinstance(data, Trips):
        surveys = data.in_parts()[0].map(_survey_slots, settings).gather()
        return settle_slots(surveys, settings, data.log.timezone)
    return find_slots(data.index, settings, data.log.timezone)


def _survey_slots(trips: Tracks, settings: SlotSettings) -> Any:
    return survey_slots(trips.index, settings)


def _warn_of_unused_zones(data: Trips, settings: CellSettings) -> None:
    is_other = settings.earlier and not isinstance(settings.earlier.cell_map, ZoneMap)
    if is_other and settings.zones is not None and not data.log.is_trip_table:
        warn("`zones` are not used, as the cells are those of `cells_from`.")


def on_cells(
    data: Trips | CellSequences, settings: CellSettings, k: int, has_tables: bool = False
) -> CellSequences:
    if isinstance(data, Trips):
        _warn_of_unused_zones(data, settings)
        return to_cells(data, settings, k, has_tables, has_tables)
    if has_tables and isinstance(data.cell_map, GridMap):
        raise InputError("These squares may each be one person's. Give the trips, and `grid`.")
    _check_given_cells(data, k, settings)
    return data


def _check_given_cells(sequences: CellSequences, k: int, settings: CellSettings) -> None:
    fitted, radius = sequences.tessellation, settings.max_radius
    if (chosen := settings.chosen_by) and radius is None:
        raise InputError(f"{chosen} needs fixes, but the trips are cells already. Leave it out.")
    if radius is not None and (fitted is None or fitted.max_radius != radius):
        warn("`max_radius` is not used, because the trips are sequences of cells already.")
    if fitted is None:
        return
    if (weakest := fitted.people.min()) < k:
        raise InputError(
            f"k is {k}, but a cell was fitted to only {weakest} people, and its seed would be "
            f"published. Call tessellate with `min_people={k}`."
        )
    members = pa.concat_tables(fitted.seed_rows())["user_id"].unique()
    travellers = sequences.index.person.as_text()
    if not pc.all(pc.is_in(members, travellers)).as_py():
        raise InputError(
            "The cells were fitted to people who are not among these trips, so their seeds could "
            "not be verified. Call tessellate on the same trips."
        )
