"""private/recipe.toml: every setting of a run, under its keyword, and how it is replayed."""

import functools
import inspect
import os
import tomllib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar, cast

import tomli_w

from trajanon.areas.grid import GridMap
from trajanon.areas.sequences import CellSequences
from trajanon.core import parameters as p
from trajanon.core.errors import InputError
from trajanon.inputs.loading import Loaded
from trajanon.io.fixes import InputLog
from trajanon.io.options import Input, as_stored_path
from trajanon.products.registry import ROUTES
from trajanon.products.streets import Streets
from trajanon.publication.recipe import Recipe

_Public = TypeVar("_Public", bound=Callable[..., Any])

_HEADING = """\
# The settings of a run of trajanon. Give this file as the recipe of the next one.
# A key is a keyword of trajanon.publish or Input. It names columns and files, so keep it private.
"""
_OF_READING = {each.name: each for each in (*p.READING, p.BY, *p.SELECTING, *p.CLEANING)}
_KEYS = _OF_READING | {
    each.name: each for each in (*p.PUBLISHING, *p.POINTS) if each is not p.RECIPE
}
_FILES = ("zones", "stations", "cells_from", "streets", "names", "backdrop", "words")
_DATES = ("from_date", "to_date")
_FIRST_DAY = "period_starts"
"""Beside `period`, so that next month's data does not go out under this month's name."""
_OF_ZONES = ("zones", "zone_id", "zone_name", "zone_layer", "zone_parent")
_REPLACES = {
    "user_column": ("person_from",),
    "person_from": ("user_column", "unit"),
    "max_radius": ("grid", "grid_origin", "cells_from", *_OF_ZONES),
    "grid": ("max_radius", "cells_from", *_OF_ZONES),
    "zones": ("max_radius", "grid", "grid_origin", "cells_from"),
    "cells_from": ("max_radius", "grid", "grid_origin"),
    "names": ("name_column", "name_layer"),
    "backdrop": ("backdrop_layer",),
    "period": (_FIRST_DAY,),
    **dict.fromkeys(_DATES, _DATES),
}
"""Giving one of these also sets aside those of the recipe that would contradict it."""


def recipe_text(recipe: Recipe, sequences: CellSequences, first_day: str, folder: Path) -> str:
    """What was chosen from the data is pinned too: the radius, and the corner of the grid."""
    cells, method, cell_map = recipe.cells, recipe.method, sequences.cell_map
    values: dict[str, Any] = {**vars(recipe.protection)}
    if not recipe.is_flexible:
        values["tables"] = [ROUTES] * (method is not None) + [each.name for each in recipe.tables]
    if method is not None:
        values |= {"method": method.name if recipe.needs_routes else None, **vars(method)}
    values |= {name: getattr(cells, name) for name in (*_OF_ZONES, "interpolate")}
    values |= {"zones": as_stored_path(cells.zones), "cells_from": recipe.cells_from}
    if cells.earlier is None:
        values |= {name: sequences.log.settings.get(name) for name in ("max_radius", "grid")}
        if isinstance(cell_map, GridMap):
            values["grid_origin"] = f"{cell_map.projection.lon},{cell_map.projection.lat}"
    values |= {
        name: sequences.log.settings.get(name, own) for name, own in vars(cells.points).items()
    }
    values |= {"time_slots": recipe.slots.hours, "split_weekend": recipe.slots.split_weekend}
    values |= {**vars(recipe.citation), "unit": recipe.unit}
    if recipe.citation.period is not None:
        values[_FIRST_DAY] = first_day
    values |= {**vars(recipe.streets), "streets": as_stored_path(recipe.streets.streets)}
    values |= {
        name: as_stored_path(value) if name in _FILES else value
        for name, value in vars(recipe.ground).items()
    }
    values |= _way_of_reading(sequences.log)
    for name in _FILES:
        # Such a file moves with the folder.
        if values.get(name) and Path(values[name]).parent == folder.resolve():
            values[name] = f"../{Path(values[name]).name}"
    stated = {name: value for name, value in values.items() if value is not None}
    # A file's name need not be Unicode.
    return _HEADING + tomli_w.dumps(stated).encode(errors="replace").decode()


def _way_of_reading(log: InputLog) -> dict[str, Any]:
    """Another month's file may not show who the people are, or whether the day comes first."""
    found: dict[str, Any] = {}
    people = {layout["columns"].get("person") for layout in log.understood}
    if len(people) == 1 and None not in people:
        found["user_column"] = people.pop()
    for order in ("day-first", "month-first"):
        if log.understood and all(order == layout.get("times") for layout in log.understood):
            found["time_format"] = order
    return found | dict(log.stated)


def read_recipe(source: Any) -> dict[str, Any]:
    if not isinstance(source, str | os.PathLike):
        raise InputError("`recipe` takes a file, such as the private/recipe.toml of a release.")
    path = Path(source, "private", "recipe.toml") if Path(source).is_dir() else Path(source)
    try:
        saved = tomllib.loads(path.read_text("utf-8-sig"))
    except OSError:
        raise InputError(f"The recipe {path} cannot be opened. Check the path.") from None
    except (UnicodeError, RecursionError):
        raise InputError(f"The recipe {path} is not text in UTF-8. Save it as that.") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"The recipe {path} is not TOML: {error}. Mend it.") from None
    for key, value in saved.items():
        if key == _FIRST_DAY:
            continue
        if key not in _KEYS:
            near = "".join(f' Is it "{name}"?' for name in get_close_matches(key, _KEYS, 1))
            raise InputError(f'The recipe {path} has the key "{key}", which is no setting.{near}')
        try:
            saved[key] = _KEYS[key].check(value)
            if key in _FILES and not isinstance(value, str):
                raise InputError("It must be the name of a file.")
        except InputError as error:
            problem = str(error).replace(str(_KEYS[key]), "It", 1)
            raise InputError(f'The recipe {path} has a wrong "{key}". {problem}') from None
        if key in _FILES and value:
            saved[key] = str((path.parent / value).resolve())
    return saved


def replaying(publish: _Public) -> _Public:
    """Lets a function take from its `recipe` every keyword, and option of reading, that is not
    given."""

    own = inspect.signature(publish).parameters.keys()

    @functools.wraps(publish)
    def call(data: Any, **keywords: Any) -> Any:
        keywords = {name: value for name, value in keywords.items() if value is not None}
        if misplaced := sorted(keywords.keys() & _OF_READING.keys() - own):
            raise TypeError(
                f"{misplaced[0]} says how the data is read, so give the data as "
                f"trajanon.Input(source, {misplaced[0]}=...)."
            )
        if "recipe" not in keywords:
            return publish(data, **keywords)
        options = {}
        if isinstance(data, Input):
            data, options = (
                data.source,
                {name: getattr(data, name) for name in vars(data)["_given"]},
            )
        saved = _not_overridden(read_recipe(keywords["recipe"]), {**keywords, **options})
        # Empty text takes back what the recipe says.
        keywords, options = (
            {
                name: value
                for name, value in each.items()
                if not (isinstance(value, str) and not value)
            }
            for each in (keywords, options)
        )
        period_starts = saved.pop(_FIRST_DAY, None)
        reading = {name: saved.pop(name) for name in _OF_READING if name in saved}
        if isinstance(data, Loaded):
            _require_read_alike(data.log, reading)
        if options or not isinstance(data, Loaded):
            data = Input(data, **options, **reading)
        with _blaming([*saved, *reading]):
            result = publish(data, **saved, **keywords)
        if period_starts not in (None, result._first_day):
            raise InputError(
                f'The recipe calls its period "{saved.get("period")}", and this data starts on '
                "another day. Give the new `period`."
            )
        return result

    return cast(_Public, call)


@contextmanager
def _blaming(taken: Sequence[str]) -> Iterator[None]:
    """The user did not type what the recipe says, and may not think of it."""
    try:
        yield
    except InputError as error:
        if not (own := [f"`{name}`" for name in dict.fromkeys(error.parameters) if name in taken]):
            raise
        raise error.reworded(f"{error} The recipe sets {' and '.join(own)}.") from None


def _not_overridden(saved: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    replaced = {*given, *(other for name in given for other in _REPLACES.get(name, ()))}
    if "tables" in given and ROUTES not in p.TABLES.check(given["tables"]):
        replaced |= {"method", "min_trip_share", "min_cells", "allow_small_counts"}
    if "tables" in given and Streets.name not in p.TABLES.check(given["tables"]):
        replaced |= {each.name for each in p.OF_STREETS}
    kept = {name: value for name, value in saved.items() if name not in replaced}
    for name in _FILES:
        if kept.get(name) == "":
            raise InputError(f"The recipe's `{name}` was a table in memory. Give it again.")
        if name in kept and not Path(kept[name]).exists():
            raise InputError(f"The recipe's `{name}` is {kept[name]}, which is gone. Give it anew.")
    return kept


def _require_read_alike(log: InputLog, reading: Mapping[str, Any]) -> None:
    own = _way_of_reading(log)
    for name, value in reading.items():
        if own.get(name) != value:
            raise InputError(
                f"The data is read already, with another `{name}` than the recipe has. Give its "
                "source instead."
            )
