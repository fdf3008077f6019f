"""The command that draws a release."""

from pathlib import Path
from typing import Any

import click

import trajanon as ta
from trajanon.cli import options, outputs
from trajanon.cli.commands import Outcome, call, command
from trajanon.core import parameters as p
from trajanon.core.errors import InputError

_MAPS = click.option(
    "--map", "maps", type=options.PATH, multiple=True,
    help="Also write a map for print: .png, .svg or .pdf. It may be given several times.",
)  # fmt: skip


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
