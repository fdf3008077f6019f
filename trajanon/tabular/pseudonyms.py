"""Replacing identifiers with keyed tokens, and masking them."""

import base64
import hmac
import os
import secrets
from pathlib import Path
from typing import Any

import geopandas as gpd
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from trajanon.core import parameters as p
from trajanon.core.errors import InputError, warn
from trajanon.core.progress import stage
from trajanon.io.stack import crs_of
from trajanon.io.tables.table import Table, open_table
from trajanon.io.values.ids import encode_ids
from trajanon.io.values.shapes import parse_shapes
from trajanon.output.files import check_file, staged_file
from trajanon.output.table_files import to_series

STILL_PERSONAL = (
    "Pseudonymized data is still personal data: the other columns can identify people, and the "
    "key's holder can test any guess."
)
KEY_VARIABLE = "TRAJANON_KEY"
_SHORTEST_KEY = 16
_PREFIX = "pseudo_"
# 120 bits: two of a billion ids collide less than once in 10^18 tables.
_TOKEN_BYTES = 15
_MASK_LENGTH = 8


@p.checked(*p.PSEUDONYMIZING)
def pseudonymize(
    table: Any,
    *,
    identifiers: Any = None,
    mask: Any = None,
    visible: int = p.VISIBLE.default,
    drop: Any = None,
    key_file: Any = None,
    new_key: bool = p.NEW_KEY.default,
) -> pd.DataFrame:
    """Replace `identifiers` with tokens, and `mask` with stars.

    The same key gives the same tokens.

    Parameters
    ----------
    table : path, DataFrame, Table or Input
        A table with a header.

    Returns
    -------
    DataFrame
        The table with tokens and stars. It is still personal data.

    Examples
    --------
    >>> table = pd.DataFrame({"card": ["1234", "5678"], "age": [31, 32]})
    >>> ta.tabular.pseudonymize(table, mask=["card"], visible=2)["card"].tolist()
    ['********34', '********78']
    """
    if not identifiers and not mask:
        raise InputError("There is nothing to replace. Name columns in `identifiers` or `mask`.")
    table = open_table(table, identifiers, mask, drop)
    tokens, masks = table.find(identifiers, "`identifiers`"), table.find(mask, "`mask`")
    named = [*tokens, *masks, *table.find(drop, "`drop`")]
    if twice := [name for name in named if named.count(name) > 1]:
        raise InputError(f'"{twice[0]}" is named in two lists. Give it one role.')
    key = _make_key(key_file) if new_key else _read_key(key_file) if tokens else b""
    columns = {}
    with stage("Replacing"):
        for name in table.columns:
            if name in tokens:
                columns[name] = _tokens(table, name, key)
            elif name in masks:
                columns[name] = _masks(table, name, visible)
            elif name not in named:
                columns[name] = _unchanged(table, name)
    if new_key:
        with staged_file(Path(key_file), replace=False) as staged:
            staged.write_bytes(key + b"\n")
    warn(STILL_PERSONAL)
    shapes = [name for name, values in columns.items() if isinstance(values, gpd.GeoSeries)]
    return gpd.GeoDataFrame(columns, geometry=shapes[0]) if shapes else pd.DataFrame(columns)


def _tokens(table: Table, name: str, key: bytes) -> pd.Series:
    ids = encode_ids(table.given(name))
    digests = (hmac.digest(key, text.encode(), "sha256") for text in ids.names.to_pylist())
    tokens = [_PREFIX + base64.b32encode(d[:_TOKEN_BYTES]).decode().lower() for d in digests]
    return pa.array(tokens, pa.string()).take(pa.array(ids.codes, mask=ids.codes < 0)).to_pandas()


def _masks(table: Table, name: str, visible: int) -> pd.Series:
    """All are equally long, since a value's length can tell whose it is."""
    codes, values = table.encoded(name)
    ends = (text[len(text) - min(visible, len(text) // 2) :] for text in values.to_pylist())
    masked = pa.array([end.rjust(_MASK_LENGTH + visible, "*") for end in ends])
    return pc.if_else(pc.equal(values, ""), None, masked).take(codes).to_pandas()


def _unchanged(table: Table, name: str) -> pd.Series:
    sheet = table.stack.sheets[0]
    if name != sheet.known.get("geometry"):
        return to_series(table.given(name))
    shapes = gpd.GeoSeries(parse_shapes(table.given(name)), crs=crs_of(sheet, table.reading))
    if lost := int(shapes.isna().sum()):
        warn(f"{lost:,} rows have no geometry, or a collection, which is not carried over.")
    return shapes.set_crs("EPSG:4326") if shapes.crs is None and "JSON" in sheet.format else shapes


def _make_key(path: Any) -> bytes:
    if path is None:
        raise InputError("`new_key` needs a place for the key. Name a new file with `key_file`.")
    if os.path.lexists(path):
        raise InputError("The key file exists, and is never replaced. Leave out `new_key=True`.")
    check_file(Path(path), overwrite=False)
    return secrets.token_hex(32).encode()


def _read_key(path: Any) -> bytes:
    if path is None:
        key = os.fsencode(os.environ.get(KEY_VARIABLE, ""))
    else:
        try:
            with Path(path).open("rb") as file:
                key = file.read(1 << 16).removeprefix(b"\xef\xbb\xbf")
        except (OSError, TypeError, ValueError):
            # The name is not repeated, in case it is the key itself.
            raise InputError(
                "`key_file` cannot be read. Name a file, or add `new_key=True`."
            ) from None
    if len(key := key.strip()) < _SHORTEST_KEY:
        raise InputError(
            f"The key is missing, or under {_SHORTEST_KEY} characters, so that it could be "
            f"guessed. Make one with `key_file` and `new_key=True`, or set {KEY_VARIABLE}."
        )
    return key
