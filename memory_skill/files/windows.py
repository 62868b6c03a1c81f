"""What Python does not offer on Windows. Only Windows imports this."""

import ctypes
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

assert sys.platform == "win32"

_kernel = ctypes.WinDLL("kernel32")
_Handle = ctypes.c_void_p
_kernel.CreateFileW.restype = _kernel.CreateMutexW.restype = _kernel.GetStdHandle.restype = _Handle
_READ_ATTRIBUTES, _SHARE_ALL, _EXISTING, _FOLDERS_TOO = 0x80, 7, 3, 0x02000000
_TIMED_OUT, _OUTPUT, _ESCAPES = 0x102, -11, 4
_YEAR_1970 = 116_444_736_000_000_000


def change_time(path: str | os.PathLike[str]) -> int:
    """In nanoseconds, or 0 if there is none. NTFS keeps one, but `st_ctime` is when the file was made."""
    file = _Handle(_kernel.CreateFileW(str(path), _READ_ATTRIBUTES, _SHARE_ALL, None, _EXISTING, _FOLDERS_TOO, None))
    basic_info = (ctypes.c_int64 * 5)()
    if file.value != _Handle(-1).value:
        _kernel.GetFileInformationByHandleEx(file, 0, basic_info, ctypes.sizeof(basic_info))
        _kernel.CloseHandle(file)
    return max(int(basic_info[3]) - _YEAR_1970, 0) * 100


@contextmanager
def mutex(name: str) -> Iterator[Callable[[], bool]]:
    """Gives a function that tries to take it. Another user's mutex cannot be opened, and is done without."""
    handle = _Handle(_kernel.CreateMutexW(None, False, f"Global\\memory-skill-{name}"))
    try:
        yield lambda: bool(_kernel.WaitForSingleObject(handle, 0) != _TIMED_OUT)
    finally:
        _kernel.ReleaseMutex(handle)
        _kernel.CloseHandle(handle)


def allow_colour() -> bool:
    """The old console prints escape codes as text unless it is asked, and may refuse."""
    console, mode = _Handle(_kernel.GetStdHandle(_OUTPUT)), ctypes.c_ulong()
    is_console = _kernel.GetConsoleMode(console, ctypes.byref(mode))
    return bool(is_console and _kernel.SetConsoleMode(console, mode.value | _ESCAPES))
