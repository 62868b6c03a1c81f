"""Whether unattended upkeep is due. Hooks ask on every turn, so this stays cheap."""

from contextlib import suppress

from ..session import Session
from ..text.dates import ordinal


def is_due(session: Session) -> bool:
    """Whether upkeep is due: after the interval, or once a day while a MEMORY.md is over its budget."""
    workspace = session.workspace
    if workspace.settings.auto_compact == "off" or session.caller.shared or not session.index.totals["entries"]:
        return False
    days = ordinal(session.today) - ordinal(workspace.database.get("upkeep"))
    if days == 0:
        return False
    for space in workspace.spaces:
        with suppress(OSError):
            budget = workspace.long_term_budget(space)
            size = space.long_term.stat().st_size
            if size > 4 * budget or (size > budget and len(session.view.read_text(space.long_term)) > budget):
                return True
    return not 0 < days < workspace.settings.compact_every_days


def mark_done(session: Session) -> None:
    session.workspace.database.put("upkeep", {"": session.today}, durable=False)
