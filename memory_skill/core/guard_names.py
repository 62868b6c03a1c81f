"""The names that guards use. They stand apart from the vocabulary, which is too slow to load for every tool call."""

ONCE, ALWAYS, NO_GUARD = "once", "always", "none"
GUARD = "guard"
"""The kind of proposal about a guard."""
GUARDED = "!guard"
"""The key of a guard's row among the index's triggers."""
OR = " OR "
"""Separates the texts of `contains`, which may have commas."""
GUARD_KEYS = ("guard", "commands", "paths", "contains", "readable")
"""The metadata that makes a guard."""
RECORDING_TOOLS = ("store", "capture", "update_memory", "save_context", "save_artifact")
"""Our tools that keep an agent's words."""
