"""The command that draws a release."""

from pathlib import Path
from typing import Any

import click

import trajanon as ta
from trajanon.cli.console import running, show_result
from trajanon.cli.options import PATH, call, json_option, options
from trajanon.core import parameters as p
from trajanon.core.errors import InputError


@click.command()
@click.argument("folder", metavar="DIR", type=PATH)
@click.option(
    "--map", "maps", type=PATH, multiple=True,
    help="Also write a map for print: .png, .svg or .pdf. It may be given several times.",
)  # fmt: skip
@options(p.MAP_SLOT, p.WHOLE_AREA, p.OVERWRITE)
@json_option
def atlas(folder: Path, maps: tuple[Path, ...], overwrite: bool, **chosen: Any) -> None:
    """Build public/atlas.html from a release, and maps for print.

    Only public/ is read, so all of these may be handed out.
    """
    with running():
        from trajanon.output.private_files import check_file
        from trajanon.output.staging import check_writable
        from trajanon.publication.stored import public_part
        from trajanon.reports.plots import check_plot_name, save_plot

        if (chosen["slot"] or chosen["whole_area"]) and not maps:
            raise InputError("--slot and --whole-area are for a --map. Name one.")
        for path in maps:
            check_plot_name(path)
            check_file(path, overwrite)
        check_writable(public_part(folder) / "atlas.html")
        if maps:
            figure = call(ta.plot_release, folder)
            for path in maps:
                save_plot(figure, path, dpi=300, private=False)
        page = ta.write_atlas(folder)
    content = {"atlas": str(page), "maps": list(map(str, maps))}
    show_result(content, "\n".join(f"Wrote {path}" for path in (page, *maps)))
