"""The command that compares settings."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import trajanon as ta
from trajanon.cli import options, outputs
from trajanon.cli.commands import Outcome, call, command, movement_input
from trajanon.cli.summaries import as_table
from trajanon.core import parameters as p
from trajanon.core.errors import InputError

_SIZES = (p.MAX_RADIUS, p.GRID)


@command(
    None, options.output("", "The folder for table and plot."), *p.COMPARING, p.BY, p.OVERWRITE,
    *options.OF_TRIPS,
)  # fmt: skip
def tradeoff(output: Path, **chosen: Any) -> Outcome:
    """Compare the risk and utility of many settings, and recommend one.

    Each combination of the lists is tried. The output has exact figures, so keep it private.
    """
    table_file, plot = output / "tradeoff.csv", output / "tradeoff.png"
    import pyarrow as pa

    from trajanon.publication.tradeoff.plot import plot_tradeoff

    if output.is_file():
        raise InputError(f"{output} is a file. Name a folder.")
    outputs.check((table_file, "table"), (plot, "plot"))
    frame = call(ta.tradeoff, movement_input())
    outputs.save(table_file, frame.round(6))
    outputs.save_plot(plot, lambda: plot_tradeoff(frame, chosen["goal"]))
    rows = pa.table(frame.round(6)).to_pylist()
    (best,) = (row for row in rows if row["recommended"])
    content = {"output": str(table_file), "plot": str(plot), "goal": chosen["goal"]}
    text = f"{_describe(rows, best, chosen['goal'])}\nKeep safe: {table_file} and {plot}"
    return {**content, "recommended": best, "settings": rows}, text


def _describe(rows: list[dict[str, Any]], best: Mapping[str, Any], goal: str) -> str:
    from trajanon.products.registry import METHODS

    sizes = [size for size in _SIZES if size.name in best]
    front = [
        (
            row["method"], row["k"], *(f"{row[size.name]:g} m" for size in sizes),
            f"{row['kept']:.0%}", f"{row['utility'] or 0:.2f}",
            f"{row['mean_risk_before']:.3f}", f"{row['mean_risk_after']:.3f}",
        )
        for row in rows
        if row["unbeaten"]
    ]  # fmt: skip
    headings = (
        "Method",
        "k",
        *["Cells"] * len(sizes),
        "Kept",
        "Utility",
        "Mean risk before",
        "after",
    )
    flags = "".join(f" {size.flag} {best[size.name]:g}" for size in sizes)
    what = "trips" if best["moves_kept"] is None else "moves"
    why = f"It has the largest k that keeps half of the {what}, on the finest cells that do."
    if best["kept"] < 0.5:
        why = "None of these keeps half, and this is the most useful. Try larger cells."
    # publish takes only the methods that make routes.
    command = "anonymize" if METHODS[best["method"]].is_rounded else "publish"
    return (
        f"Of {len(rows):,} settings, no other beats these in k, cell size and utility ({goal}):\n"
        f"{as_table(headings, front)}\n"
        f"Recommended: --method {best['method']} -k {best['k']}{flags}\n{why}\n"
        f"Give {command} the other flags that you gave here. Whether k is enough is up to you."
    )
