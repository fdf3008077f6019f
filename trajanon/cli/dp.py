"""The commands for differential privacy."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import trajanon as ta
from trajanon.cli.console import running, show_result
from trajanon.cli.options import (
    PATH,
    call,
    inputs_argument,
    json_option,
    layer_output,
    movement_input,
    options,
    source_argument,
    table_input,
)
from trajanon.cli.summaries import as_columns, as_table, describe_dropped
from trajanon.core import parameters as p
from trajanon.core.errors import InputError, OutputError

if TYPE_CHECKING:
    from trajanon.noise.ledger import Ledger
    from trajanon.noise.result import NoisyResult

_PRIVATE = "PRIVATE, not for publication, as these figures are exact:"
_ledger_argument = click.argument("file", metavar="FILE", type=PATH)


@click.group()
def dp() -> None:
    """Publish counts and means with differential privacy, within a budget."""


@dp.group()
def ledger() -> None:
    """Keep the budget that releases are charged to."""


@ledger.command()
@_ledger_argument
@options(p.BUDGET)
@json_option
def create(file: Path, **_: Any) -> None:
    """Start a budget, for all the releases about the same people."""
    with running():
        made = call(ta.noise.create_ledger, file)
    _show_ledger(made)


@ledger.command()
@_ledger_argument
@json_option
def show(file: Path, **_: Any) -> None:
    """Show the budget, the charges and what is left."""
    with running():
        found = ta.noise.read_ledger(file)
    _show_ledger(found)


def _show_ledger(found: "Ledger") -> None:
    totals = {name: getattr(found, name) for name in ("budget", "spent", "remaining")}
    text = as_columns([(name.title(), f"{value:.10g}") for name, value in totals.items()])
    if found.charges:
        rows = [[c["time"], c["what"], c["unit"], f"{c['epsilon']:.10g}"] for c in found.charges]
        text += "\n\n" + as_table(("Time", "Release", "Protects a", "Epsilon"), rows)
    if any(charge["unit"] != "person" for charge in found.charges):
        text += "\nFor a person with several rows or answers, those charges count several times."
    show_result({**totals, "charges": found.charges}, text)


def _check_outputs(chosen: Mapping[str, Any]) -> dict[str, Path]:
    """Before the charge, so that none is made for a result that cannot be written."""
    from trajanon.cli.outputs import input_files
    from trajanon.noise.files import check_files, files_of
    from trajanon.noise.ledger import NOTHING_SPENT

    if chosen["output"] is None:
        return {}
    files = files_of(chosen["output"], chosen.get("reports", False), bool(chosen.get("grid")))
    try:
        check_files(files, chosen["overwrite"], input_files())
    except OutputError as error:
        raise OutputError(f"{error} {NOTHING_SPENT}") from None
    return files


def _show(result: "NoisyResult", files: dict[str, Path], text: str, private: str) -> None:
    lines = [("Spent", f"{result.about['epsilon']:.10g}; {result.remaining:.10g} is left.")]
    lines += [("Hand out", ", ".join(map(str, files.values())))] if files else []
    written = {name: str(path) for name, path in files.items()}
    content = {"files": written, **result.about, "remaining": result.remaining}
    if "value" in result.table:
        content["answers"] = result.table.to_dict("records")
    content["private"] = {"note": _PRIVATE.rstrip(":"), **result.private}
    show_result(content, f"{text}\n{as_columns(lines)}\n\n{_PRIVATE}\n{private}")


def _add_counter(kind: str, help: str) -> None:
    @dp.command(kind, help=f"{help}\n\nEvery possible count gets noise, and may be negative.")
    @inputs_argument
    @layer_output
    @options(*p.COUNTING_MOVEMENT, p.OVERWRITE, p.NOISE_REPORTS)
    @click.option("--max-radius", hidden=True)  # only to say why fitted cells are refused
    @json_option
    @options(*p.READING, *p.SELECTING, *p.CLEANING, *p.RUNNING)
    def counts(**chosen: Any) -> None:
        with running():
            from trajanon.areas.zones.reading import FITTED

            if chosen["max_radius"] is not None:
                raise InputError(FITTED)
            files = _check_outputs(chosen)
            result = call(getattr(ta.noise, kind), movement_input())
            call(result.write, files["table"])
        about, cut = result.about, result.private
        clear = (result.table["count"] >= about["threshold"]).sum()
        text = (
            f"Each count is within {about['margin']:,} at 95%. One of {about['threshold']:,} or "
            f"more stands out from the noise: {clear:,} of {len(result.table):,}."
        )
        private = [
            (
                "Cut",
                f"{cut['after_cut']:,} of {cut['before_cut']:,} are counted. "
                f"{cut['people_cut']:,} of {cut['people']:,} people were over the limit.",
            ),
            ("Left out", f"{cut['without_key']:,} lack a time, or join cells that do not touch."),
            ("Dropped", describe_dropped(cut["dropped"])),
        ]
        _show(result, files, text, as_columns(private))


def _add_query(name: str, parameters: tuple[p.Parameter[Any], ...], help: str) -> None:
    is_release = name == "release"

    @dp.command(name, help=help)
    @source_argument
    @click.option("-o", "--output", type=PATH, required=is_release, help="The CSV file to write.")
    @options(*parameters, p.OVERWRITE)
    @json_option
    @options(*p.READING_FILE)
    def query(**chosen: Any) -> None:
        with running():
            files = _check_outputs(chosen)
            result = call(getattr(ta.noise, name), table_input())
            if files:
                result.write(files["table"], overwrite=chosen["overwrite"])
        rows = [
            (
                " ".join(
                    filter(None, (a.query, a.column, a.group, a.where and f"where {a.where}"))
                ),
                f"{a.value:,.7g}",
                f"{a.margin:,.4g}",
            )
            for a in result.table.itertuples()
        ]
        line = "Of {rows:,} rows, {before_cut:,} apply, {after_cut:,} within the limit."
        private = "\n".join(
            f"Query {number}: " * is_release + line.format(**each)
            for number, each in enumerate(result.private["queries"], 1)
        )
        _show(result, files, as_table(("Query", "Answer", "95% margin"), rows), private)


_add_counter("flows", "Count the moves between zones that touch.")
_add_counter("od", "Count the trips from each zone to each.")
_add_counter("visits", "Count the visits to each zone.")
_add_query("count", p.QUERYING, "Count the rows of a table.")
_add_query(
    "histogram", (p.COLUMN, p.CATEGORIES, p.BINS, *p.QUERYING), "Count the rows by category or bin."
)
_add_query("sum", (p.COLUMN, p.BOUNDS, *p.QUERYING), "Add up a column.")
_add_query("mean", (p.COLUMN, p.BOUNDS, *p.QUERYING), "Take the mean of a column.")
_add_query("release", p.RELEASING, "Answer a planned list of queries, for one charge.")
