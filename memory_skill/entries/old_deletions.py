"""Moves into the memory files the deletions that format 2 noted in the home, in a space's `deletions.json`."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ..core.entry import LOG
from ..core.errors import MemorySkillError
from ..files import lifted
from ..files.disk import read_json
from ..files.spaces import Space
from ..session import Caller, Session
from ..text.sameness import Known
from .placement import note_lifted


def convert(session: Session, space: Space, file: Path) -> None:
    """List the log lines that repeat a line deleted from MEMORY.md, then delete the file. A failure keeps it.

    The file has the ids of the `logged` lines that were known to, and the typed `lines` of MEMORY.md as last seen.
    """
    owner, noted = replace(session, caller=Caller(), saved=[]), read_json(file)
    with suppress(MemorySkillError, OSError):
        with owner.change("convert", undoable=False, scope=space.scope) as change:
            live = [entry for entry in owner.view.present(space.scope) if not entry.state]
            kept = Known(entry.content for entry in live if entry.kind != LOG)
            seen, logged = Known(map(str, noted.get("lines", ()))), set(map(str, noted.get("logged", ())))
            deleted = [
                entry
                for entry in live
                if entry.kind == LOG
                and (entry.id in logged or seen.restated_by(entry.content))
                and not kept.restated_by(entry.content)
            ]
            is_shared = bool(deleted) and change.team.is_shared(space.archive / lifted.FILE)
            for entry in deleted:
                change.folder(space.scope, private := entry.private or is_shared)
                note_lifted(change, space.scope, {entry.id}, private)
        file.unlink()
