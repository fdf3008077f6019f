"""Publish how people move without exposing anyone.

The names in `__all__` are the public API, with those of `tabular`, `masking`, `noise`,
`prediction` and `model_audit`. Every other module is internal.
"""

# In a venv of conda's Python, it cannot load once pyarrow has loaded an older libstdc++.
import sqlite3  # noqa: F401
from importlib import import_module
from typing import TYPE_CHECKING, Any

from trajanon._version import __version__
from trajanon.errors import (
    ClusterError,
    DataWarning,
    InputError,
    OutputError,
    TrajanonError,
    VerificationError,
)

if TYPE_CHECKING:
    from trajanon.cluster.connection import on_dask
    from trajanon.model.release import Release
    from trajanon.model.sequences import CellSequences
    from trajanon.model.tessellation import Tessellation
    from trajanon.model.trips import Trips
    from trajanon.model.visits import Visits
    from trajanon.pipeline.atlas import plot_release, write_atlas
    from trajanon.pipeline.demo import synthetic_city
    from trajanon.pipeline.job import anonymize
    from trajanon.pipeline.reading import read_sequences, read_trips, read_visits
    from trajanon.pipeline.release_risk import attack_release, query_release
    from trajanon.pipeline.result import Result
    from trajanon.pipeline.risk import assess_risk, mitigate, rac_curves, risk_views, unicity
    from trajanon.pipeline.steps import (
        characteristic_points,
        generalize,
        group_points,
        tessellate,
        thin_points,
    )
    from trajanon.pipeline.tradeoff import tradeoff
    from trajanon.verification.folder import verify
    from trajanon.verification.report import Verification

__all__ = [
    "CellSequences",
    "ClusterError",
    "DataWarning",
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
    "cluster.connection": ["on_dask"],
    "model.release": ["Release"],
    "model.sequences": ["CellSequences"],
    "model.tessellation": ["Tessellation"],
    "model.trips": ["Trips"],
    "model.visits": ["Visits"],
    "pipeline.atlas": ["plot_release", "write_atlas"],
    "pipeline.demo": ["synthetic_city"],
    "pipeline.job": ["anonymize"],
    "pipeline.reading": ["read_sequences", "read_trips", "read_visits"],
    "pipeline.release_risk": ["attack_release", "query_release"],
    "pipeline.result": ["Result"],
    "pipeline.risk": ["assess_risk", "mitigate", "rac_curves", "risk_views", "unicity"],
    "pipeline.steps": [
        "characteristic_points",
        "generalize",
        "group_points",
        "tessellate",
        "thin_points",
    ],
    "pipeline.tradeoff": ["tradeoff"],
    "verification.folder": ["verify"],
    "verification.report": ["Verification"],
}
_PACKAGES = ("masking", "model_audit", "noise", "prediction", "tabular")


def __getattr__(name: str) -> Any:
    if name in _PACKAGES:
        return import_module(f"trajanon.{name}")
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"trajanon.{module}"), name)
    raise AttributeError(f"module 'trajanon' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, *_PACKAGES]
