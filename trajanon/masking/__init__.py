"""Move points so that they do not give an address away. The names in `__all__` are public."""

from trajanon.masking.methods import donut, planar_laplace
from trajanon.masking.result import MaskResult

__all__ = ["MaskResult", "donut", "planar_laplace"]
