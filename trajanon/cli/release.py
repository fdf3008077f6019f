"""The commands that make, check and draw releases."""

import gc
import sys
from collections.abc import Sequence
from contextlib import AbstractContextManager
from importlib import import_module
from pathlib import Path
from typing import Any

import click

import trajanon as ta
from trajanon.cli import options, outputs
from trajanon.cli.commands import Outcome, call, call_as_typed, command, movement_input
from trajanon.cli.summaries import as_table, describe_run, describe_verification
from trajanon.core import parameters as p
from trajanon.core.errors import InputError

_MAPS = click.option(
    "--map", "maps", type=options.PATH, multiple=True,
    help="Also write a map for print: .png, .svg or .pdf. It may be given several times.",
)  # fmt: skip


@command(
    None, options.output("", "The release folder to make."), *p.ANONYMIZING, p.BY, *p.WRITING,
    *p.POINTS, *options.OF_TRIPS,
)  # fmt: skip
def anonymize(output: Path, **chosen: Any) -> Outcome:
    """Turn GPS fixes into a verified k-anonymous release.

    INPUT is a file, an archive, a folder or a pattern, with fixes, lines, or ready sequences
    (user_id, cells). `trajanon inspect` shows how it is understood.
    In the output folder, public/ may be handed out, and private/ is personal data.
    """
    with _rehearsing(**chosen, tables=["routes"]):
        _check_output(output, chosen["overwrite"])
        result = call(ta.anonymize, movement_input())
        verification = call(result.write, output)
    return _outcome_of_run(result, verification, output, chosen["max_radius"] is None)


@command(
    None, options.output("", "The release folder to make."), *p.PUBLISHING, p.BY, *p.WRITING,
    *p.POINTS, *options.OF_TRIPS,
)  # fmt: skip
def publish(output: Path, inputs: tuple[str, ...], **chosen: Any) -> Outcome:
    """Make a whole atlas as one verified release.

    It has routes, links with speeds, places, origins and destinations, and profiles, as far as
    INPUT allows, and with --streets their volumes and speeds. INPUT is as for anonymize, or a table
    of trips. Next month, give --recipe and --cells-from, and then compare the two.
    In the output folder, public/ may be handed out, and private/ is personal data.
    """
    with _rehearsing(**chosen):
        _check_output(output, chosen["overwrite"])
        result = call_as_typed(ta.publish, call_as_typed(ta.Input, list(inputs)))
        verification = call(result.write, output)
    is_chosen = not any(chosen[name] for name in ("max_radius", "recipe", "cells_from"))
    return _outcome_of_run(result, verification, output, is_chosen)


@command(
    None, click.argument("earlier", type=options.PATH), click.argument("later", type=options.PATH),
    options.output("", "The folder to make."), p.OVERWRITE,
)  # fmt: skip
def compare(earlier: Path, later: Path, output: Path, **chosen: Any) -> Outcome:
    """Show what changed between two releases with the same cells.

    Only their public parts are read, so the result may be handed out.
    """
    from trajanon.publication.change import check_folder

    check_folder(output, chosen["overwrite"])
    change = ta.compare(earlier, later)
    call(change.write, output)
    parts = list(change.table.groupby("table", sort=False))
    parts += [] if change.districts is None else [("districts", change.districts)]
    found = {
        name: {
            "in_both": int(rows["change"].notna().sum()),
            "in_one": int(rows["change"].isna().sum()),
            "clearly_more": int((rows["change"][rows["clear"]] > 0).sum()),
            "clearly_fewer": int((rows["change"][rows["clear"]] < 0).sum()),
        }
        for name, rows in parts
    }
    headings = ("Table", "Rows in both", "In only one", "Clearly more", "Clearly fewer")
    rows = [(name, *(f"{n:,}" for n in counts.values())) for name, counts in found.items()]
    hint = "\nEach release has its own areas in od, so read their change under districts."
    text = f"{as_table(headings, rows)}{hint * ('districts' in found)}\n\nHand out  {output}"
    return {"output": str(output), "tables": found}, text


@command(None, options.FOLDER, p.REQUIRED_K)
def verify(folder: Path, **_: Any) -> Outcome:
    """Check a release's promises, and recompute its numbers.

    Without private/, it checks what it can and names the rest.
    """
    verification = call(ta.verify, folder)
    text = describe_verification(verification)
    if verification.passed:
        from trajanon.publication.fingerprint import fingerprint_of, hashes_of
        from trajanon.publication.stored import public_part

        text += f"\nThe fingerprint of public/ is {fingerprint_of(hashes_of(public_part(folder)))}"
    return verification.to_dict(), text


@command(None, options.FOLDER, p.PEOPLE, p.SEED, p.OVERWRITE)
def demo(folder: Path, people: int, seed: int, overwrite: bool, **_: Any) -> Outcome:
    """Make a synthetic city, and publish its atlas with k=10."""
    with _rehearsing(streets=True):
        from trajanon.publication.demo import CITY_FILE, run_demo

        result, verification = run_demo(folder, people, seed, overwrite)
    content, text = _outcome_of_run(result, verification, folder, True)
    return (
        content,
        f"Made a synthetic city, with no real person in it: {folder / CITY_FILE}\n{text}",
    )


def _rehearsing(
    method: str | None = None, tables: Sequence[str] | None = None, streets: Any = None,
    reports: bool = True, **_: Any,
) -> AbstractContextManager[object]:  # fmt: skip
    from trajanon.publication.rehearsal import OD, RISK, ROUTES, STREETS, rehearsing

    steps = [STREETS] * bool(streets) + [t for t in (OD, ROUTES) if not tables or t in tables]
    return rehearsing(steps + [RISK] * (reports and ROUTES in steps), method)


def _check_output(folder: Path, overwrite: bool) -> None:
    if "trajanon.publication.folder" not in sys.modules:
        # What the libraries make as they load stays, so it need not be searched for garbage.
        gc.disable()
        import_module("trajanon.publication.folder")
        gc.freeze()
        gc.enable()
    from trajanon.publication.folder import check_output

    check_output(folder, overwrite)


def _outcome_of_run(
    result: "ta.Result", verification: "ta.Verification", folder: Path, radius_chosen: bool
) -> Outcome:
    summary = result.summary
    content = {"output": str(folder), **summary, "verification": verification.to_dict()}
    days, conclusion = result._overview.period, result._conclusion
    return content, describe_run(summary, verification, folder, radius_chosen, days, conclusion)


@command(None, options.FOLDER, _MAPS, p.MAP_SLOT, p.WHOLE_AREA, *p.OF_A_PAGE, p.OVERWRITE)
def atlas(folder: Path, maps: tuple[Path, ...], **chosen: Any) -> Outcome:
    """Build public/atlas.html from a release, and maps for print.

    Only public/ is read, so all of these may be handed out.
    """
    from trajanon.output.staging import check_writable
    from trajanon.publication.stored import public_part
    from trajanon.reports.plots import save_plot

    if (chosen["slot"] or chosen["whole_area"]) and not maps:
        raise InputError("--slot and --whole-area are for a --map. Name one.")
    outputs.check(*((path, "plot") for path in maps))
    check_writable(public_part(folder) / "atlas.html")
    if maps:
        figure = call(ta.plot_release, folder)
        for path in maps:
            save_plot(figure, path, dpi=300, private=False)
    page = call(ta.write_atlas, folder)
    content = {"atlas": str(page), "maps": list(map(str, maps))}
    return content, "\n".join(f"Wrote {path}" for path in (page, *maps))


@command(None, options.output("any", "The TOML file to write."), p.OVERWRITE)
def words(output: Path, **_: Any) -> Outcome:
    """Write the words of the atlas, to translate them.

    Give the translation to publish, anonymize, atlas or dp as --words.
    """
    call(ta.write_words, output)
    return {"output": str(output)}, f"Wrote {output}. Translate it, and give it as --words."
