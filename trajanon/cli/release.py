"""The commands that make, check and draw releases."""

from pathlib import Path
from typing import Any

import click

import trajanon as ta
from trajanon.cli import options, outputs
from trajanon.cli.commands import Outcome, call, command, movement_input
from trajanon.cli.summaries import describe_run, describe_verification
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
    from trajanon.publication.folder import check_output

    check_output(output, chosen["overwrite"])
    result = call(ta.anonymize, movement_input())
    verification = call(result.write, output)
    return _outcome_of_run(result, verification, output, chosen["max_radius"] is None)


@command(None, options.FOLDER, p.REQUIRED_K)
def verify(folder: Path, **_: Any) -> Outcome:
    """Check a release's promises, and recompute its numbers.

    Without private/, it checks what it can and names the rest.
    """
    verification = call(ta.verify, folder)
    return verification.to_dict(), describe_verification(verification)


@command(None, options.FOLDER, p.PEOPLE, p.SEED, p.OVERWRITE)
def demo(folder: Path, people: int, seed: int, overwrite: bool, **_: Any) -> Outcome:
    """Make a synthetic city, and anonymize it with k=10."""
    from trajanon.publication.demo import CITY_FILE, run_demo

    result, verification = run_demo(folder, people, seed, overwrite)
    content, text = _outcome_of_run(result, verification, folder, True)
    return (
        content,
        f"Made a synthetic city, with no real person in it: {folder / CITY_FILE}\n{text}",
    )


def _outcome_of_run(
    result: "ta.Result", verification: "ta.Verification", folder: Path, radius_chosen: bool
) -> Outcome:
    summary = result.summary
    content = {"output": str(folder), **summary, "verification": verification.to_dict()}
    return content, describe_run(summary, verification, folder, radius_chosen)


@command(None, options.FOLDER, _MAPS, p.MAP_SLOT, p.WHOLE_AREA, p.OVERWRITE)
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
    page = ta.write_atlas(folder)
    content = {"atlas": str(page), "maps": list(map(str, maps))}
    return content, "\n".join(f"Wrote {path}" for path in (page, *maps))
