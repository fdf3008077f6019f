"""Publish how people move without exposing anyone.

The names in `__all__` are the public API, with those of `tabular`, `masking`, `noise`,
`prediction` and `model_audit`. Every other module is internal.
"""

# In a venv of conda's Python, it cannot load once pyarrow has loaded an older libstdc++.
import sqlite3  # noqa: F401
from importlib import import_module
from typing import TYPE_CHECKING, Any

from trajanon._version import __version__
from trajanon.core.errors import (
    ClusterError,
    DataWarning,
    InputError,
    OutputError,
    TrajanonError,
    VerificationError,
)

if TYPE_CHECKING:
    from trajanon.areas.sequences import CellSequences
    from trajanon.areas.steps import (
        characteristic_points,
        generalize,
        group_points,
        tessellate,
        thin_points,
    )
    from trajanon.areas.voronoi.tessellation import Tessellation
    from trajanon.core.connection import on_dask
    from trajanon.inputs.inspection import inspect
    from trajanon.inputs.reading import read_sequences, read_trips, read_visits
    from trajanon.io.options import Input
    from trajanon.publication.atlas import plot_release, write_atlas
    from trajanon.publication.attacks import attack_release, query_release
    from trajanon.publication.building import anonymize
    from trajanon.publication.demo import synthetic_city
    from trajanon.publication.release import Release
    from trajanon.publication.result import Result
    from trajanon.publication.tradeoff.comparing import tradeoff
    from trajanon.risk.assessing import assess_risk, mitigate, rac_curves, risk_views, unicity
    from trajanon.trips.table import Trips
    from trajanon.trips.visits import Visits
    from trajanon.verification.folder import verify
    from trajanon.verification.report import Verification

__all__ = [
    "CellSequences",
    "ClusterError",
    "DataWarning",
    "Input",
    "InputError",
    "OutputError",
    "Release",
    "Result",
    "Tessellation",
    "TrajanonError",
    "Trips",
    "Verification",
    "VerificationError",
    "Visits",
    "__version__",
    "anonymize",
    "assess_risk",
    "attack_release",
    "characteristic_points",
    "generalize",
    "group_points",
    "inspect",
    "mitigate",
    "on_dask",
    "plot_release",
    "query_release",
    "rac_curves",
    "read_sequences",
    "read_trips",
    "read_visits",
    "risk_views",
    "synthetic_city",
    "tessellate",
    "thin_points",
    "tradeoff",
    "unicity",
    "verify",
    "write_atlas",
]

# Imported on first use, so that `trajanon --help` does not wait for numba and pandas.
_MODULES = {
    "areas.sequences": "CellSequences",
    "areas.steps": "characteristic_points generalize group_points tessellate thin_points",
    "areas.voronoi.tessellation": "Tessellation",
    "core.connection": "on_dask",
    "inputs.inspection": "inspect",
    "inputs.reading": "read_sequences read_trips read_visits",
    "io.options": "Input",
    "publication.atlas": "plot_release write_atlas",
    "publication.attacks": "attack_release query_release",
    "publication.building": "anonymize",
    "publication.demo": "synthetic_city",
    "publication.release": "Release",
    "publication.result": "Result",
    "publication.tradeoff.comparing": "tradeoff",
    "risk.assessing": "assess_risk mitigate rac_curves risk_views unicity",
    "trips.table": "Trips",
    "trips.visits": "Visits",
    "verification.folder": "verify",
    "verification.report": "Verification",
}
_PACKAGES = ("masking", "model_audit", "noise", "prediction", "tabular")


def __getattr__(name: str) -> Any:
    if name in _PACKAGES:
        return import_module(f"trajanon.{name}")
    for module, names in _MODULES.items():
        if name in names.split():
            return getattr(import_module(f"trajanon.{module}"), name)
    raise AttributeError(f"module 'trajanon' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, *_PACKAGES]
