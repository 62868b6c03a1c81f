"""Locks across processes. The system releases them when their holder dies.

`filelock` cannot lock a folder, which is all that two processes with different homes share.
"""

import os
import sys
import time
from _thread import get_ident
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ..core.errors import Conflict
from ..messages import tr
from .disk import make_private_folder
from .paths import path_key

_held: set[tuple[int, Path]] = set()


class Busy(Conflict):
    """Another process holds the lock."""


def _try_lock(descriptor: int) -> bool:
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    return True


@contextmanager
def _opened(path: Path) -> Iterator[Callable[[], bool]]:
    """Open a lock, and give a function that tries to take it."""
    if sys.platform == "win32" and path.is_dir():  # it cannot lock a folder
        from .windows import mutex

        with mutex(path_key(path)) as attempt:
            yield attempt
        return
    make_private_folder(path.parent)
    descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR | os.O_CREAT, 0o600)
    try:
        yield lambda: _try_lock(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def locked(path: Path, timeout: float = 60) -> Iterator[None]:
    """Hold a lock file or a folder. A thread may take a lock that it already holds."""
    key = (get_ident(), path)
    if key in _held:
        yield
        return
    with _opened(path) as attempt:
        deadline = time.monotonic() + timeout
        while not attempt():
            if time.monotonic() >= deadline:
                raise Busy(tr("Another memory-skill process holds {}. Wait for it to finish, then try again.", path))
            time.sleep(0.005)
        _held.add(key)
        try:
            yield
        finally:
            _held.discard(key)
