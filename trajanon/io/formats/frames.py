"""DataFrames, GeoDataFrames and MovingPandas' trajectories. The caller's object is only read."""

import re
from collections.abc import Collection, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import shapely

from trajanon.core.errors import InputError
from trajanon.io.detection import names
from trajanon.io.options import Reading
from trajanon.io.sheet import SAMPLE_ROWS, Sheet, distinct_names
from trajanon.io.values.text import as_text


def read_object(data: Any, reading: Reading) -> Sheet:
    name = f"the {type(data).__name__}"
    if isinstance(data, pa.Table):
        table = data.rename_columns(distinct_names(data.column_names, name))
        return Sheet(name, None, "Arrow table", table)
    if isinstance(data, pd.DataFrame):
        return _read_frame(data, name, {})
    if type(data).__module__.startswith("movingpandas"):
        return _read_trajectories(getattr(data, "trajectories", [data]), name, reading)
    if type(data).__module__.startswith("dask"):
        raise InputError("A table cannot be a Dask collection here. Give its .compute().")
    raise InputError(
        f"The type {type(data).__name__} cannot be read. Give a path, a DataFrame, a GeoDataFrame "
        "or a TrajectoryCollection, or a list of them."
    )


def _read_trajectories(trajectories: Sequence[Any], name: str, reading: Reading) -> Sheet:
    if not trajectories:
        raise InputError(f"There is no trajectory in {name}. Check how it was made.")
    frame = pd.concat([trajectory.df for trajectory in trajectories])
    sizes = [len(trajectory.df) for trajectory in trajectories]

    def of_each(attribute: str) -> Any:
        return np.repeat(np.array([getattr(t, attribute) for t in trajectories], object), sizes)

    own = {"trajectory time": frame.index, "trajectory id": of_each("id")}
    if any(trajectory.obj_id is not None for trajectory in trajectories):
        # obj_id is the column that the user declared as the moving object, so it is the person.
        frame = frame.drop(columns=names.matching(map(str, frame.columns), ["objid"]))
        own["obj_id"] = of_each("obj_id")
    known = {"time": "trajectory time", "trip": "trajectory id"}
    known |= {"person": "obj_id"} if "obj_id" in own else {}
    first = trajectories[0]
    if frame.geometry.isna().any() and {first.x, first.y} <= set(frame.columns):
        # A trajectory made from x and y columns fills its geometry only on demand.
        own[frame.geometry.name] = shapely.points(frame[[first.x, first.y]].to_numpy(float))
    frame = frame.reset_index(drop=True).assign(**own)
    sheet = _read_frame(frame.set_geometry(first.df.geometry.name, crs=first.df.crs), name, known)

    id_column = str(first.get_traj_id_col())
    if "person" in known or reading.person_from or not _look_split(trajectories):
        return sheet
    is_taken = reading.user_column is None and names.matching([id_column], names.PERSON)
    if is_taken or reading.user_column == id_column:
        raise InputError(
            f'The ids in "{id_column}" of {name} look like pieces that MovingPandas has split, and '
            "as people they would void the guarantee. Pass the trajectories before they are split, "
            "or name the column of real people with `user_column`."
        )
    return sheet


def _look_split(trajectories: Sequence[Any]) -> bool:
    """Whether the trajectories look like pieces made by a MovingPandas splitter.

    Splitting renames ann to ann_0, ann_1 and so on, and those pieces never overlap in time.
    """
    spans: dict[str, list[tuple[Any, Any]]] = {}
    for trajectory in trajectories:
        if not (piece := re.fullmatch(r"(.+?)(_\d[\d :.+-]*)+", str(trajectory.id))):
            return False
        spans.setdefault(piece[1], []).append((trajectory.df.index[0], trajectory.df.index[-1]))
    in_turn = [one[1] <= next_[0] for own in spans.values() for one, next_ in pairwise(sorted(own))]
    return bool(in_turn) and all(in_turn)


def _read_frame(frame: pd.DataFrame, name: str, known: dict[str, str]) -> Sheet:
    labels = [str(label) for label in frame.columns]
    values: list[Any] = [frame.iloc[:, at] for at in range(len(labels))]
    for level, label in enumerate(frame.index.names):
        index = frame.index.get_level_values(level)
        label = "timestamp" if label is None and isinstance(index, pd.DatetimeIndex) else label
        if label is not None and str(label) not in labels:
            labels.append(str(label))
            values.append(pd.Series(index))
    columns = dict(zip(distinct_names(labels, name), values, strict=True))

    def load(wanted: Sequence[str], _numeric: Collection[str]) -> pa.Table:
        return pa.table({column: to_arrow(columns[column]) for column in wanted})

    crs = None
    if (active := getattr(frame, "active_geometry_name", None)) in frame.columns:
        known = {**known, "geometry": list(columns)[labels.index(str(active))]}
        crs = frame.crs and frame.crs.to_wkt()
    sample = pa.table(
        {column: to_arrow(series.iloc[:SAMPLE_ROWS]) for column, series in columns.items()}
    )
    has_header = list(frame.columns) != list(range(len(frame.columns)))
    return Sheet(name, None, type(frame).__name__, sample, load, has_header, crs, known)


def to_arrow(series: pd.Series) -> pa.Array:
    if series.dtype.kind in "iufbMm" or isinstance(series.dtype, pd.StringDtype):
        return pa.array(series.array, from_pandas=True)
    values = series.to_numpy(object, na_value=None)
    if pd.api.types.infer_dtype(values) == "string":
        return pa.array(values, pa.string())
    is_shape = [isinstance(value, shapely.Geometry) for value in values]
    if any(is_shape):
        return pa.array(shapely.to_wkb(np.where(is_shape, values, None)), pa.binary())
    # As text, because Arrow would refuse ids of mixed types, and convert all times to one zone.
    return pa.array([as_text(value) for value in values], pa.string())
