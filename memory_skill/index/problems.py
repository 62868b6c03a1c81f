"""The table of problems that `check` shows, for failures in comparing entries with each other."""

from __future__ import annotations

import sqlite3
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

from ..core.containment import MARKS, contained, loss_message

if TYPE_CHECKING:
    T = TypeVar("T")


def work_out_mark(db: sqlite3.Connection, number: int, work: Callable[[], T], fallback: T) -> T:
    """What marks the entry with this number. A failure gives `fallback`, and a problem at the entry's line."""
    sql = "INSERT INTO problems SELECT path, line, ? FROM entries WHERE n = ?"
    return contained(work, fallback, lambda error: db.execute(sql, (loss_message(MARKS, error), number)))
