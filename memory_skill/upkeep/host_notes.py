"""Having the judge find a host's notes that say, in other words, what no longer holds.

A note is sent only to the client of the host that wrote it, whose model has read it already.
"""

import os
from contextlib import suppress
from datetime import datetime

from ..core.entry import Entry, checksum_of, digest
from ..core.errors import MemorySkillError
from ..entries import host_copies
from ..entries.dedup import nearest
from ..files.errorlog import log_error
from ..files.locks import Busy, locked
from ..files.paths import model_prompt
from ..index.stale_notes import JUDGED, withheld_ids
from ..recall.readers import with_view
from ..results import Json
from ..session import Session
from ..text.patterns import MASK
from ..text.prose import shorten
from .schedule import Pace

_COMPARED = "compared-with-notes"
_NEWEST, _MOST_ENTRIES, _CANDIDATES, _NOTES_FOR_EACH, _MOST_NOTES = 100, 20, 30, 3, 25
_ENTRY_CHARS, _NOTE_CHARS = 500, 1800


def _is_withdrawn(entry: Entry) -> bool:
    return bool(entry.state or entry.refuted)


def _key(entry: Entry) -> str:
    return digest(entry.id, checksum_of(entry.content), _is_withdrawn(entry))


def _subjects(session: Session) -> list[Entry]:
    """The entries that may make a note stale: the withdrawn ones, and what the user said lately."""
    said = [entry for entry in session.view.newest(_NEWEST) if entry.origin == "user" and not entry.outdated_by]
    entries = [*filter(_is_withdrawn, session.view.withdrawn()), *said]
    return [entry for entry in entries if entry.trusted and not entry.private and MASK not in entry.content]


def _may_outdate(entry: Entry, note: Entry) -> bool:
    written = f"{datetime.fromtimestamp(os.path.getmtime(note.path)):%Y-%m-%d %H:%M}"
    return _is_withdrawn(entry) or f"{entry.date} {entry.meta.get('time', '00:00')}" >= written


def _notes_near(session: Session, host: str, entries: list[Entry]) -> dict[str, Entry]:
    reader = with_view(session, session.view.with_notes([host], withheld_ids(session.view)))
    found: dict[str, Entry] = {}
    for entry in entries:
        near = [each for each in nearest(reader, entry.content, _CANDIDATES) if each.host and _may_outdate(entry, each)]
        found |= {note.id: note for note in near[:_NOTES_FOR_EACH]}
    return dict(list(found.items())[:_MOST_NOTES])


def _shown(entries: list[Entry], longest: int) -> list[Json]:
    return [{"id": entry.id, "content": shorten(entry.content, longest)} for entry in entries]


def _ask(session: Session, entries: list[Entry], notes: dict[str, Entry]) -> None:
    data = {
        "withdrawn": _shown([entry for entry in entries if _is_withdrawn(entry)], _ENTRY_CHARS),
        "current": _shown([entry for entry in entries if not _is_withdrawn(entry)], _ENTRY_CHARS),
        "notes": _shown(list(notes.values()), _NOTE_CHARS),
    }
    answer = session.ask(model_prompt("host_notes"), data, "stale")["stale"]
    by_id, sources = {entry.id: entry for entry in entries}, []
    for item in (item for item in answer if isinstance(item, dict)):
        note, entry = notes.get(str(item.get("note"))), by_id.get(str(item.get("entry")))
        if note and entry and _may_outdate(entry, note):
            host_copies.mark(session, note, JUDGED, entry, stood=_is_withdrawn(entry))
            sources.append(entry.id)
    host_copies.name_copies(session, sources)


def _compare(session: Session, host: str) -> None:
    database, pace = session.workspace.database, Pace(session)
    record, subjects = database.get(_COMPARED, host) or {}, _subjects(session)
    done = set(record.get("entries", ())) & set(map(_key, subjects))
    new = [entry for entry in subjects if _key(entry) not in done][:_MOST_ENTRIES]
    is_due = any(map(_is_withdrawn, new)) or (new and record.get("day") != session.today)
    if not (is_due and pace.allows_news and pace.seconds_left == 0):
        return
    day = record.get("day")
    if notes := _notes_near(session, host, new):
        pace.count_request()
        try:
            _ask(session, new, notes)
        except MemorySkillError:
            pace.count_failure(may_be_too_much=False)
            raise
        pace.count_success()
        day = session.today
    database.put(_COMPARED, {host: {"day": day, "entries": sorted(done.union(map(_key, new)))}}, durable=False)


def compare_if_due(session: Session) -> None:
    """Make at most one request: soon after an entry is withdrawn, and otherwise once a day."""
    hosts = session.workspace.host_memory.folders.values()
    if not hosts or session.settings.auto_compact == "off" or session.caller.confined or not session.uses_host_client:
        return
    if (host := getattr(session.chat_model, "host", "")) in hosts:
        try:
            with suppress(Busy), locked(session.workspace.state / "study.lock", timeout=0):
                _compare(session, host)
        except (MemorySkillError, OSError) as error:
            log_error("host notes", error)
