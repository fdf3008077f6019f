"""Who is one person. Ids that differ only in case, leading zeros or a trailing .0 are."""

import re

import pyarrow as pa

from trajanon.verification.files import Manifest

_WHOLE = re.compile(r"(.*\d)[.,]0+", re.ASCII | re.DOTALL)
_ZEROS_BEFORE_A_NUMBER = re.compile(r"([^\d.,]*)0+(\d.*)", re.ASCII | re.DOTALL)


def person_behind(given: str) -> str:
    name = given.casefold()
    if whole := _WHOLE.fullmatch(name):
        name = whole[1]
    name = name.lstrip("0") or name[:1]
    padded = _ZEROS_BEFORE_A_NUMBER.fullmatch(name)
    return padded[1] + padded[2] if padded else name


def with_people(table: pa.Table, manifest: Manifest) -> pa.Table:
    """With the column `person` beside `user_id`."""
    people = table["user_id"]
    if manifest.is_weighed and manifest.content["unit"] != "trip":
        ids = people.combine_chunks().dictionary_encode()
        plain = [person_behind(name) for name in ids.dictionary.to_pylist()]
        people = pa.array(plain, pa.string()).take(ids.indices)
    return table.append_column("person", people)
