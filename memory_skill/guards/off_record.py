"""Keeping an agent from storing anything itself while its conversation is off the record."""

from ..bans.ban import Ban
from ..bans.use import Use
from ..conversations.held import is_unrecorded
from ..core.guard_names import RECORDING_TOOLS
from ..messages import tr

_COMMANDS = ("store", "capture", "update", "context save", "artifact save")
_STORING = Ban({"commands": ",".join(f"memory?skill {name}" for name in _COMMANDS)})


def refusal(tool: str, arguments: object, conversation: str) -> str:
    """The reason to refuse a call that would store words said off the record. Empty if the call may run."""
    would_store = tool.endswith(RECORDING_TOOLS) or _STORING.broken_by(Use(tool, arguments, ""))
    if not (would_store and is_unrecorded(conversation)):
        return ""
    return tr("The user asked for this to be off the record, so nothing of it is stored. Go on without storing it.")
