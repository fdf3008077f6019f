"""Hidden files that Finder, Explorer and Dolphin create in the folders that a user opens."""

import stat
from collections.abc import Collection
from pathlib import Path

_NAMES = {".ds_store", "thumbs.db", "ehthumbs.db", "desktop.ini", ".directory"}
_MOST_BYTES = 100_000
_APPLE_DOUBLE = b"\x00\x05\x16\x07"
_THUMBNAILS, _FINDER = b"\xd0\xcf\x11\xe0", b"\x00\x00\x00\x01"


def is_desktop_file(path: Path, own_names: Collection[str]) -> bool:
    """Whether `path` is a helper file that a file manager created.

    A folder or a link never counts, whatever its name. A large file counts only if its first bytes
    are those of such a file.
    """
    name = path.name.removeprefix("._")
    if name == path.name and name.lower() not in _NAMES:
        return False
    found = path.lstat()
    if not stat.S_ISREG(found.st_mode):
        return False
    if found.st_size > _MOST_BYTES:
        return name == path.name and _start_of(path) in (_THUMBNAILS, _FINDER)
    return name in own_names or name.lower() in _NAMES or _start_of(path) in (_APPLE_DOUBLE, b"")


def _start_of(path: Path) -> bytes | None:
    try:
        with path.open("rb") as file:
            return file.read(4)
    except OSError:
        return None
