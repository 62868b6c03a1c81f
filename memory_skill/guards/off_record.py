"""Keeping an agent from storing anything itself while its conversation is off the record."""

from ..bans.ban import Ban
from ..bans.use import Use
from ..conversations.held import is_unrecorded
from ..core.guard_names import RECORDING_TOOLS
from ..messages import tr

_COMMANDS = ("store", "capture", "update", "context save", "artifact save")


def refusal(tool: str, arguments: object, conversation: str) -> str:
    """What the agent is told if a call to our own tools or commands would record such a conversation, or nothing."""
    ban = Ban({"commands": ",".join(f"memory?skill {name}" for name in _COMMANDS)})
    if not (
        (tool.endswith(RECORDING_TOOLS) or ban.broken_by(Use(tool, arguments, ""))) and is_unrecorded(conversation)
    ):
        return ""
    return tr("The user asked for this to be off the record, so nothing of it is stored. Go on without storing it.")
