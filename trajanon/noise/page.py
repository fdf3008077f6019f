"""Maps of noisy counts. Counts that noise alone could have made are left off."""

import base64
import io
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from trajanon.core.kernels import Ints
from trajanon.noise.contributions import Keys
from trajanon.reports import maps
from trajanon.reports.pages import render
from trajanon.reports.print_map import label_cells

_ASPECT = 1.35
_MOST_ROWS = 12


def render_noisy_atlas(about: Mapping[str, Any], keys: Keys, counts: Ints) -> str:
    """`counts` is by slot and row of `cells`."""
    zones, slots, cells = keys.zones, keys.slots, keys.cells
    shown = np.where(counts >= about["threshold"], counts, 0)
    on_map = cells.max(axis=1) < len(zones)
    drawn = shown[:, on_map]
    weights = _traffic(cells[on_map], drawn.sum(axis=0), len(zones))
    sheet = maps.MapSheet(zones.seeds, zones.shapes, weights, _ASPECT, joins_ends=True)
    sheet.look_at(sheet.whole)
    names, sections = zones.names.to_pylist(), []
    labels = [*names, "Outside"]
    for slot, own, arrows in zip(slots, shown, drawn, strict=True):
        picture = _picture(sheet, names, cells[on_map], arrows, drawn) if arrows.any() else None
        top = np.argsort(-own, kind="stable")[: min(_MOST_ROWS, np.count_nonzero(own))]
        sections.append(
            {
                "slot": slot,
                "shown": int(np.count_nonzero(own)),
                "picture": picture,
                "rows": [([labels[cell] for cell in cells[at]], int(own[at])) for at in top],
            }
        )
    return render(
        "noisy.html", about=about, product=keys.product, sections=sections, keys=len(cells)
    )


def _traffic(cells: Ints, counts: Ints, zones: int) -> Ints:
    return np.bincount(cells.ravel(), np.repeat(counts, cells.shape[1]), zones)


def _picture(
    sheet: maps.MapSheet, names: list[str], cells: Ints, own: Ints, every_slot: Ints
) -> str:
    from matplotlib.figure import Figure
    from matplotlib.lines import Line2D
    from matplotlib.patches import Patch

    figure = Figure((8, 8 / _ASPECT))
    axes, most = figure.add_axes((0.002, 0.002, 0.996, 0.996)), int(every_slot.max())
    keys: list[Any]
    if cells.shape[1] == 1:
        steps = np.geomspace(every_slot[every_slot > 0].min(), most, 6)[:-1].round()
        lows = sorted({_two_figures(int(step)) for step in steps})
        sheet.draw_cells(axes, np.take(maps.SHADES, np.searchsorted(lows, own, "right")), 0.6)
        labels = ["within the noise", *(f"from {low:,}" for low in lows)]
        pairs = zip(maps.SHADES, labels, strict=False)
        keys = [Patch(facecolor=shade, edgecolor="0.7", label=label) for shade, label in pairs]
    else:
        flows = pd.DataFrame({"origin": cells[:, 0], "target": cells[:, 1], "count": own})
        flows = flows[(own > 0) & (cells[:, 0] != cells[:, 1])].assign(jump=False)
        width_of_one = sheet.width / 110 / most
        sheet.draw_cells(axes, "#fffdf7", 0.6)
        sheet.draw_arrows(axes, flows, width_of_one)
        points = 8 * 72 / sheet.width * width_of_one
        keys = [
            Line2D(
                [], [], color=sheet.colour_of(count * width_of_one), linewidth=count * points,
                label=f"{count:,.0f}", solid_capstyle="butt",
            )
            for count in dict.fromkeys(maps.round_down(max(most / part, 1)) for part in (1, 2.5))
        ]  # fmt: skip
    sheet.frame(axes)
    label_cells(axes, sheet, names, _traffic(cells, own, len(names)), _MOST_ROWS)
    axes.legend(handles=keys, loc="upper right", fontsize=8, edgecolor="none")
    content = io.BytesIO()
    figure.savefig(content, format="png", dpi=150)
    return base64.b64encode(content.getvalue()).decode()


def _two_figures(number: int) -> int:
    """Rounded down."""
    return number - number % int(10 ** max(len(str(number)) - 2, 0))
