"""The command that moves points."""

from pathlib import Path
from typing import Any

import trajanon as ta
from trajanon.cli import options, outputs
from trajanon.cli.commands import Outcome, call, command, table_input
from trajanon.cli.summaries import as_columns, describe_dropped
from trajanon.core import parameters as p
from trajanon.core.errors import InputError

_FIGURES = {
    "distance": ("Moved", "metres"),
    "k": ("Spatial k", "addresses are as near as the true one"),
    "k_informed": ("Informed k", "addresses are left for one who knows the settings"),
}
_FIGURES_FILE = options.output(
    "table", "A private CSV file with each point's distance and k.", False, "--figures"
)


@command(
    None, options.LAYER, *p.MASKING, _FIGURES_FILE, p.OVERWRITE, *options.OF_A_TABLE,
    *p.READING_POINTS,
)  # fmt: skip
def mask(output: Path, figures: Path | None, **chosen: Any) -> Outcome:
    """Move each point of a layer to a random place: in a ring around it, or by Laplace noise.

    Points at one place move together. The output has the new points and the --keep columns,
    shuffled.
    """
    move = ta.masking.donut if chosen["method"] == "donut" else ta.masking.planar_laplace
    _check_flags(p.DONUT if chosen["method"] == "donut" else p.PLANAR_LAPLACE, chosen)
    result = call(move, table_input())
    outputs.save(figures, result.figures)
    result.write(output, overwrite=chosen["overwrite"])
    summary = result.summary
    lines = [
        ("Masked", f"{summary['masked']:,} of {summary['read']:,} points."),
        ("Left out", describe_dropped(summary["left_out"])),
    ]
    for name, (heading, what) in _FIGURES.items():
        if name in summary:
            spread = "{lowest:,.0f} to {highest:,.0f} {}; the median is {median:,.0f}."
            lines.append((heading, spread.format(what, **summary[name])))
    promise = "masking lowers the risk, but guarantees nothing"
    if chosen["method"] == "laplace":
        promise = f"places {1 / chosen['epsilon']:,.0f} m apart are alike within a factor of e"
    lines += [("Hand out", f"{output} ({promise})")]
    lines += [("Keep safe", f"{figures} (personal data)")] if figures else []
    content = {"output": str(output), "figures": figures and str(figures), **summary}
    return content, as_columns(lines)


def _check_flags(own: tuple[p.Parameter[Any], ...], chosen: dict[str, Any]) -> None:
    method, names = f"--method {chosen['method']}", [parameter.name for parameter in own]
    for parameter in own:
        if parameter.required and chosen[parameter.name] is None:
            raise InputError(f"{method} needs {parameter.flag}. Give it.")
    for parameter in p.MASKING[1:]:
        if parameter.name not in names and chosen[parameter.name] is not None:
            reason = ", as rejecting a draw would void its guarantee" * (own is p.PLANAR_LAPLACE)
            raise InputError(f"{method} takes no {parameter.flag}{reason}. Leave it out.")
