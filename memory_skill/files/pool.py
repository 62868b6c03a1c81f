"""Keeping databases open between uses. A hook has no time to open one for each read."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any, Protocol, TypeVar


class _Closable(Protocol):
    def close(self) -> None: ...


T = TypeVar("T", bound=_Closable)
Pool = dict[Path, tuple[int, Any]]
"""The idle databases by path, each with its file's inode."""

_pool: ContextVar[Pool | None] = ContextVar("pool", default=None)


@contextmanager
def pooling(lasting: Pool | None = None) -> Iterator[None]:
    """Keep what `opened` opens until the block ends, or for longer in a pool of the caller's."""
    pool: Pool = {} if lasting is None else lasting
    token = _pool.set(pool)
    try:
        yield
    finally:
        _pool.reset(token)
        for _, database in pool.values() if lasting is None else ():
            database.close()


@contextmanager
def opened(path: Path, connect: Callable[[], T]) -> Iterator[T]:
    """A database from the pool, unless its file was replaced, or else a new one. One that fails is closed."""
    pool, inode = _pool.get(), os.stat(path).st_ino
    known, idle = pool.pop(path, (None, None)) if pool else (None, None)
    if idle and known != inode:
        idle.close()
    database: T = idle if idle and known == inode else connect()
    with ExitStack() as stack:
        stack.callback(database.close)
        yield database
        if pool is not None and pool.setdefault(path, (inode, database))[1] is database:
            stack.pop_all()
