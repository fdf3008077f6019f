"""The commands that randomize single values, and estimate from them."""

from pathlib import Path
from typing import Any

import click

import trajanon as ta
from trajanon.cli import options, outputs
from trajanon.cli.commands import Outcome, call, command, table_input
from trajanon.cli.summaries import as_table
from trajanon.core import parameters as p


@click.group()
def randomize() -> None:
    """Randomize each answer or number, and estimate the whole from the result."""


@command(randomize, options.LAYER, *p.RESPONDING, p.OVERWRITE, *options.OF_A_TABLE)
def response(output: Path, **_: Any) -> Outcome:
    """Replace each answer with a false one, by chance. Only that column is protected."""

    answers = call(ta.noise.randomized_response, table_input())
    outputs.save(output, answers, private=False)
    shares = call(ta.noise.estimate_shares, answers)
    return _outcome_of_shares(shares, output)


@command(randomize, *p.ANSWERS, *options.OF_A_TABLE)
def estimate(**_: Any) -> Outcome:
    """Estimate the true shares from randomized answers."""
    shares = call(ta.noise.estimate_shares, table_input())
    return _outcome_of_shares(shares, None)


def _outcome_of_shares(shares: Any, output: Path | None) -> Outcome:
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
    return content, text + (f"\nHand out: {output}" if output else "")


@command(
    randomize, options.LAYER, *p.ADDING, *p.RECONSTRUCTING[3:], p.OVERWRITE, options.PLOT,
    *options.OF_A_TABLE,
)  # fmt: skip
def add(output: Path, plot: Path | None, **chosen: Any) -> Outcome:
    """Add noise to a column of numbers. This is not differential privacy.

    --plot draws the original, noisy and reconstructed distributions, and is private.
    """
    from trajanon.io.tables.table import open_table
    from trajanon.noise.additive import plot_reconstruction, values_in

    table = open_table(table_input(), chosen["column"], chosen["keep"])
    noisy = call(ta.noise.add_noise, table)
    found = call(ta.noise.reconstruct, noisy)
    outputs.save(output, noisy, private=False)
    if plot is not None:
        original = values_in(table, chosen["column"])
        outputs.save_plot(
            plot, lambda: plot_reconstruction(found.histogram, chosen["column"], original)
        )
    return _outcome_of_reconstruction(found, output)


@command(
    randomize, options.output("table", "The CSV file for the histogram."), *p.RECONSTRUCTING,
    p.OVERWRITE, options.PLOT, *options.OF_A_TABLE,
)  # fmt: skip
def reconstruct(output: Path, plot: Path | None, **chosen: Any) -> Outcome:
    """Estimate the distribution of the true numbers from noisy ones."""
    from trajanon.noise.additive import plot_reconstruction

    found = call(ta.noise.reconstruct, table_input())
    outputs.save(output, found.histogram, private=False)
    outputs.save_plot(plot, lambda: plot_reconstruction(found.histogram, chosen["column"], None))
    return _outcome_of_reconstruction(found, output)


def _outcome_of_reconstruction(found: "ta.noise.Reconstruction", output: Path) -> Outcome:
    text = (
        f"The values are as hard to guess as one from a range of {found.privacy:.4g} (2^h). "
        f"A noisy value gives away {found.given_away:.0%} of that.\nThis is not differential "
        f"privacy: an extreme value stays extreme.\n"
        f"Wrote the estimated distribution of the true values to {output}"
    )
    content = {"output": str(output), "privacy": found.privacy, "given_away": found.given_away}
    return {**content, "histogram": found.histogram.to_dict("records")}, text
