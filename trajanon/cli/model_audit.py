"""The commands that audit a classifier."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from trajanon.cli.console import running, show_result
from trajanon.cli.options import PATH, json_option, options, plot_option
from trajanon.cli.summaries import as_table
from trajanon.cli.table import load, source_argument
from trajanon.core import parameters as p

if TYPE_CHECKING:
    from trajanon.io.tables.table import Table


@click.group("model-audit")
def model_audit() -> None:
    """Find what a trained classifier gives away, before it is published."""


def _load(
    source: str, chosen: Mapping[str, Any], output: Path | None, plot: Path | None
) -> "Table":
    from trajanon.output.private_files import check_table_name
    from trajanon.reports.plots import check_plot_name

    if output is not None:
        check_table_name(output)
    if plot is not None:
        check_plot_name(plot)
    return load(source, chosen, output, plot)


@model_audit.command()
@source_argument
@click.option("-o", "--output", type=PATH, help="A CSV file for each record's exposure.")
@options(*p.OF_MEMBERSHIP, p.OVERWRITE)
@plot_option
@json_option
@options(*p.READING_FILE)
def membership(
    source: str, output: Path | None, plot: Path | None, as_json: bool, **chosen: Any
) -> None:
    """Can one tell whom the classifier was trained on? --plot draws the ROC curves."""
    with running():
        from trajanon.model_audit import membership
        from trajanon.output.table_files import write_csv_frame
        from trajanon.reports.plots import save_privately

        found = membership(
            _load(source, chosen, output, plot), **p.values_of(p.OF_MEMBERSHIP, chosen)
        )
        if output is not None:
            write_csv_frame(output, found.records)
        if plot is not None:
            save_privately(found.plot(), plot)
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
    show_result(as_json, {**content, "attacks": found.attacks.to_dict("records")}, text)


@model_audit.command()
@source_argument
@click.option("-o", "--output", type=PATH, help="A CSV file for the figures.")
@options(*p.OF_ATTRIBUTES, p.OVERWRITE)
@json_option
@options(*p.READING_FILE)
def attribute(source: str, output: Path | None, as_json: bool, **chosen: Any) -> None:
    """Does the classifier help to guess a sensitive value from public ones?"""
    with running():
        from trajanon.model_audit import attribute
        from trajanon.output.table_files import write_csv_frame

        found = attribute(
            _load(source, chosen, output, None), **p.values_of(p.OF_ATTRIBUTES, chosen)
        )
        if output is not None:
            write_csv_frame(output, found)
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
    show_result(as_json, {**content, "scenarios": found.to_dict("records")}, text)
