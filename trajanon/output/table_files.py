"""Writing a table or a layer, in the format that its file extension names."""

import os
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import shapely

from trajanon.core.earth import WGS84
from trajanon.core.errors import InputError
from trajanon.io.sheet import distinct_names
from trajanon.io.values.text import to_given_text
from trajanon.output.csv_writer import write_spreadsheet_csv
from trajanon.output.files import LAYER_ENDINGS, staged_file

_KEPT_EXACT = {pa.int64(): pd.Int64Dtype(), pa.int32(): pd.Int32Dtype()}


def to_series(column: pa.ChunkedArray) -> Any:
    """The column as a pandas Series. Integers stay exact even if some values are missing."""
    if pa.types.is_nested(column.type) or pa.types.is_dictionary(column.type):
        # A dictionary column would still hold the values of rows that were left out.
        column = to_given_text(column)
    return column.to_pandas(types_mapper=_KEPT_EXACT.get if column.null_count else None)


def write_frame(
    path: Path, frame: pd.DataFrame, private: bool, axes: dict[str, Any] | None = None
) -> None:
    """Write `frame` to `path`, whole or not at all.

    In a CSV file, the columns in `axes` replace the geometry. Without them it is written as WKT.
    """
    with staged_file(path, private) as staged:
        if path.suffix.lower() not in LAYER_ENDINGS:
            write_spreadsheet_csv(staged, _as_text(frame, axes))
        elif path.suffix.lower() == ".parquet":
            frame.to_parquet(staged, index=False)
        else:
            _write_layer(staged, frame)


def _as_text(frame: pd.DataFrame, for_geometry: dict[str, Any] | None) -> pa.Table:
    columns = {}
    for name, values in frame.items():
        if values.dtype.name != "geometry":
            columns[name] = pa.array(values, from_pandas=True)
        elif for_geometry:
            columns |= for_geometry
        else:
            # Many rows may share a shape.
            codes, shapes = pd.factorize(values.to_wkb(), use_na_sentinel=False)
            wkt = shapely.to_wkt(shapely.from_wkb(shapes.to_numpy(object, na_value=None)), 9)
            columns[name] = pa.array(wkt, pa.string()).take(codes)
    return pa.table(columns)


def _write_layer(path: Path, frame: pd.DataFrame) -> None:
    import pyogrio

    options = {}
    # GDAL has no such types.
    odd = [n for n, v in frame.items() if v.dtype.kind == "m" or v.dtype in ("float16", "uint64")]
    frame = frame.astype(dict.fromkeys(odd, "string"))
    if path.suffix.lower() == ".gpkg":
        # GDAL would use the user's own column "fid" as the feature id.
        taken = [str(name).lower() for name in frame.columns]
        fid, geom = distinct_names([*taken, "fid", "geom"], path.name)[-2:]
        if len(set(taken)) < len(taken):
            raise InputError(f"{path.name} cannot hold names that differ only in case. Use .csv.")
        options = {
            "dataset_options": {"VERSION": "1.2"},
            "layer_options": {"FID": fid, "GEOMETRY_NAME": geom},
        }
    elif getattr(frame, "crs", None):
        frame = frame.to_crs(WGS84)
    try:
        pyogrio.write_dataframe(frame, path, **options)
    except (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError) as error:
        raise OSError("the disk may be full") from error
    if path.suffix.lower() == ".geojson" and not _is_closed(path):
        raise OSError("the disk may be full")


def _is_closed(geojson: Path) -> bool:
    """Whether the GeoJSON file is complete. GDAL does not report a failure to write its end."""
    with geojson.open("rb") as file:
        file.seek(-min(16, geojson.stat().st_size), os.SEEK_END)
        return b"".join(file.read().split()).endswith(b"]}")
