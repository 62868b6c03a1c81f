"""Long-term memory for AI agents, kept in plain markdown."""

from typing import TYPE_CHECKING

from .core.errors import Conflict, InvalidInput, MemorySkillError, ModelError, NotFound, StorageError

if TYPE_CHECKING:
    from .memory import Memory
    from .results import Hit, Outcome, Result
else:

    def __getattr__(name: str) -> object:
        """They are loaded on first use, since most hooks for tool calls need none of them."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from . import memory, results

        return getattr(memory if name == "Memory" else results, name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})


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
