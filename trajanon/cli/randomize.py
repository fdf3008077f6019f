"""The commands that randomize single values, and estimate from them."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import trajanon as ta
from trajanon.cli.console import running, show_result
from trajanon.cli.options import (
    call,
    json_option,
    layer_output,
    options,
    output_option,
    plot_option,
    source_argument,
    table_input,
)
from trajanon.cli.summaries import as_table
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
def response(output: Path, **_: Any) -> None:
    """Replace each answer with a false one, by chance. Only that column is protected."""
    with running():
        from trajanon.cli import outputs

        outputs.check(layer=output)
        answers = call(ta.noise.randomized_response, table_input())
        outputs.write_frame(output, answers, private=False)
        shares = call(ta.noise.estimate_shares, answers)
    _show_shares(shares, output)


@randomize.command()
@source_argument
@options(*p.ANSWERS)
@json_option
@options(*p.READING_FILE)
def estimate(**_: Any) -> None:
    """Estimate the true shares from randomized answers."""
    with running():
        shares = call(ta.noise.estimate_shares, table_input())
    _show_shares(shares, None)


def _show_shares(shares: "pd.DataFrame", output: Path | None) -> None:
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
    show_result(content, text + (f"\nHand out: {output}" if output else ""))


@randomize.command()
@source_argument
@layer_output
@options(*p.ADDING, *p.RECONSTRUCTING[3:], p.OVERWRITE)
@plot_option
@json_option
@options(*p.READING_FILE)
def add(output: Path, plot: Path | None, **chosen: Any) -> None:
    """Add noise to a column of numbers. This is not differential privacy.

    --plot draws the original, noisy and reconstructed distributions, and is private.
    """
    with running():
        from trajanon.cli import outputs
        from trajanon.io.tables.table import open_table
        from trajanon.noise.additive import values_in
        from trajanon.noise.plots import plot_reconstruction

        outputs.check(layer=output, plot=plot)
        table = open_table(table_input(), chosen["column"], chosen["keep"])
        noisy = call(ta.noise.add_noise, table)
        found = call(ta.noise.reconstruct, noisy)
        outputs.write_frame(output, noisy, private=False)
        if plot is not None:
            original = values_in(table, chosen["column"])
            outputs.save_privately(
                plot_reconstruction(found.histogram, chosen["column"], original), plot
            )
    _show_reconstruction(found, output)


@randomize.command()
@source_argument
@output_option("The CSV file for the histogram.")
@options(*p.RECONSTRUCTING, p.OVERWRITE)
@plot_option
@json_option
@options(*p.READING_FILE)
def reconstruct(output: Path, plot: Path | None, **chosen: Any) -> None:
    """Estimate the distribution of the true numbers from noisy ones."""
    with running():
        from trajanon.cli import outputs
        from trajanon.noise.plots import plot_reconstruction

        outputs.check(layer=output, plot=plot)
        found = call(ta.noise.reconstruct, table_input())
        outputs.write_frame(output, found.histogram, private=False)
        if plot is not None:
            outputs.save_privately(
                plot_reconstruction(found.histogram, chosen["column"], None), plot
            )
    _show_reconstruction(found, output)


def _show_reconstruction(found: "Reconstruction", output: Path) -> None:
    text = (
        f"The values are as hard to guess as one from a range of {found.privacy:.4g} (2^h). "
        f"A noisy value gives away {found.given_away:.0%} of that.\nThis is not differential "
        f"privacy: an extreme value stays extreme.\n"
        f"Wrote the estimated distribution of the true values to {output}"
    )
    content = {"output": str(output), "privacy": found.privacy, "given_away": found.given_away}
    show_result({**content, "histogram": found.histogram.to_dict("records")}, text)
