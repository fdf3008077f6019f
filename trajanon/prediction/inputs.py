"""What a learner is given about people."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trajanon.core.errors import InputError
from trajanon.core.kernels import Floats
from trajanon.core.ragged import Ragged
from trajanon.prediction.company import Company
from trajanon.prediction.features import Features
from trajanon.prediction.lstm import UNKNOWN, Routes


def matrix_of(features: Features, names: list[str]) -> Floats:
    if missing := set(names) - set(features.values):
        lacking = {"distance": "coordinates", "daily_visits": "a time for each visit"}
        needs = " and ".join(what for name, what in lacking.items() if name in missing)
        raise InputError(
            f"The model needs {needs or 'other features'}, which this input lacks. Give it input "
            "of the kind that it was trained on, or train one on this kind."
        )
    return np.column_stack([features.values[name] for name in names]).astype(np.float64)


def routes_of(company: Company, known_places: pa.Array) -> Routes:
    known = pc.index_in(company.labels, known_places).fill_null(UNKNOWN - 1).to_numpy() + 1
    lengths = np.diff(company.first_visit, append=len(company.own.place))
    return Routes(Ragged.from_lengths(known[company.own.place], lengths), company.visitors())
