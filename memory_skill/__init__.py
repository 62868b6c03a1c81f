"""Long-term memory for AI agents, kept in plain markdown."""

from .core.errors import Conflict, InvalidInput, MemorySkillError, ModelError, NotFound, StorageError
from .core.results import Hit, Outcome, Result
from .memory import Memory

__version__ = "0.1.0"
__all__ = [
    "Conflict",
    "Hit",
    "InvalidInput",
    "Memory",
    "MemorySkillError",
    "ModelError",
    "NotFound",
    "Outcome",
    "Result",
    "StorageError",
]
