"""On Windows, a job holds a program and all that it starts, and ends them at one stroke."""

import ctypes
import sys
from typing import Any

_EXTENDED_LIMITS, _KILL_ON_CLOSE = 9, 0x2000
_SIZE_OF_LIMITS, _PLACE_OF_FLAGS = 144, 16
_SET_QUOTA_AND_TERMINATE = 0x0101


class Job:
    """Its programs also end when QGIS crashes, as that closes it. Elsewhere it does nothing."""

    def __init__(self, process_id: int) -> None:
        self._kernel: Any = None
        if sys.platform == "win32":
            self._kernel = kernel = ctypes.WinDLL("kernel32")
            kernel.CreateJobObjectW.restype = kernel.OpenProcess.restype = ctypes.c_void_p
            self._handle = ctypes.c_void_p(kernel.CreateJobObjectW(None, None))
            limits = ctypes.create_string_buffer(_SIZE_OF_LIMITS)
            limits[_PLACE_OF_FLAGS : _PLACE_OF_FLAGS + 4] = _KILL_ON_CLOSE.to_bytes(4, "little")
            kernel.SetInformationJobObject(self._handle, _EXTENDED_LIMITS, limits, len(limits))
            child = ctypes.c_void_p(kernel.OpenProcess(_SET_QUOTA_AND_TERMINATE, 0, process_id))
            kernel.AssignProcessToJobObject(self._handle, child)
            kernel.CloseHandle(child)

    def end(self) -> None:
        if sys.platform == "win32":
            self._kernel.TerminateJobObject(self._handle, 1)
            self._kernel.CloseHandle(self._handle)
