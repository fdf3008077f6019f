"""What all plots share. They are drawn without pyplot, so no window or global state is involved."""

import io
from pathlib import Path
from typing import TYPE_CHECKING, Any

from trajanon.output.files import staged_file

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Figure
else:
    # For annotations. Importing Matplotlib is slow, and many runs never need it.
    Figure = Any

COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
"""The palette of Okabe and Ito, whose colours colour-blind readers can tell apart."""
MARKERS = "osD^vP*X"


def panels(rows: int, columns: int, size: tuple[float, float]) -> tuple[Figure, Any]:
    import matplotlib.figure

    figure = matplotlib.figure.Figure(size, layout="constrained")
    grid = figure.subplots(rows, columns, squeeze=False, sharex=True, sharey=True)
    for axes in grid.flat:
        axes.grid(color="0.9")
        axes.set_axisbelow(True)
        axes.spines[["top", "right"]].set_visible(False)
    return figure, grid


def save_plot(figure: Figure, path: Path, dpi: int, private: bool) -> None:
    # Drawn in memory first, because on a full disk Matplotlib's PDF writer hides the real error.
    figure.savefig(content := io.BytesIO(), format=path.suffix[1:].lower(), dpi=dpi)
    with staged_file(path, private) as staged:
        staged.write_bytes(content.getbuffer())
