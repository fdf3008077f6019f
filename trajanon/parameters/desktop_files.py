"""The files that Finder, Explorer and Dolphin leave in any folder that someone has looked at."""

import stat
from collections.abc import Collection
from pathlib import Path

_NAMES = {".ds_store", "thumbs.db", "ehthumbs.db", "desktop.ini", ".directory"}
_MOST_BYTES = 100_000
_APPLE_DOUBLE = b"\x00\x05\x16\x07"


def is_desktop_file(path: Path, own_names: Collection[str]) -> bool:
    """A folder, a link or a large file is none, whatever its name."""
    name = path.name.removeprefix("._")
    if name == path.name and name.lower() not in _NAMES:
        return False
    found = path.lstat()
    if not stat.S_ISREG(found.st_mode) or found.st_size > _MOST_BYTES:
        return False
    if name in own_names or name.lower() in _NAMES:
        return True
    try:
        return path.read_bytes()[:4] in (_APPLE_DOUBLE, b"")
    except OSError:
        return False
