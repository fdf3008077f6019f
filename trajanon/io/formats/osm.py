"""The roads and paths of an OpenStreetMap extract, through GDAL."""

import re
import shutil
import warnings
from pathlib import Path

import pyarrow as pa

from trajanon.core.errors import InputError
from trajanon.core.machine import scratch_folder
from trajanon.io.sheet import Sheet
from trajanon.io.sources import Source

_PBF = rb"\0\0(?s:.{4})OSMHeader"
_XML = rb"(\xef\xbb\xbf)?\s*(<\?xml[^>]*>\s*)?(<!--[^>]*>\s*)*<osm(\s[^>]*)?>"
# GDAL picks its driver by a file's start, and other drivers can refer to more files or a server.
_OWN_START = b'<osm version="0.6">' + b" " * 65_536
_COLUMNS = ["osm_id", "name", "highway", "other_tags"]


def read_extract(source: Source) -> Sheet | None:
    """None if the file is of another kind."""
    with source.open() as file:
        start = file.read(4_096)
        root = re.match(_XML, start)
        if not (root or re.match(_PBF, start)):
            return None
        with scratch_folder(None) as folder:
            copy = folder / ("streets.osm" if root else "streets.osm.pbf")
            with copy.open("wb") as target:
                target.write(_OWN_START + start[root.end() :] if root else start)
                shutil.copyfileobj(file, target)
            return _read(source, copy, is_sorted=not root)


def _read(source: Source, path: Path, is_sorted: bool) -> Sheet:
    import pyogrio.raw

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            # Editors save nodes in any order, which GDAL's own index does not take.
            about, _, shapes, values = pyogrio.raw.read(
                path, layer="lines", columns=_COLUMNS, where="highway IS NOT NULL",
                USE_CUSTOM_INDEXING="YES" if is_sorted else "NO",
            )  # fmt: skip
    except (RuntimeError, UnicodeError):
        raise InputError(
            f"{source.name} is cut off, or its nodes do not come first and in order. Get a new "
            "copy, or mend it with osmium sort."
        ) from None
    columns = {
        name: pa.array(each, pa.string())
        for name, each in zip(about["fields"], values, strict=True)
    }
    table = pa.table({**columns, "geometry": pa.array(shapes, pa.binary())})
    return Sheet(source.name, source.place, "OpenStreetMap", table, known={"geometry": "geometry"})
