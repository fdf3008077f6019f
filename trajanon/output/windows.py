"""What is different on Windows: the rights of a result, and files that are open elsewhere."""

import ctypes
import sys
import time
from collections.abc import Callable
from pathlib import Path

_A_FILE, _ITS_RIGHTS, _INHERITED = 1, 0x4, 0x20000000
_ACCESS_DENIED, _SHARING_VIOLATION = 5, 32
_WAITS = (0.05, 0.2, 0.75, 2, 0)
_EMPTY_LIST = bytes([2, 0, 8, 0, 0, 0, 0, 0])


def inherit_rights(path: Path) -> bool:
    """Give a result the rights of the folder that it now lies in. False if the drive has none.

    It was built in a folder that only its owner may enter, and Windows keeps those rights through
    a rename. A folder within it that has rights of its own, as private/ has, keeps them.
    """
    if sys.platform != "win32":
        return True
    rights = ctypes.create_string_buffer(_EMPTY_LIST)
    return not ctypes.windll.advapi32.SetNamedSecurityInfoW(
        str(path), _A_FILE, _ITS_RIGHTS | _INHERITED, None, None, rights, None
    )


def is_open_elsewhere(error: OSError) -> bool:
    """Windows does not rename an open file, nor a folder that holds one."""
    is_rename = error.filename2 is not None
    return is_rename and getattr(error, "winerror", None) in (_ACCESS_DENIED, _SHARING_VIOLATION)


def patiently(rename: Callable[[Path], object], target: Path) -> None:
    """A virus scanner opens each new file for a moment."""
    for seconds in _WAITS:
        try:
            rename(target)
            return
        except OSError as error:
            if not (seconds and is_open_elsewhere(error)):
                raise
            time.sleep(seconds)
