"""ARFF, the tables of Weka and OpenML."""

import csv
import re

import pyarrow as pa

from trajanon.io.formats.text import read_document
from trajanon.io.options import Reading
from trajanon.io.sheet import Sheet, distinct_names
from trajanon.io.sources import Source

_ATTRIBUTE = re.compile(r"""(?i)@attribute\s+(?:'([^']*)'|"([^"]*)"|([^\s{]+))""")


def read(source: Source, reading: Reading) -> Sheet:
    text, encoding = read_document(source, reading.encoding)
    numbered = enumerate(map(str.strip, text.split("\n")), 1)
    lines = [(number, line) for number, line in numbered if line and line[0] != "%"]
    start = next((at for at, (_, line) in enumerate(lines) if line.lower() == "@data"), 0)
    found = (_ATTRIBUTE.match(line) for _, line in lines[:start])
    columns = distinct_names(["".join(name.groups("")) for name in found if name], source.name)
    if not columns:
        raise source.damaged("lacks the @attribute or @data lines of an ARFF file")

    data, rows = lines[start + 1 :], []
    for number, line in data:
        quote = '"' if re.search(r'(^|,)\s*"', line) else "'"
        try:
            (row,) = csv.reader([line], quotechar=quote, escapechar="\\", skipinitialspace=True)
        except csv.Error:
            row = []
        if len(row) != len(columns) or line[0] == "{":
            raise source.damaged(f"is sparse, or lacks its {len(columns)} fields", number)
        rows.append([None if value == "?" else value for value in row])
    values = list(zip(*rows, strict=True)) or [()] * len(columns)
    table = pa.table([pa.array(column, pa.string()) for column in values], columns)
    return Sheet(
        source.name, source.place, "ARFF", table,
        locate=lambda row: f"line {data[row][0]:,}", dialect={"encoding": encoding},
    )  # fmt: skip
