"""The files of SPSS, Stata and SAS. Values get their labels, and missing ones are null."""

import io
import warnings
from typing import Any

import pandas as pd
import pyarrow as pa

from trajanon.core.errors import InputError
from trajanon.io import limits
from trajanon.io.formats.frames import to_arrow
from trajanon.io.formats.text import find_encoding
from trajanon.io.options import Reading
from trajanon.io.sheet import Sheet, distinct_names
from trajanon.io.sources import Source
from trajanon.io.values.text import as_text

ENDINGS = {
    ".dta": ("Stata", "read_dta"), ".sav": ("SPSS", "read_sav"), ".zsav": ("SPSS", "read_sav"),
    ".por": ("SPSS", "read_por"), ".sas7bdat": ("SAS", "read_sas7bdat"),
    ".xpt": ("SAS", "read_xport"),
}  # fmt: skip
_CARD = 80
"""A SAS transport file does not state its rows, but is whole cards of so many bytes."""


def read(source: Source, reading: Reading) -> Sheet:
    import pyreadstat

    (kind, function), content = ENDINGS[source.ending], source.read()
    if source.ending == ".xpt" and len(content) % _CARD:
        raise source.damaged(f"is cut off, or is no {kind} file")
    is_told = reading.encoding and source.ending != ".por"
    told = {"encoding": find_encoding(source, reading.encoding)} if is_told else {}
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            reader = getattr(pyreadstat, function)
            _, about = reader(io.BytesIO(content), metadataonly=True, **told)
            _check_size(source, about.number_rows or 0, about.number_columns, len(content))
            frame, about = reader(io.BytesIO(content), **told)
    except (InputError, MemoryError):
        raise
    except Exception as error:
        # The library's message may quote a value.
        if isinstance(error, UnicodeError) or "encoding" in str(error):
            raise InputError(
                f"The text of {source.name} cannot be read. Name its `encoding`, or if it is "
                "damaged, get a new copy."
            ) from None
        raise source.damaged(f"is cut off, or is no {kind} file") from None
    arrays = [_labelled(frame[name], about.variable_value_labels.get(name)) for name in frame]
    table = pa.table(arrays, distinct_names([str(name) for name in frame], source.name))
    return Sheet(source.name, source.place, kind, table)


def _check_size(source: Source, rows: int, columns: int, size: int) -> None:
    """The library makes room for as many rows as the file claims."""
    if rows * columns > limits.MOST_CELLS:
        raise InputError(f"{source.name} has over {limits.MOST_CELLS:,} values. Save it as CSV.")
    if limits.expands_too_much(size, rows * columns):
        raise source.damaged("claims more rows than it holds")


def _labelled(values: pd.Series, labels: dict[Any, str] | None) -> pa.Array:
    if not labels:
        return to_arrow(values)
    known = values.to_numpy(object, na_value=None)
    return pa.array([as_text(labels.get(value, value)) for value in known], pa.string())
