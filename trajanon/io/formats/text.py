"""From bytes to text. No other module decodes a user's file."""

import codecs
import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import TextIO

from charset_normalizer import from_bytes

from trajanon.core.errors import InputError
from trajanon.io.sources import Source

WINDOWS = "cp1252"
"""Almost any bytes are valid in it, so it is the one finding that may be wrong."""
# In a table of numbers, a few accents fit any code page equally well, so only one is tried.
_TRIED = ["utf_8", "utf_16", "utf_32", WINDOWS]
_SAMPLE = 4 << 20
_BEYOND_ASCII = bytes(range(128, 256))


def find_encoding(source: Source, stated: str | None) -> str:
    if stated is not None:
        try:
            "".encode(stated)
        except (LookupError, ValueError):
            raise InputError(f'`encoding="{stated}"` is unknown. Try utf-8 or cp1252.') from None
        return codecs.lookup(stated).name
    with source.open() as file:
        start = file.read(_SAMPLE)
    if len(start) == _SAMPLE:
        # The sample must not end within a character.
        start = start[: len(start[3::4].rstrip(_BEYOND_ASCII)) * 4]
    # It would rate tables as bad prose, even in UTF-8. With no text to rate, it asks what decodes.
    found = from_bytes(start, steps=1, chunk_size=0, cp_isolation=_TRIED).best()
    if found is None:
        raise _not_in(source, f"utf-8, utf-16 or {WINDOWS}")
    return codecs.lookup(found.encoding).name


@contextmanager
def open_text(source: Source, encoding: str) -> Iterator[TextIO]:
    """Every line ends with a line feed, and a byte order mark is left out."""
    codec = "utf-8-sig" if encoding == "utf-8" else encoding
    try:
        with source.open() as file, io.TextIOWrapper(file, codec) as text:
            yield text
    except UnicodeError:
        # Its own message would quote the bytes.
        raise _not_in(source, encoding) from None


def read_document(source: Source, stated: str | None) -> tuple[str, str]:
    """All the text of a file that is held in memory, and its encoding."""
    content, encoding = source.read(), find_encoding(source, stated)
    with open_text(replace(source, opener=lambda: io.BytesIO(content)), encoding) as text:
        return text.read().lstrip("\ufeff"), encoding


def _not_in(source: Source, encoding: str) -> InputError:
    return InputError(
        f"{source.name} is not {encoding} throughout. Name its encoding with `encoding`, such as "
        "cp1252 or cp1250. If it is not text, save it in a format that trajanon reads."
    )
