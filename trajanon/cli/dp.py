"""The commands for differential privacy."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import click

import trajanon as ta
from trajanon.cli import options, outputs
from trajanon.cli.commands import Outcome, call, command, movement_input, table_input
from trajanon.cli.summaries import as_columns, as_table, describe_dropped
from trajanon.core import parameters as p
from trajanon.core.errors import InputError, OutputError

_PRIVATE = "PRIVATE, not for publication, as these figures are exact:"
_ledger_argument = click.argument("file", metavar="FILE", type=options.PATH)


@click.group()
def dp() -> None:
    """Publish counts and means with differential privacy, within a budget."""


@dp.group()
def ledger() -> None:
    """Keep the budget that releases are charged to."""


@command(ledger, _ledger_argument, p.BUDGET)
def create(file: Path, **_: Any) -> Outcome:
    """Start a budget, for all the releases about the same people."""
    made = call(ta.noise.create_ledger, file)
    return _outcome_of_ledger(made)


@command(ledger, _ledger_argument)
def show(file: Path, **_: Any) -> Outcome:
    """Show the budget, the charges and what is left."""
    found = ta.noise.read_ledger(file)
    return _outcome_of_ledger(found)


def _outcome_of_ledger(found: "ta.noise.Ledger") -> Outcome:
    totals = {name: getattr(found, name) for name in ("budget", "spent", "remaining")}
    text = as_columns([(name.title(), f"{value:.10g}") for name, value in totals.items()])
    if found.charges:
        rows = [[c["time"], c["what"], c["unit"], f"{c['epsilon']:.10g}"] for c in found.charges]
        text += "\n\n" + as_table(("Time", "Release", "Protects a", "Epsilon"), rows)
    if any(charge["unit"] != "person" for charge in found.charges):
        text += "\nFor a person with several rows or answers, those charges count several times."
    return {**totals, "charges": found.charges}, text


def _check_outputs(chosen: Mapping[str, Any]) -> dict[str, Path]:
    """Before the charge, so that none is made for a result that cannot be written."""
    from trajanon.noise.ledger import NOTHING_SPENT
    from trajanon.noise.result import check_files, files_of

    if chosen["output"] is None:
        return {}
    files = files_of(chosen["output"], chosen.get("reports", False), bool(chosen.get("grid")))
    try:
        check_files(files, chosen["overwrite"], outputs.input_files())
    except OutputError as error:
        raise OutputError(f"{error} {NOTHING_SPENT}") from None
    return files


def _outcome(
    result: "ta.noise.NoisyResult", files: dict[str, Path], text: str, private: str
) -> Outcome:
    lines = [("Spent", f"{result.about['epsilon']:.10g}; {result.remaining:.10g} is left.")]
    lines += [("Hand out", ", ".join(map(str, files.values())))] if files else []
    written = {name: str(path) for name, path in files.items()}
    content = {"files": written, **result.about, "remaining": result.remaining}
    if "value" in result.table:
        content["answers"] = result.table.to_dict("records")
    content["private"] = {"note": _PRIVATE.rstrip(":"), **result.private}
    return content, f"{text}\n{as_columns(lines)}\n\n{_PRIVATE}\n{private}"


_FITTED = click.option("--max-radius", hidden=True)  # only to say why fitted cells are refused


def _add_counter(kind: str, help: str) -> None:
    @command(
        dp, options.output("", options.LAYER_HELP), *p.COUNTING_MOVEMENT, p.BY, p.DRY_RUN,
        p.OVERWRITE, p.NOISE_REPORTS, _FITTED, *options.OF_TRIPS, name=kind,
        help=f"{help}\n\nEvery possible count gets noise, and may be negative.",
    )  # fmt: skip
    def counts(**chosen: Any) -> Outcome:
        from trajanon.areas.zones.reading import FITTED

        if chosen["max_radius"] is not None:
            raise InputError(FITTED)
        if chosen["dry_run"]:
            found = call(ta.noise.preview, kind, movement_input())
            left = ta.noise.read_ledger(chosen["ledger"]).remaining
            people = "1 person" if found["people"] == 1 else f"{found['people']:,} people"
            return {**found, "remaining": left}, (
                f"Each of {found['counts']:,} counts would be within {found['margin']:,} at 95%. "
                f"Only one of {found['threshold']:,} or more would stand out from the noise, which "
                f"takes {people} at the least.\nIf few rows are that busy, use larger zones, fewer "
                "slots, a lower --max-per-person or a higher --epsilon. The ledger has "
                f"{left:.10g} left{', which is too little' * (left < chosen['epsilon'])}. "
                "No trip was read, and nothing was spent."
            )
        files = _check_outputs(chosen)
        result = call(getattr(ta.noise, kind), movement_input())
        call(result.write, files["table"])
        about, cut = result.about, result.private
        clear = (result.table["count"] >= about["threshold"]).sum()
        text = (
            f"Each count is within {about['margin']:,} at 95%. One of {about['threshold']:,} or "
            f"more stands out from the noise: {clear:,} of {len(result.table):,}."
        )
        if "page" in files and not about["period"]:
            text += " The page states no dates, as they would come from the data: give --period."
        private = [
            (
                "Cut",
                f"{cut['after_cut']:,} of {cut['before_cut']:,} are counted. "
                f"{cut['people_cut']:,} of {cut['people']:,} people were over the limit.",
            ),
            ("Left out", f"{cut['without_key']:,} lack a time or a stated group, or skip a cell."),
            ("Dropped", describe_dropped(cut["dropped"])),
        ]
        return _outcome(result, files, text, as_columns(private))


def _add_query(name: str, parameters: tuple[p.Parameter[Any], ...], help: str) -> None:
    is_release = name == "release"

    @command(
        dp, options.output("", "The CSV file to write.", is_release), *parameters, p.OVERWRITE,
        *options.OF_A_TABLE, name=name, help=help,
    )  # fmt: skip
    def query(**chosen: Any) -> Outcome:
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
        return _outcome(result, files, as_table(("Query", "Answer", "95% margin"), rows), private)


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
