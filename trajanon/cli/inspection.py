"""The command that looks at input."""

from collections.abc import Mapping
from typing import Any

import trajanon as ta
from trajanon.cli import options
from trajanon.cli.commands import Outcome, command, movement_input
from trajanon.cli.summaries import as_columns, describe_dropped
from trajanon.core.parameters import with_flags


@command(None, *options.OF_PEOPLE)
def inspect(**_: Any) -> Outcome:
    """Show how the input is understood, and what would be dropped.

    INPUT is a file, an archive, a folder or a pattern. It needs no person column. The result has
    exact figures, so it is not for publication.
    """
    found = ta.inspect(movement_input())
    found["notes"] = list(map(with_flags, found["notes"]))
    found["people_from"] = found["people_from"] and with_flags(found["people_from"])
    return found, _describe(found)


def _describe(found: Mapping[str, Any]) -> str:
    lines = []
    for kind in found["understood"]:
        details = [
            f'{key} "{kind[key]}"' for key in ("layer", "separator", "encoding") if key in kind
        ]
        files = f"{kind['files']:,} {'file' if kind['files'] == 1 else 'files'}"
        lines.append(("Format", ", ".join([kind["format"], *details, files])))
        lines.append(
            ("Columns", ", ".join(f'{role} "{name}"' for role, name in kind["columns"].items()))
        )
        if "crs" in kind:
            lines.append(
                ("Read as", f"coordinates: {kind['crs']}; times: {kind.get('times', 'none')}")
            )

    rows = f"{found['rows']:,} rows"
    if found["fixes"] is not None:
        lines.append(("Fixes", f"{found['fixes']:,} with usable coordinates, of {rows}"))
    people = "Not known. To anonymize, give --user-column or --person-from."
    if found["people"] is not None:
        people = f"{found['people']:,}, as told apart by {found['people_from']}"
    lines += [
        ("People", people),
        (
            "Trips",
            f"{found['trips']:,}" if found["trips"] is not None else "None: these are visits.",
        ),
    ]
    if found["start"]:
        lines.append(("Period", f"{found['start']} to {found['end']}"))
    if found["bbox"]:
        # To a tenth of a degree, as the exact edge is where somebody was, and this may be logged.
        lines.append(("Area", "about {:.1f}, {:.1f} to {:.1f}, {:.1f}".format(*found["bbox"])))
    lines.append(("Dropped", describe_dropped(found["dropped"])))
    if found["suggested_radius"]:
        lines.append(("Radius", f"Try --max-radius {found['suggested_radius']:g}"))
    return as_columns([*lines, *(("Note", note) for note in found["notes"])])
