"""From bytes to text."""

import codecs

from trajanon.core.errors import InputError

# UTF-32 first, as its mark begins with that of UTF-16.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


def find_encoding(start: bytes, given: str | None, may_guess: bool = True) -> str:
    """The encoding of a text that begins with these bytes."""
    if given is not None:
        try:
            "".encode(given)
        except (LookupError, ValueError):
            raise InputError(f'`encoding="{given}"` is unknown. Try utf-8 or cp1252.') from None
        return codecs.lookup(given).name
    for mark, encoding in _MARKS.items():
        if start.startswith(mark):
            return encoding
    if not may_guess:
        return "utf-8"
    if b"\0" not in start[:8]:
        try:
            codecs.getincrementaldecoder("utf-8")().decode(start)
        except UnicodeDecodeError:
            pass
        else:
            return "utf-8"

    from charset_normalizer import from_bytes

    matches = from_bytes(start)
    best = matches.best()
    # In a table of numbers a few accents fit many code pages, and this one is the commonest.
    if best is None or any(
        "cp1252" in match.could_be_from_charset and match.chaos <= best.chaos for match in matches
    ):
        return "cp1252"
    return codecs.lookup(best.encoding).name
