"""Telling a project whose only memory is another tool's how to bring that in."""

from ..core.entry import GLOBAL, PROJECT
from ..files.other_tools import importable
from ..session import Session
from .bullets import Phrases


def import_hints(session: Session, say: Phrases) -> list[tuple[str, str]]:
    """What was found, and the next step. Nothing once the project has an entry of its own."""
    view, workspace = session.view, session.workspace
    if session.caller.confined or not view.sees_files or view.has_entries(PROJECT):
        return []
    found = importable(workspace.project.root, workspace.with_global and not view.has_entries(GLOBAL))
    return [
        (say("{} has notes that are not read here.", tool), say("If the user wants them: `{}`", command))
        for tool, command in found
    ]
