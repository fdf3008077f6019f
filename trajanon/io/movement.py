"""Reading fixes or ready sequences from CSV files."""

import io
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from trajanon.errors import InputError
from trajanon.io.ids import NO_ID, encode_ids
from trajanon.io.iso_times import parse_iso
from trajanon.io.ready_sequences import to_sequences
from trajanon.model.fixes import Fixes, Intake
from trajanon.model.sequences import CellSequences
from trajanon.model.times import NO_TIME
from trajanon.progress import stage


@dataclass(frozen=True)
class Reading:
    user_column: str | None = None
    trip_column: str | None = None
    time_column: str | None = None
    x_column: str | None = None
    y_column: str | None = None


def read_movement(source: Any, reading: Reading) -> Fixes | CellSequences:
    user, trip = reading.user_column or "user_id", reading.trip_column or "trip_id"
    time, x, y = (
        reading.time_column or "timestamp",
        reading.x_column or "lon",
        reading.y_column or "lat",
    )
    text = pa.string()
    types = {user: text, trip: text, time: text, "cells": text, x: pa.float64(), y: pa.float64()}
    options = pyarrow.csv.ConvertOptions(column_types=types)
    with stage("Reading"):
        tables = []
        for path in source if isinstance(source, list | tuple) else [source]:
            if isinstance(path, pd.DataFrame):
                path = io.BytesIO(path.to_csv(index=False).encode())
            try:
                tables.append(pyarrow.csv.read_csv(path, convert_options=options))
            except (OSError, pa.ArrowInvalid):
                raise InputError(
                    f"{path} is missing, empty or no CSV table. Check the file."
                ) from None
        table = pa.concat_tables(tables)
        needed = [user] if "cells" in table.column_names else [user, time, x, y]
        if missing := [name for name in needed if name not in table.column_names]:
            raise InputError(f"The input has no column {missing[0]}. Name the columns with flags.")
        person = encode_ids(table[user])
        trips = encode_ids(table[trip]) if trip in table.column_names else None
        intake = Intake(len(table), f'the column "{user}"')
        if "cells" in table.column_names:
            return to_sequences(person, trips, table["cells"], intake)
        times, lon, lat = parse_iso(table[time]), table[x].to_numpy(), table[y].to_numpy()
        usable = (person.codes != NO_ID) & (times.instant != NO_TIME)
        usable &= (np.abs(lon) <= 180) & (np.abs(lat) <= 90)
        intake = intake.dropping({"incomplete": int((~usable).sum())})
        rows = slice(None) if usable.all() else usable
        return Fixes(
            person.take(rows),
            trips and trips.take(rows),
            times.take(rows),
            lon[rows],
            lat[rows],
            intake,
        )
