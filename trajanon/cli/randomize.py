"""The commands that randomize single values, and estimate from them."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from trajanon.cli.console import running, show_result
from trajanon.cli.options import PATH, json_option, layer_output, options, plot_option
from trajanon.cli.summaries import as_table
from trajanon.cli.table import load, source_argument
from trajanon.core import parameters as p

if TYPE_CHECKING:
    import pandas as pd

    from trajanon.noise.additive import Reconstruction


@click.group()
def randomize() -> None:
    """Randomize each answer or number, and estimate the whole from the result."""


@randomize.command()
@source_argument
@layer_output
@options(*p.RESPONDING, p.OVERWRITE)
@json_option
@options(*p.READING_FILE)
def response(source: str, output: Path, as_json: bool, **chosen: Any) -> None:
    """Replace each answer with a false one, by chance. Only that column is protected."""
    with running():
        from trajanon import noise
        from trajanon.output.table_files import check_layer_name, write_frame

        check_layer_name(output)
        table = load(source, chosen, output)
        answers = noise.randomized_response(table, **p.values_of(p.RESPONDING, chosen))
        write_frame(output, answers, private=False)
        shares = noise.estimate_shares(answers, **p.values_of(p.ANSWERS, chosen))
    _show_shares(shares, output, as_json)


@randomize.command()
@source_argument
@options(*p.ANSWERS)
@json_option
@options(*p.READING_FILE)
def estimate(source: str, as_json: bool, **chosen: Any) -> None:
    """Estimate the true shares from randomized answers."""
    with running():
        from trajanon import noise

        shares = noise.estimate_shares(load(source, chosen), **p.values_of(p.ANSWERS, chosen))
    _show_shares(shares, None, as_json)


def _show_shares(shares: "pd.DataFrame", output: Path | None, as_json: bool) -> None:
    epsilon, apart = shares["epsilon"][0], shares["p"][0]
    rows = [
        (s.category, f"{s.share:.1%}", f"{s.low:.1%} to {s.high:.1%}") for s in shares.itertuples()
    ]
    text = (
        f"{as_table(('Answer', 'Estimate', '95% interval'), rows)}\n"
        f"At epsilon {epsilon:g}, two people's answers are p-indistinguishable for p = {apart:.3g}."
    )
    content = {"output": output and str(output), "epsilon": epsilon, "p": apart}
    content["shares"] = shares.drop(columns=["epsilon", "p"]).to_dict("records")
    show_result(as_json, content, text + (f"\nHand out: {output}" if output else ""))


@randomize.command()
@source_argument
@layer_output
@options(*p.ADDING, *p.RECONSTRUCTING[3:], p.OVERWRITE)
@plot_option
@json_option
@options(*p.READING_FILE)
def add(source: str, output: Path, plot: Path | None, as_json: bool, **chosen: Any) -> None:
    """Add noise to a column of numbers. This is not differential privacy.

    --plot draws the original, noisy and reconstructed distributions, and is private.
    """
    with running():
        from trajanon import noise
        from trajanon.noise.additive import values_in
        from trajanon.noise.plots import plot_reconstruction
        from trajanon.output.table_files import check_layer_name, write_frame
        from trajanon.reports.plots import check_plot_name, save_privately

        check_layer_name(output)
        if plot is not None:
            check_plot_name(plot)
        table = load(source, chosen, output, plot)
        noisy = noise.add_noise(table, **p.values_of(p.ADDING, chosen))
        found = noise.reconstruct(noisy, **p.values_of(p.RECONSTRUCTING, chosen))
        write_frame(output, noisy, private=False)
        if plot is not None:
            original = values_in(table, chosen["column"])
            save_privately(plot_reconstruction(found.histogram, chosen["column"], original), plot)
    _show_reconstruction(found, output, as_json)


@randomize.command()
@source_argument
@click.option("-o", "--output", type=PATH, required=True, help="The CSV file for the histogram.")
@options(*p.RECONSTRUCTING, p.OVERWRITE)
@plot_option
@json_option
@options(*p.READING_FILE)
def reconstruct(source: str, output: Path, plot: Path | None, as_json: bool, **chosen: Any) -> None:
    """Estimate the distribution of the true numbers from noisy ones."""
    with running():
        from trajanon import noise
        from trajanon.noise.plots import plot_reconstruction
        from trajanon.output.table_files import check_layer_name, write_frame
        from trajanon.reports.plots import check_plot_name, save_privately

        check_layer_name(output)
        if plot is not None:
            check_plot_name(plot)
        table = load(source, chosen, output, plot)
        found = noise.reconstruct(table, **p.values_of(p.RECONSTRUCTING, chosen))
        write_frame(output, found.histogram, private=False)
        if plot is not None:
            save_privately(plot_reconstruction(found.histogram, chosen["column"], None), plot)
    _show_reconstruction(found, output, as_json)


def _show_reconstruction(found: "Reconstruction", output: Path, as_json: bool) -> None:
    text = (
        f"The values are as hard to guess as one from a range of {found.privacy:.4g} (2^h). "
        f"A noisy value gives away {found.given_away:.0%} of that.\nThis is not differential "
        f"privacy: an extreme value stays extreme.\n"
        f"Wrote the estimated distribution of the true values to {output}"
    )
    content = {"output": str(output), "privacy": found.privacy, "given_away": found.given_away}
    show_result(as_json, {**content, "histogram": found.histogram.to_dict("records")}, text)
