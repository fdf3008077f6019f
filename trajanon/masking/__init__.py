"""Move points so that they do not give an address away. The names in `__all__` are public."""

from trajanon.masking.donuts import donut
from trajanon.masking.laplace import planar_laplace
from trajanon.masking.result import MaskResult

__all__ = ["MaskResult", "donut", "planar_laplace"]
