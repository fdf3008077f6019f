"""The command line as the QGIS plugin runs it. This protocol is internal.

A line of JSON comes in, with the `arguments`, and the `version` and `catalogue` that the plugin was
built for. Lines of JSON go out: `stage` with `done`, `result` with `text`, or `mismatch`. Warnings
and errors are the usual lines. The work stops when the input is closed, as when QGIS crashes.
"""

import json
import os
import signal
import sys
import threading
from pathlib import Path
from typing import Any

import trajanon as ta
from trajanon._version import __version__
from trajanon.cli import console, main, options
from trajanon.cli.catalogue import catalogue
from trajanon.cli.commands import Outcome, command, movement_input
from trajanon.core import parameters as p


@command(None, options.FOLDER)
def describe(folder: Path, **_: Any) -> Outcome:
    """What a printed map of a release must say."""
    from trajanon.core.words import ENGLISH
    from trajanon.publication.atlas import read_sound_release
    from trajanon.reports.statements import Statements

    public, release = read_sound_release(folder)
    says = Statements(release.manifest)
    about = {
        "manifest": release.manifest,
        "layers": None if release.places.points is None else str(public / "release.gpkg"),
        "guarantee": says.promises["Crowd"],
        "weaknesses": says.weaknesses,
        "caveats": says.cannot_tell[says.has_routes :]
        if says.tables
        else [*says.about, *says.cannot_tell],
        "credits": release.places.credits(ENGLISH),
        "not_covered": [*says.not_covered, says.not_legal],
        "coverage": release.coverage,
    }
    return about, "The public files pass their checks."


@command(None, *p.PUBLISHING, p.BY, *p.POINTS, *options.OF_TRIPS)
def survey(**chosen: Any) -> Outcome:
    """What a publication would keep at each k. Routes and streets are left out, for speed."""
    from trajanon.areas.choosing import CellSettings
    from trajanon.inputs.loading import as_loaded
    from trajanon.publication.tradeoff import survey

    zones = {name: chosen[name] for name in ("zones", "zone_id", "zone_layer")}
    trips = as_loaded(movement_input(), CellSettings(**zones), None, None)
    tables = survey.quick_tables(bool(getattr(trips, "has_paths", False)))
    names = ("max_radius", "grid", "time_slots", "split_weekend", *zones)
    given = {name: chosen[name] for name in names}
    rows = survey.survey(lambda k: ta.publish(trips, k=k, tables=tables, **given))
    return {"choices": rows}, ""


def _send(event: dict[str, Any]) -> None:
    # In one piece, as several threads may report.
    print(json.dumps(event) + "\n", end="", flush=True)


def _stop_with_the_plugin() -> None:
    # Not through sys.stdin, whose lock this thread would hold when Python exits.
    while os.read(0, 1):
        pass
    signal.raise_signal(signal.SIGTERM)


def serve() -> None:
    job = json.loads(sys.stdin.readline())
    if job["version"] != __version__ or job["catalogue"] != json.loads(catalogue()):
        _send({"mismatch": __version__})
        sys.exit(console.BAD_INPUT)
    # On Windows, a waiting read of the input can block the loading of libraries.
    if sys.platform != "win32":
        threading.Thread(target=_stop_with_the_plugin, daemon=True).start()
    console.program.set(_send)
    main.add_command(describe)
    main.add_command(survey)
    main(job["arguments"], prog_name="trajanon", windows_expand_args=False)


if __name__ == "__main__":
    serve()
