"""What surrounds every operation: one thread at a time, fresh files, and a second try after a broken index."""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Callable

from ..core.errors import StorageError
from ..index.queries import Catalog

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypeVar

    T = TypeVar("T")


def guarded(catalog: Catalog, operation: Callable[[], T]) -> T:
    catalog.command, commits = os.urandom(6).hex(), catalog.commits
    rebuilt = False
    while True:
        try:
            catalog.refresh()
            return operation()
        except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
            from ..storage.errorlog import log_error

            log_error("the index failed and is rebuilt", error)
            busy = "locked" in str(error)
            if not busy:
                catalog.index.discard()
            if busy or catalog.commits != commits or catalog.index.notice:
                raise StorageError(f"The index failed ({error}). The memory files are unharmed; try again.") from error
            if rebuilt:
                catalog.index.use_memory(error)
            rebuilt = True
        except OSError as error:
            from ..storage.errorlog import explain

            raise StorageError(explain("storage", error)) from error
