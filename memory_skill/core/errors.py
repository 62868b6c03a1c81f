"""Errors that a caller can act on, and the containing of faults in our own code to one line or one project."""

import os
from collections.abc import Callable
from sqlite3 import DatabaseError, OperationalError
from typing import TypeVar

from ..messages import N_, tr


class MemorySkillError(Exception):
    """Base of every expected failure."""


class InvalidInput(MemorySkillError, ValueError):
    """An argument is malformed or past a limit. Nothing was written."""


class NotFound(MemorySkillError, LookupError):
    """No entry, proposal, checkpoint or artifact has that name."""


class Conflict(MemorySkillError):
    """A file is in a state that a person has to resolve first."""


class StorageError(MemorySkillError):
    """The disk refused a read or write."""


class ModelError(MemorySkillError):
    """A chat model or embedder failed, or its answer was unusable."""


T = TypeVar("T")

STRICT = "MEMORY_SKILL_STRICT"
"""With this variable set nothing is contained, so that tests and fuzzers see every fault."""

TYPE, TRIGGERS, MARKS, TERMS, DATE = N_("type"), N_("triggers"), N_("marks"), N_("search terms"), N_("date")
"""What a fault can cost an entry."""


def contained(work: Callable[[], T], fallback: T, report: Callable[[Exception], object]) -> T:
    """The result of `work`, or else `fallback`. Expected failures, such as the disk's, are left to the caller."""
    try:
        return work()
    except (MemorySkillError, OSError, OperationalError):
        raise
    except Exception as error:
        if os.environ.get(STRICT) or type(error) is DatabaseError:  # a damaged index is rebuilt
            raise
        report(error)
        return fallback


def loss_message(what: str, error: Exception) -> str:
    return tr(
        "memory-skill failed to work out this entry's {} ({}). It is still found. Reword it, and report the fault.",
        tr(what),
        type(error).__name__,
    )
