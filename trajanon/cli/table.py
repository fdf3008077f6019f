"""The commands for tables."""

from pathlib import Path
from typing import Any

import click

import trajanon as ta
from trajanon.cli import options, outputs
from trajanon.cli.commands import Outcome, call, command, table_input
from trajanon.cli.summaries import as_columns, as_table, describe_check, describe_table
from trajanon.core import parameters as p
from trajanon.core.errors import InputError


@click.group()
def table() -> None:
    """Anonymize, check and attack tables."""


@command(
    table, options.SOURCE, options.LAYER, *p.TABLE_ANONYMIZING, p.OVERWRITE, p.TABLE_REPORTS,
    *p.READING_TABLE,
)  # fmt: skip
def anonymize(output: Path, **chosen: Any) -> Outcome:
    """Generalize a table until k people share each combination of its quasi-identifiers.

    Only the columns in --quasi, --sensitive and --keep are published.
    """
    from trajanon.tabular.result import check_files, report_beside

    check_files(output, chosen["overwrite"], chosen["reports"])
    report = report_beside(output) if chosen["reports"] else None
    outputs.check((report, "any"))
    result = call(ta.tabular.anonymize, table_input())
    call(result.write, output)
    content = {"output": str(output), "report": report and str(report), **result.summary}
    return content, describe_table(result.summary, output, report)


@command(
    table, options.output("table", "A CSV file for all the classes at fault.", required=False),
    *p.TABLE_CHECKING, p.OVERWRITE, *options.OF_A_TABLE, p.TIME_FORMAT,
)  # fmt: skip
def check(output: Path | None, **chosen: Any) -> Outcome:
    """Measure k, l and t of any table, and list the classes at fault.

    It fails if the table misses the -k, --l-diversity or --t-closeness that is given. With
    any of them, a --sensitive column needs an l of 2, unless --l-diversity says otherwise.
    """
    import pandas as pd

    found = call(ta.tabular.check, table_input())
    if output is not None:
        values = pd.DataFrame(found.faults["values"].tolist()).add_prefix("quasi_")
        outputs.save(output, found.faults.drop(columns="values").join(values))
    content = {"output": output and str(output), **found.to_dict()}
    return content, describe_check(content, chosen)


@command(table, options.CSV, *p.TABLE_RISK, p.OVERWRITE, options.PLOT, *options.OF_A_TABLE)
def risk(output: Path, plot: Path | None, **_: Any) -> Outcome:
    """Find each row's risk of re-identification, and the columns that cause it.

    The output is personal data. --plot draws the RAC curves.
    """
    import numpy as np

    from trajanon.risk.people import curves_of, summarize
    from trajanon.risk.plots import plot_curves_by_knowledge

    risks = call(ta.tabular.assess_risk, table_input())
    outputs.save(output, risks)
    of_person, owned = risks.filter(like="risk_"), np.ones(len(risks))
    if "user_id" in risks:
        rows = of_person.groupby(risks["user_id"])
        of_person, owned = rows.max(), rows.size().to_numpy()
    curves = [curves_of(own.to_numpy(), owned) for _, own in of_person.items()]
    figures = [summarize(own.to_numpy(), owned) for _, own in of_person.items()]
    outputs.save_plot(plot, lambda: plot_curves_by_knowledge(curves, "user_id" in risks))
    lines = [
        (known, f"{f['singled_out']:.1%}", f"{f['mean_risk']:.3f}", f"{f['rac_u_area']:.3f}")
        for known, f in enumerate(figures, 1)
    ]
    text = as_table(("Columns known", "Singled out", "Mean risk", "RAC area"), lines)
    by_knowledge = [
        {"knowledge": known, **found, "curves": curve.to_dict("records")}
        for known, (found, curve) in enumerate(zip(figures, curves, strict=True), 1)
    ]
    content = {"output": str(output), "rows": len(risks), **figures[-1]}
    return (
        {**content, "by_knowledge": by_knowledge},
        f"{text}\nKeep safe: {output} (personal data)",
    )


@command(
    table, options.SOURCE, click.argument("register", metavar="REGISTER"),
    options.output("table", "A CSV file with a row for each of the register.", required=False),
    *p.LINKING, p.OVERWRITE, *p.READING_FILE, p.TIME_FORMAT,
)  # fmt: skip
def link(output: Path | None, **chosen: Any) -> Outcome:
    """Look up the people of a register, such as a list of voters, in a published table.

    The output is personal data. The flags that say how to read are for INPUT; the register takes
    only --decimal and --time-format.
    """
    same = {name: chosen[name] for name in ("decimal", "time_format")}
    found = call(ta.tabular.link, table_input(), ta.Input(chosen["register"], **same))
    outputs.save(output, found)
    secrets = found.columns[len(found.columns) - len(chosen["sensitive"] or ()) :]
    counts = {
        "register_rows": len(found),
        "matched": int((found["matches"] > 0).sum()),
        "one_match": int((found["matches"] == 1).sum()),
        "reidentified": int(((found["matches"] == 1) & (found["lookalikes"] == 0)).sum()),
        "disclosed": int(found[secrets].notna().any(axis=1).sum()),
    }
    highest = float(found["probability"].max())
    lines = [
        ("Looked up", "{register_rows:,} rows, of which {matched:,} match some row."),
        ("One match", "{one_match:,}, and {reidentified:,} of them are unique in the register."),
        ("Disclosed", "{disclosed:,} match only one sensitive value."),
    ][: 2 + bool(len(secrets))]
    lines = [(heading, text.format(**counts)) for heading, text in lines]
    lines += [("Highest risk", f"{highest:.3f}")]
    lines += [("Keep safe", f"{output} (personal data)")] if output else []
    content = {"output": output and str(output), **counts, "highest_probability": highest}
    return content, as_columns(lines)


@command(table, options.LAYER, *p.PSEUDONYMIZING, p.OVERWRITE, *options.OF_A_TABLE)
def pseudonymize(output: Path, **chosen: Any) -> Outcome:
    """Replace identifiers with keyed tokens, or mask them. The result is still personal data."""
    from trajanon.io.tables.table import open_table
    from trajanon.tabular.pseudonyms import STILL_PERSONAL

    if chosen["key_file"] and Path(chosen["key_file"]).resolve() == output.resolve():
        raise InputError("The output would replace the key. Give it another name.")
    data = open_table(table_input(), chosen["identifiers"], chosen["mask"], chosen["drop"])
    frame = call(ta.tabular.pseudonymize, data)
    outputs.save(output, frame)
    done = {role: data.find(chosen[role], "") for role in ("identifiers", "mask", "drop")}
    done["unchanged"] = [c for c in data.columns if not any(c in own for own in done.values())]
    headings = ("Tokens", "Masked", "Dropped", "Unchanged")
    lines = [(h, ", ".join(own)) for h, own in zip(headings, done.values(), strict=True) if own]
    lines += [("Keep safe", f"{output} ({len(frame):,} rows, still personal data)")]
    content = {"output": str(output), "rows": len(frame), **done, "note": STILL_PERSONAL}
    return content, as_columns(lines)
