"""Errors that a caller can act on. Each message gives the cause and the next step."""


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
