"""A file with an id a line."""

import pyarrow as pa

from trajanon.io.formats.text import read_document
from trajanon.io.sources import find_sources
from trajanon.io.values.formulas import from_spreadsheet_text


def read_ids(path: str, encoding: str | None) -> list[str]:
    with find_sources([path]) as (sources, _):
        texts = [read_document(source, encoding)[0].splitlines() for source in sources]
    ids = [line for lines in texts for line in lines[lines[:1] == ["user_id"] :] if line.strip()]
    return list(from_spreadsheet_text(pa.array(ids, pa.string())).to_pylist())
