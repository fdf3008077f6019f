"""The commands that audit a classifier."""

from pathlib import Path
from typing import Any

import click

import trajanon as ta
from trajanon.cli.console import running, show_result
from trajanon.cli.options import (
    call,
    json_option,
    options,
    output_option,
    plot_option,
    source_argument,
    table_input,
)
from trajanon.cli.summaries import as_table
from trajanon.core import parameters as p


@click.group("model-audit")
def model_audit() -> None:
    """Find what a trained classifier gives away, before it is published."""


@model_audit.command()
@source_argument
@output_option("A CSV file for each record's exposure.", required=False)
@options(*p.OF_MEMBERSHIP, p.OVERWRITE)
@plot_option
@json_option
@options(*p.READING_FILE)
def membership(output: Path | None, plot: Path | None, **_: Any) -> None:
    """Can one tell whom the classifier was trained on? --plot draws the ROC curves."""
    with running():
        from trajanon.cli import outputs

        outputs.check(table=output, plot=plot)
        found = call(ta.model_audit.membership, table_input())
        if output is not None:
            outputs.write_csv_frame(output, found.records)
        if plot is not None:
            outputs.save_privately(found.plot(), plot)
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
    show_result({**content, "attacks": found.attacks.to_dict("records")}, text)


@model_audit.command()
@source_argument
@output_option("A CSV file for the figures.", required=False)
@options(*p.OF_ATTRIBUTES, p.OVERWRITE)
@json_option
@options(*p.READING_FILE)
def attribute(output: Path | None, **_: Any) -> None:
    """Does the classifier help to guess a sensitive value from public ones?"""
    with running():
        from trajanon.cli import outputs

        outputs.check(table=output)
        found = call(ta.model_audit.attribute, table_input())
        if output is not None:
            outputs.write_csv_frame(output, found)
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
    show_result({**content, "scenarios": found.to_dict("records")}, text)
