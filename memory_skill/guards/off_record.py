"""Keeping an agent from storing anything itself while its conversation is off the record."""

from ..bans.ban import Ban
from ..bans.use import Use
from ..conversations.held import is_unrecorded
from ..messages import N_

WRITING_TOOLS = ("store", "capture", "update_memory", "save_context", "save_artifact")
NOT_STORED = N_("The user took this conversation off the record, so nothing of it is stored. Go on without storing it.")
_COMMANDS = ("store", "capture", "update", "context save", "artifact save")


def would_record(use: Use, conversation: str) -> bool:
    """Whether one of our own tools or commands would keep words of a conversation that is off the record."""
    ban = Ban({"commands": ",".join(f"memory?skill {name}" for name in _COMMANDS)})
    return bool(use.tool.endswith(WRITING_TOOLS) or ban.broken_by(use)) and is_unrecorded(conversation)
