"""A trained model, and its file: a ZIP of JSON and plain arrays, none of which is code."""

import io
import json
import os
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import shapely

from trajanon._version import __version__
from trajanon.areas.following import Cells, Grid
from trajanon.areas.voronoi.tessellation import Lattice, Tessellation, VoronoiMap
from trajanon.areas.zones.zone_map import ZoneMap
from trajanon.core import parameters as p
from trajanon.core.earth import Projection
from trajanon.core.errors import InputError
from trajanon.core.ids import Ids
from trajanon.core.times import Times
from trajanon.io.fixes import InputLog
from trajanon.output.files import check_file, staged_file
from trajanon.prediction.forest import Forest
from trajanon.prediction.lstm import Lstm
from trajanon.trips.visits import Visits

FORMAT_VERSION = 1
_KIND = "trajanon risk model"
_MANIFEST = "model.json"
_DAMAGE = (
    zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, TypeError, LookupError,
    AttributeError, RuntimeError,
)  # fmt: skip


@dataclass(frozen=True, eq=False)
class Learned:
    learner: Forest | Lstm
    features: list[str]
    population: Visits
    cells: Cells | None


class RiskModel:
    """It holds the visits of everyone whom it was trained on, and so is personal data.

    `settings` are those of the training, and `report` has the cross-validated figures.
    """

    def __init__(self, settings: dict[str, Any], report: dict[str, Any], learned: Learned) -> None:
        self.settings, self.report, self._learned = settings, report, learned

    def __repr__(self) -> str:
        settings, people = self.settings, self.report["people"]
        return f"<RiskModel: {settings['model']} for {settings['attack']}, {people:,} people>"

    @p.checked(p.OVERWRITE)
    def write(self, path: str | os.PathLike[str], *, overwrite: bool = p.OVERWRITE.default) -> None:
        """Save the model in a file that only its owner can read.

        Parameters
        ----------
        path : path
            The file.

        Examples
        --------
        >>> city = ta.synthetic_city(people=60)
        >>> model = ta.prediction.train(city, grid=1000, folds=2)
        >>> model.write("risk.model")
        """
        check_file(Path(path), overwrite)
        learned, visits = self._learned, self._learned.population
        manifest = {
            "format": _KIND,
            "format_version": FORMAT_VERSION,
            "software": f"trajanon {__version__}",
            "note": "Personal data: this file holds the visits of everyone it was trained on.",
            "settings": self.settings,
            "report": self.report,
            "features": learned.features,
            "cells": cells_to_json(learned.cells),
            "unit": visits.log.unit,
            "people": visits.person.names.to_pylist(),
            "places": visits.place.names.to_pylist(),
        }
        population = {"person": visits.person.codes, "place": visits.place.codes}
        population |= asdict(visits.time)
        population |= {} if visits.centres is None else {"centres": visits.centres}
        with staged_file(Path(path)) as staged, zipfile.ZipFile(staged, "w") as archive:

            def add(name: str, content: bytes) -> None:
                archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)

            add(_MANIFEST, json.dumps(manifest).encode())
            for part, arrays in (("population", population), ("model", learned.learner.arrays())):
                for name, array in arrays.items():
                    np.save(content := io.BytesIO(), array, allow_pickle=False)
                    add(f"{part}/{name}.npy", content.getvalue())


@p.checked()
def read_model(path: str | os.PathLike[str]) -> RiskModel:
    """Load a model that `RiskModel.write` saved. No code in the file is run.

    Parameters
    ----------
    path : path
        The file.

    Returns
    -------
    RiskModel
        The model as it was saved.

    Examples
    --------
    >>> city = ta.synthetic_city(people=60)
    >>> model = ta.prediction.train(city, grid=1000, folds=2)
    >>> model.write("risk.model")
    >>> ta.prediction.read_model("risk.model").settings["grid"]
    1000.0
    """
    if not (isinstance(path, str | os.PathLike) and os.access(path, os.R_OK)):
        raise InputError("The model cannot be read. Name a file that trajanon predict train made.")
    try:
        with zipfile.ZipFile(path) as archive:
            manifest = json.loads(archive.read(_MANIFEST))
            if manifest["format"] != _KIND:
                raise ValueError("another kind of file")
            if manifest["format_version"] > FORMAT_VERSION:
                raise InputError(f"{path} is of a later version of trajanon. Upgrade trajanon.")
            return _assemble(manifest, _arrays(archive, "population"), _arrays(archive, "model"))
    except InputError:
        raise
    except _DAMAGE:
        raise InputError(
            f"{path} is damaged, or is no model of trajanon. Restore it, or train it again."
        ) from None


def as_model(model: Any) -> tuple[RiskModel, Learned]:
    found = model if isinstance(model, RiskModel) else read_model(model)
    return found, found._learned


def _arrays(archive: zipfile.ZipFile, part: str) -> dict[str, Any]:
    return {
        Path(name).stem: np.load(io.BytesIO(archive.read(name)), allow_pickle=False)
        for name in archive.namelist()
        if name.startswith(f"{part}/")
    }


def _assemble(
    manifest: Mapping[str, Any], population: Mapping[str, Any], weights: Mapping[str, Any]
) -> RiskModel:
    person, place = (
        Ids(population[codes], pa.array(manifest[names], pa.string()))
        for codes, names in (("person", "people"), ("place", "places"))
    )
    time = Times(population["instant"], population["offset"])
    if len({a.shape for a in (person.codes, place.codes, time.instant, time.offset)}) > 1 or any(
        ids.codes.dtype.kind != "i" or ids.codes.min() < 0 or ids.codes.max() >= len(ids.names)
        for ids in (person, place)
    ):
        raise ValueError("no visits")
    cells, centres = cells_from_json(manifest["cells"]), population.get("centres")
    if (None if cells is None else (len(place.names), 2)) != getattr(centres, "shape", None):
        raise ValueError("no places")
    if not all(np.isfinite(array).all() for array in (*weights.values(), *population.values())):
        raise ValueError("no numbers")
    log = InputLog(len(time.instant), "the model", manifest["unit"])
    visits = Visits(person, None, place, time, log, centres)
    try:
        settings = {each.name: each.check(manifest["settings"][each.name]) for each in p.OF_A_MODEL}
    except InputError:
        raise ValueError("no settings") from None
    features = list(map(str, manifest["features"]))
    learner = (
        Forest.from_arrays(weights, len(features))
        if settings["model"] == "forest"
        else Lstm.from_arrays(weights, len(place.names) + 1)
    )
    learned = Learned(learner, features, visits, cells)
    return RiskModel(settings, dict(manifest["report"]), learned)


def cells_to_json(cells: Cells | None) -> dict[str, Any] | None:
    cells = cells.cell_map if isinstance(cells, Tessellation) else cells
    if isinstance(cells, ZoneMap):
        return {
            "kind": "zones",
            "shapes": shapely.to_wkb(cells.shapes, hex=True).tolist(),
            "seeds": cells.seeds.tolist(),
            "codes": cells.codes.to_pylist(),
        }
    if isinstance(cells, Grid):
        return {"kind": "grid", "origin": _origin(cells.projection), "side": cells.side}
    if not isinstance(cells, VoronoiMap):
        return None
    return {
        "kind": "voronoi",
        "origin": _origin(cells.plane()),
        "max_radius": cells.lattice.max_radius,
        "seeds": cells.seeds.tolist(),
    }


def cells_from_json(stored: Mapping[str, Any] | None) -> Cells | None:
    if stored is None:
        return None
    if stored["kind"] == "zones":
        shapes = shapely.from_wkb(stored["shapes"], on_invalid="ignore")
        codes = pa.array(stored["codes"], pa.string())
        if shapely.is_missing(shapes).any() or len(codes) != len(shapes):
            raise ValueError("no zones")
        return ZoneMap(
            shapes, np.array(stored["seeds"], float).reshape(len(codes), 2), codes, codes
        )
    plane = Projection(*map(int, stored["origin"]))
    if stored["kind"] == "grid":
        return Grid(plane, _length(stored["side"]))
    seeds = np.array(stored["seeds"], np.int64).reshape(-1, 2)
    if not len(seeds):
        raise ValueError("no cells")
    return VoronoiMap(Lattice(plane, _length(stored["max_radius"])), seeds)


def _length(metres: Any) -> float:
    if not 0 < float(metres) < np.inf:
        raise ValueError("no length")
    return float(metres)


def _origin(plane: Projection) -> list[int]:
    return [int(plane.lon), int(plane.lat)]
