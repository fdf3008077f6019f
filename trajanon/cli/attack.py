"""The commands that attack a release."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import click

import trajanon as ta
from trajanon.cli import options, outputs
from trajanon.cli.commands import Outcome, call, command
from trajanon.cli.summaries import as_columns, as_table
from trajanon.core import parameters as p


@command(
    None, options.FOLDER,
    options.output("table", "A CSV file to write, with a row for each trip.", required=False),
    p.KNOWN_POSITIONS, p.OVERWRITE, *p.RUNNING,
)  # fmt: skip
def attack(folder: Path, output: Path | None, **_: Any) -> Outcome:
    """Run the linking attack on a release, and on the trips behind it.

    It needs private/, and fails if any trip's probability of re-identification is over 1/k.
    """
    found = call(ta.attack_release, folder)
    trips = found.pop("by_trip")
    outputs.save(output, trips)
    kept_safe = f"\nKeep safe: {output} (personal data)" if output else ""
    return found, _describe_attack(found) + kept_safe


def _describe_attack(found: Mapping[str, Any]) -> str:
    k, skipping = found["k"], found["skipped_cell"]
    rows = [
        (
            row["knowledge"], when,
            *(f"{row[when][name]:.3f}" for name in ("median", "percentile_99", "highest")),
            *(f"{row[when][name]:.1%}" for name in ("at_most_1_in_k", "singled_out")),
        )
        for row in found["linking"]
        for when in ("before", "after")
    ]  # fmt: skip
    headings = ("Known", "", "Median", "99% at most", "Highest", f"At most 1/{k}", "Singled out")
    skipped = f"Looking for a skipped cell does no better than 1/{k} either."
    if skipping["over_1_in_k"]:
        skipped = (
            f"FAILED: small counts betray people. Of {skipping['trips']:,} trips whose record "
            f"skips a cell, looking for the skip beats 1/{k} for {skipping['over_1_in_k']:,}, and "
            f"singles out {skipping['singled_out']:,}. Release without --allow-small-counts."
        )
    verdict = f"By known positions, no trip can be re-identified at over 1/{k}.\n{skipped}"
    if any(row["after"]["at_most_1_in_k"] < 1 for row in found["linking"]):
        verdict = f"FAILED: some are over 1/{k}. Do not publish this."
    return "\n".join(
        [
            f"Probability of re-identification of {found['trips']:,} trips:",
            as_table(headings, rows),
            verdict,
        ]
    )


@command(
    None, options.FOLDER, click.argument("places", metavar="PLACE...", nargs=-1, required=True),
    p.SLOT, context_settings={"ignore_unknown_options": True},
)  # fmt: skip
def query(folder: Path, places: tuple[str, ...], **_: Any) -> Outcome:
    """Show what an attacker learns who knows some places of a trip.

    A PLACE is a cell's id, or longitude,latitude. Give them in the order of the trip.
    """
    # Unknown options are let through only so that a longitude may start with a minus.
    if flags := [place for place in places if place.startswith("--")]:
        raise click.NoSuchOption(flags[0])
    found = call(ta.query_release, folder, " ".join(places))
    lines = [
        ("Known", " > ".join(found["cells"])),
        ("Matches", f"{found['trips']:,} trips, in {found['records']:,} of the records."),
    ]
    for heading, when in (("People", "after"), ("Before", "before")):
        if people := found[f"people_{when}"]:
            lines.append((heading, f"{people:,} match, so the probability is {1 / people:.3f}."))
    if not found["trips"]:
        lines.append(("Note", "A place that is misspelled matches nothing, too."))
    else:
        likely = [f"{cell['cell']} ({cell['share']:.0%})" for cell in found["likely_cells"][:8]]
        lines += [
            ("Certain", " ".join(found["certain_cells"]) or "No other cell."),
            ("Likely", ", ".join(likely) or "No other cell."),
            *(("Route", f"{r['cells']} ({r['share']:.0%})") for r in found["likely_routes"][:3]),
        ]
    return found, as_columns(lines)
