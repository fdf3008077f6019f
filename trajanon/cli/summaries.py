"""Results in plain words."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from trajanon.verification.report import Verification

_MOST_FAULTS = 10


def describe_run(
    summary: Mapping[str, Any], verification: Verification, folder: Path, radius_chosen: bool,
    days: Sequence[str], conclusion: str | None,
) -> str:  # fmt: skip
    read, parameters = summary["read"], summary["parameters"] | summary["facts"]
    whose = f" of {read['people']:,} {_units(verification)}, as told apart by {read['people_from']}"
    if verification.unit == "trip":
        whose = ", of an unknown number of people"
    lines = {
        "Read": f"{read['rows']:,} rows: {read['trips']:,} trips{whose}.",
        **({"Days": " to ".join(days)} if days else {}),
        "Dropped": describe_dropped(summary["dropped"]),
        "Cells": f"{read['cells']:,}, as given. Their labels are published.",
        **_describe_tables(summary),
        "Verified": _promise(verification),
        "Hand out": str(folder / "public"),
        "Keep safe": f"{folder / 'private'} (personal data)",
    }
    for heading, page in (("Atlas", "public/atlas.html"), ("Sign off", "private/assessment.html")):
        lines |= {heading: str(folder / page)} if (folder / page).exists() else {}
    lines |= {"Result": conclusion} if conclusion else {}
    if read["fixes_in_trips"]:
        outside = 1 - read["fixes_in_cells"] / read["fixes_in_trips"]
        cells = f"{read['cells']:,} zones{' or stations' * ('trip_table' in parameters)}"
        if "grid" in parameters:
            cells = f"{read['cells']:,} squares of {parameters['grid']:g} m"
            cells += " are visited" * ("fitted_blocks" not in parameters)
        elif "max_radius" in parameters:
            cells = f"{read['cells']:,}, with a radius of {parameters['max_radius']:g} m"
            cells += ", chosen from the data" if radius_chosen else ""
        cells += ", as in the earlier release" * ("reused_cells" in parameters)
        what = "trips' ends" if "trip_table" in parameters else "trips' fixes"
        lines["Cells"] = f"{cells}. {outside:.1%} of the {what} lie in none."
    if "names_from_geonames" in parameters:
        lines["Names"] = (
            "Places with no district or landmark of yours are named after nearby towns."
        )
    text = as_columns(list(lines.items()))
    return text if len(summary["slots"]) == 1 else f"{text}\n\n{_describe_slots(summary)}"


def _method_of(summary: Mapping[str, Any]) -> Any:
    from trajanon.products.registry import METHODS

    return METHODS[summary["method"]]()


def _describe_tables(summary: Mapping[str, Any]) -> dict[str, str]:
    from trajanon.products.registry import TABLES

    lines = {}
    if summary["method"] is not None:
        lines["Routes" if summary["tables"] else "Kept"] = _describe_kept(summary)
    for name, table in summary["tables"].items():
        rows = f"{table['rows']:,} row{'s' * (table['rows'] != 1)}"
        text = f"{rows}, with {table['kept']:.1%} of {TABLES[name].counted}."
        if "blur" in table:
            text += f" An end's area is {table['blur']:,.0f} m off on average."
        if "matched" in table:
            text += f" {describe_matching(table)}"
        lines[name.upper() if len(name) < 3 else name.title()] = text
    if summary["not_made"]:
        reasons = (f"{name}, as {why}" for name, why in summary["not_made"].items())
        lines["Not made"] = f"{'; '.join(reasons)}."
    return lines


def describe_matching(found: Mapping[str, Any]) -> str:
    modes = found["modes"]
    rules = (f"{mode}{f' ({trips:,} trips)' * (len(modes) > 1)}" for mode, trips in modes.items())
    return f"{found['matched']:.1%} of the trips' length was matched, by {' and '.join(rules)}."


def _describe_kept(summary: Mapping[str, Any]) -> str:
    kept, method = summary["kept"], _method_of(summary)
    trips, records = f"{kept['trips_kept']:.1%} of the trips", f"{kept['distinct_records']:,}"
    if method.joins_ends:
        return f"The ends of {trips}, in {records} distinct records."
    skips = f" {kept['false_moves']:.1%} of the published moves skip a cell."
    return (
        f"{trips}, whole or in part, and {kept['moves_kept']:.1%} of their moves, in {records} "
        f"distinct records.{skips if method.may_skip_cells else ''}"
    )


def _describe_slots(summary: Mapping[str, Any]) -> str:
    kept = [] if summary["method"] is None else [_method_of(summary).counted]
    rows = [
        (s["slot"], f"{s['people']:,}", f"{s['trips']:,}", *(f"{s[f'{w}_kept']:.0%}" for w in kept))
        for s in summary["slots"]
        if s["named_in_public"]
    ]
    where = "in routes" if summary["tables"] else "kept"
    table = as_table(("Slot", "People", "Trips", *(f"{w.title()} {where}" for w in kept)), rows)
    unnamed = len(summary["slots"]) - len(rows)
    return table + (
        f"\nSlots that the release does not name: {unnamed:,}. They are in summary.json."
        if unnamed
        else ""
    )


def as_columns(lines: Sequence[tuple[str, str]]) -> str:
    width = max(len(heading) for heading, _ in lines) + 2
    return "\n".join(f"{heading:<{width}}{text}" for heading, text in lines)


def as_table(headings: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    lines = [list(map(str, row)) for row in (headings, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.rjust, line, widths)) for line in lines)


def describe_dropped(dropped: Mapping[str, int]) -> str:
    reasons = ", ".join(f"{reason}: {count:,}" for reason, count in dropped.items())
    count = sum(dropped.values())
    return f"{count:,} row{'s' * (count != 1)} ({reasons})." if dropped else "Nothing."


def _units(verification: Verification) -> str:
    return "people" if verification.unit == "person" else f"{verification.unit}s"


def _promise(verification: Verification) -> str:
    units = _units(verification)
    crowd = f"{verification.k} {'different ' * (units != 'trips')}{units} or more."
    if units != "people":
        crowd += f" {units.title()} are protected, not people."
    if verification.small_counts:
        weakness = "Small counts are allowed, so a row can still betray its owner."
        return f"Every record lies within records of {crowd} {weakness}"
    return f"Every record is published for {crowd}"


def describe_verification(verification: Verification) -> str:
    if not verification.passed:
        lines = ["FAILED. Do not publish this release.", *map(str, verification.faults)]
    elif verification.unchecked:
        lines = [
            f"No fault found in the public part, which claims: {_promise(verification)}",
            "For a full check, name the folder that holds both public/ and private/.",
        ]
    else:
        lines = [f"Passed: all promises hold. {_promise(verification)}"]
    if verification.unchecked:
        lines += ["Not checked:", *(f"  {item}" for item in verification.unchecked)]
    return "\n".join(lines)


def _reached(found: Mapping[str, Any]) -> str:
    models = ", ".join(f"{name} = {found[name]:,.10g}" for name in "kl" if found[name] is not None)
    models += "" if found["t"] is None else f", t = {found['t']:.4g}"
    return f"{models}, in {found['classes']:,} classes."


def describe_table(summary: Mapping[str, Any], output: Path, report: Path | None) -> str:
    before, after, asked = summary["risk_before"], summary["risk_after"], summary["parameters"]
    advice = ""
    if asked["method"] == "optimal" and summary["loss"] > 0.3:
        spare = "--max-suppressed 0.05 or " * (asked["max_suppressed"] < 0.05)
        advice = f" {spare}--method local may lose far less."
    lines = [
        (
            "Rows",
            f"{summary['rows_published']:,} of {summary['rows_read']:,} are published; "
            f"{summary['suppressed']:,} are suppressed.",
        ),
        (
            "Checked",
            f"{_reached(summary)} k counts {'rows' if summary['unit'] == 'row' else 'people'}.",
        ),
        (
            "Risk",
            f"Before, {before['singled_out']:.1%} of the rows could be singled out. Now the "
            f"highest risk is {after['highest']:.3g}.",
        ),
        ("Loss", f"{summary['loss']:.1%}; discernibility {summary['discernibility']:,}.{advice}"),
        ("Unchanged", ", ".join([*summary["sensitive"], *summary["keep"]])),
        ("Left out", ", ".join(summary["left_out"])),
        ("Hand out", str(output)),
        ("Keep safe", str(report or "")),
    ]
    columns = [
        (c["column"], c["hierarchy"], c["example"][:30], f"{c['loss']:.1%}")
        for c in summary["quasi"]
    ]
    headings = ("Column", "Hierarchy", "Commonest label", "Loss")
    return f"{as_columns([line for line in lines if line[1]])}\n\n{as_table(headings, columns)}"


def describe_check(found: Mapping[str, Any], asked: Mapping[str, Any]) -> str:
    if not found["classes"]:
        return "FAILED. Every row is suppressed, so there is no class to measure."
    if found["passed"]:
        is_asked = any(asked[name] is not None for name in ("k", "l_diversity", "t_closeness"))
        unit = "rows" if asked["user_column"] is None else "people"
        return f"{'Passed' if is_asked else 'Measured'}: {_reached(found)} k counts {unit}."
    faults = found["faults"][:_MOST_FAULTS]
    figures = as_table(
        ("First row", "Size", "Fails"), [(f["first_row"], f["k"], f["fails"]) for f in faults]
    )
    classes = ["Class", *(", ".join(value[:24] for value in f["values"].values()) for f in faults)]
    lines = [
        f"FAILED: {_reached(found)} At fault are {found['classes_at_fault']:,}, with "
        f"{found['rows_at_fault']:,} rows.",
        *map("  ".join, zip(figures.splitlines(), classes, strict=True)),
    ]
    return "\n".join(
        lines + ["-o FILE lists them all."] * (found["classes_at_fault"] > len(faults))
    )
