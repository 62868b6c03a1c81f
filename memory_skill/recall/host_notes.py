"""What the brief says of the hosts' own notes."""

import os
from collections.abc import Iterator
from itertools import groupby

from ..core.entry import LONG_TERM, Entry
from ..core.wrappers import quoted
from ..messages import N_
from ..session import Session
from .brief_lines import Line
from .bullets import Phrases, bullet, dated_text, may_be_given, topic_of
from .readers import calling_host, for_agent

_LONGEST = 170
_MOST_NAMED = 5
_OWN_STALE = N_("Notes in your own memory folder that no longer hold: {}. Do not rely on them.")


def notes_to_show(session: Session) -> list[Entry]:
    """One entry for each topic file in the order of its host's MEMORY.md, and that file's own lines."""
    if not session.workspace.host_memory.folders:
        return []
    view = for_agent(session).view
    links = [line.meta["file"] for line in session.view.host_lines() if "file" in line.meta]
    places = {path: place for place, path in enumerate(links)}
    found: list[Entry] = []
    for _, run in groupby(filter(may_be_given, view.notes()), key=lambda note: note.path):
        notes = list(run)
        # In a table of contents, the prose is only about the table.
        is_contents = len(links) > len(notes)
        own = [note for note in notes if not is_contents or note.shape == "item"]
        found += own if notes[0].kind == LONG_TERM else notes[:1]
    return sorted(found, key=lambda note: (-note.importance, places.get(note.path, len(places))))


def note_lines(notes: list[Entry], say: Phrases) -> Iterator[Line]:
    for place, note in enumerate(notes):
        topic = "" if note.shape in ("file", "summary") else topic_of(note.heading)
        text = bullet(note, say, _LONGEST, prefix=f"{topic}: " if topic else "")
        yield Line(text, order=(place,), entries=[note], whole=len(dated_text(note)) <= _LONGEST)


def stale_note_reminders(session: Session, say: Phrases) -> tuple[list[str], int]:
    """A warning for a host whose own notes no longer hold, and how many offers about such notes wait."""
    if session.caller.confined or not session.view.may_see_notes:
        return [], 0
    from ..index.stale_notes import stale_copies

    host = calling_host(session)
    copies, database = stale_copies(session.view), session.workspace.database
    own = [copy for copy in copies if copy.note.scope == host][:_MOST_NAMED]
    places = [os.path.basename(c.note.path) + ("" if c.is_whole_file else f":{c.note.line}") for c in own]
    waiting = sum(not database.get("decision", copy.offer_id) for copy in copies)
    return [quoted(say(_OWN_STALE, ", ".join(places)))] if places else [], waiting
