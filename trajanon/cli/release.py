"""The commands that make and check releases."""

from pathlib import Path
from typing import Any

import click

import trajanon as ta
from trajanon.cli.console import CHECK_FAILED, running, show_result
from trajanon.cli.options import (
    PATH,
    call,
    inputs_argument,
    json_option,
    movement_input,
    options,
    output_option,
)
from trajanon.cli.summaries import describe_run, describe_verification
from trajanon.core import parameters as p


@click.command()
@inputs_argument
@output_option("The release folder to make.")
@options(*p.ANONYMIZING, p.BY, *p.WRITING)
@json_option
@options(*p.READING, *p.SELECTING, *p.CLEANING, *p.POINTS, *p.RUNNING)
def anonymize(output: Path, **chosen: Any) -> None:
    """Turn GPS fixes into a verified k-anonymous release.

    INPUT is a file, an archive, a folder or a pattern, with fixes, lines, or ready sequences
    (user_id, cells). `trajanon inspect` shows how it is understood.
    In the output folder, public/ may be handed out, and private/ is personal data.
    """
    with running():
        from trajanon.publication.folder import check_output

        check_output(output, chosen["overwrite"])
        result = call(ta.anonymize, movement_input())
        verification = call(result.write, output)
    _show_run(result, verification, output, chosen["max_radius"] is None)


@click.command()
@click.argument("folder", metavar="DIR", type=PATH)
@options(p.REQUIRED_K)
@json_option
def verify(folder: Path, **_: Any) -> None:
    """Check a release's promises, and recompute its numbers.

    Without private/, it checks what it can and names the rest.
    """
    with running():
        verification = call(ta.verify, folder)
    show_result(verification.to_dict(), describe_verification(verification))
    if not verification.passed:
        raise click.exceptions.Exit(CHECK_FAILED)


@click.command()
@click.argument("folder", metavar="DIR", type=PATH)
@options(p.PEOPLE, p.SEED, p.OVERWRITE)
@json_option
def demo(folder: Path, people: int, seed: int, overwrite: bool, as_json: bool) -> None:
    """Make a synthetic city, and anonymize it with k=10."""
    with running():
        from trajanon.publication.demo import CITY_FILE, run_demo

        result, verification = run_demo(folder, people, seed, overwrite)
    if not as_json:
        click.echo(f"Made a synthetic city, with no real person in it: {folder / CITY_FILE}")
    _show_run(result, verification, folder, True)


def _show_run(
    result: "ta.Result", verification: "ta.Verification", folder: Path, radius_chosen: bool
) -> None:
    summary = result.summary
    content = {"output": str(folder), **summary, "verification": verification.to_dict()}
    show_result(content, describe_run(summary, verification, folder, radius_chosen))
