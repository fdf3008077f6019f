"""The words of the atlas: those of words.toml, or a user's translation of that file."""

import os
import re
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

from trajanon.core.errors import InputError, warn

_GAP = re.compile(r"\{(\w*)\}")
_CHOICES = {
    "language": (r"[a-zA-Z]{2,3}(-[a-zA-Z]{4})?(-([a-zA-Z]{2}|\d{3}))?", "a code such as pt-PT"),
    "direction": ("ltr|rtl", "ltr or rtl"),
}
_LARGEST = 1_000_000


def english_file() -> str:
    return (files("trajanon.core") / "words.toml").read_text("utf-8")


@cache
def _english() -> dict[str, str]:
    return dict(_flat(tomllib.loads(english_file())))


def _flat(table: Mapping[str, Any], above: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{above}{key}.")
        else:
            yield above + key, value


@dataclass(frozen=True)
class Words:
    """Called with a key and the values of its gaps, it gives a text."""

    own: Mapping[str, str] = field(default_factory=dict)
    """Those that are not the English ones."""

    def __call__(self, key: str, /, **values: object) -> str:
        text = self.own[key] if key in self.own else _english()[key]
        return _GAP.sub(lambda gap: str(values.get(gap[1], "")), text)

    def all(self) -> dict[str, str]:
        return {key: self.own.get(key, text) for key, text in _english().items()}


ENGLISH = Words()


def read_words(source: Any) -> Words:
    if not isinstance(source, str | os.PathLike):
        raise InputError("`words` takes a file. Start from the one that trajanon words writes.")
    path = Path(source)
    try:
        if path.stat().st_size > _LARGEST:
            raise InputError(f"{path} is over 1 MB, so it is no file of `words`. Name another.")
        given = dict(_flat(tomllib.loads(path.read_text("utf-8-sig"))))
    except OSError:
        raise InputError(f"The `words` in {path} cannot be opened. Check the path.") from None
    except (UnicodeError, RecursionError):
        raise InputError(
            f"The `words` in {path} are not text in UTF-8. Save them as that."
        ) from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"The `words` in {path} are not TOML: {error}. Mend that.") from None
    for key, text in given.items():
        if problem := _problem(key, text):
            raise InputError(f'The `words` in {path} have a wrong "{key}". {problem}')
    if missing := [key for key in _english() if key not in given]:
        warn(f'{len(missing):,} texts are not in {path}, and stay English, such as "{missing[0]}".')
    return Words({key: text for key, text in given.items() if text != _english()[key]})


def _problem(key: str, text: Any) -> str | None:
    if key not in _english():
        near = "".join(f' Is it "{name}"?' for name in get_close_matches(key, _english(), 1))
        return f"No text has that key.{near}"
    if not isinstance(text, str) or not text.strip() or re.search(r"[\0-\x08\x0b-\x1f]", text):
        return "It must be text in quotes, and not empty."
    if key in _CHOICES and not re.fullmatch(_CHOICES[key][0], text):
        return f"It must be {_CHOICES[key][1]}."
    # A figure or a condition of the guarantee must not get lost in translation.
    due = sorted(set(_GAP.findall(_english()[key])))
    if sorted(set(_GAP.findall(text))) != due:
        return f"It must hold {', '.join(f'{{{gap}}}' for gap in due) or 'nothing'} in braces."
    return None
