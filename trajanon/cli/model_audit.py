"""The commands that audit a classifier."""

from pathlib import Path
from typing import Any

import click

import trajanon as ta
from trajanon.cli import options, outputs
from trajanon.cli.commands import Outcome, call, command, table_input
from trajanon.cli.summaries import as_table
from trajanon.core import parameters as p


@click.group("model-audit")
def model_audit() -> None:
    """Find what a trained classifier gives away, before it is published."""


@command(
    model_audit, options.output("table", "A CSV file for each record's exposure.", required=False),
    *p.OF_MEMBERSHIP, p.OVERWRITE, options.PLOT, *options.OF_A_TABLE,
)  # fmt: skip
def membership(output: Path | None, plot: Path | None, **_: Any) -> Outcome:
    """Can one tell whom the classifier was trained on? --plot draws the ROC curves."""

    found = call(ta.model_audit.membership, table_input())
    outputs.save(output, found.records)
    outputs.save_plot(plot, found.plot)
    everyone = ("all are members", 0.5, 1, 2 / 3, 0.5, 0.01, 0.001)
    rows = [
        (name, *(f"{x:.3f}" for x in figures[:4]), *(f"{x:.1%}" for x in figures[4:]))
        for name, *figures in (*found.attacks.itertuples(index=False), everyone)
    ]
    headings = ("Attack", "Precision", "Recall", "F1", "AUC", "Found at 1%", "at 0.1%")
    text = (
        f"{as_table(headings, rows)}\nOn {found.compared:,} members and as many others. The last "
        "row is chance. The last two columns\nare the members found while that share of the others "
        "is taken for members."
    )
    content = {"output": output and str(output), "compared": found.compared}
    text += f"\nKeep safe: {output} (personal data)" if output else ""
    return {**content, "attacks": found.attacks.to_dict("records")}, text


@command(
    model_audit, options.output("table", "A CSV file for the figures.", required=False),
    *p.OF_ATTRIBUTES, p.OVERWRITE, *options.OF_A_TABLE,
)  # fmt: skip
def attribute(output: Path | None, **_: Any) -> Outcome:
    """Does the classifier help to guess a sensitive value from public ones?"""

    found = call(ta.model_audit.attribute, table_input())
    outputs.save(output, found)
    rows = [
        (
            r.scenario, r.people, f"{r.without:.1%}", f"{r.with_model:.1%}",
            f"{r.gain:+.1%} ({r.margin:.1%})",
            f"{r.worst_class[:20]}: {r.worst_class_gain:+.1%} ({r.worst_class_margin:.1%})",
            "yes" if r.leaks else "no",
        )
        for r in found.itertuples()
    ]  # fmt: skip
    headings = ("Scenario", "Of", "Right without", "With", "Gain (margin)", "Worst class", "Leaks")
    leaks = bool(found["leaks"].any())
    verdict = (
        "The classifier helps the adversary, beyond the 99% margin."
        if leaks
        else "No gain is beyond its 99% margin. A smaller one, or a cleverer attack, may exist."
    )
    content = {"output": output and str(output), "leaks": leaks}
    text = f"{as_table(headings, rows)}\n{verdict}"
    return {**content, "scenarios": found.to_dict("records")}, text
