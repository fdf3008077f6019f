"""The results for tables, in plain words."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from trajanon.cli.summaries import as_columns, as_table

_MOST_FAULTS = 10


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
