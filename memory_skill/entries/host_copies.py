"""A host's own copy of what no longer holds: naming it, offering its removal, and removing it at a person's yes."""

import difflib
from collections.abc import Sequence

from ..change import Change
from ..core.entry import Entry, checksum_of
from ..core.errors import Conflict
from ..files.buffer import Buffer
from ..files.parser import Document
from ..files.records import PURGED
from ..index import stale_notes
from ..index.host_notes import fingerprint, fingerprints_in, own_fingerprints, without_marker
from ..index.rows import as_indexed
from ..index.stale_notes import Copy, stale_copies
from ..messages import N_, tr
from ..results import Forgotten, Json, Proposal, Skipped
from ..session import Session
from ..text.prose import shorten

HOST_COPY = "host-copy"
_MOST_NAMED = 3
_REASONS = {
    stale_notes.FORGOTTEN: N_("{} keeps a note of its own at {} that repeats {}, which was forgotten."),
    stale_notes.OVERTURNED: N_("{} keeps a note of its own at {} that repeats {}, which was overturned."),
    stale_notes.REWORDED: N_("{} keeps a note of its own at {} with the earlier words of {}."),
    stale_notes.JUDGED: N_("{} keeps a note of its own at {} that the judge found out of date; see {}."),
    stale_notes.ASKED: N_("{} keeps a note of its own at {}, which you asked to forget."),
    PURGED: N_("{} keeps a note of its own at {} that repeats what was purged."),
}


def _reason(session: Session, copy: Copy) -> str:
    place = f"{session.workspace.display(copy.note.path)}:{copy.note.line}"
    return tr(_REASONS[copy.cause], copy.note.scope, place, copy.source)


def _offer_text(session: Session, copy: Copy) -> str:
    advice = tr("No other agent is given it. `memory-skill review accept {}` removes it there.", copy.offer_id)
    return f"{_reason(session, copy)} {advice}"


def open_copies(session: Session) -> list[Copy]:
    if session.caller.confined or not session.view.may_see_notes:
        return []
    database = session.workspace.database
    return [copy for copy in stale_copies(session.view) if not database.get("decision", copy.offer_id)]


def name_copies(session: Session, sources: Sequence[str]) -> None:
    """Tell the user of the hosts' copies of these entries, which were just withdrawn. A purged one has no id."""
    if not sources:
        return
    for copy in [copy for copy in open_copies(session) if copy.source in sources][:_MOST_NAMED]:
        session.notify(_offer_text(session, copy))


def mark(session: Session, note: Entry, cause: str, source: Entry | None = None, stood: bool = False) -> Copy:
    """Withdraw a note. With `stood`, that lasts only until `source` holds again as it is given here."""
    record: Json = {"cause": cause, "source": source.id if source else ""}
    record |= {"words": own_fingerprints(note.content)} if cause == stale_notes.ASKED else {}
    record["checksum"] = checksum_of(source.content) if source and stood else ""
    session.workspace.database.put(stale_notes.MARKED, {note.id: record})
    return Copy(note, cause, record["source"])


def mark_earlier_words(session: Session, before: Entry, content: str) -> None:
    """Withdraw the notes that have an entry's words as they were before an update."""
    lines = session.view.host_lines()
    if lines and (words := fingerprint(before.content)) != fingerprint(content):
        for note in lines:
            if words in note.labels("says") + note.labels("about") and not note.state:
                mark(session, note, stale_notes.REWORDED, before, stood=True)
        name_copies(session, [before.id])


def note_named(session: Session, note_id: str) -> Entry | None:
    return None if session.caller.confined else session.view.host_note(str(note_id))


def offers_for(session: Session, note: Entry) -> str:
    """What to tell the user of a note that was just withdrawn, and of its copies."""
    words = set(own_fingerprints(note.content))
    copies = [copy for copy in open_copies(session) if copy.note.path == note.path or words & copy.words]
    return " ".join(_offer_text(session, copy) for copy in copies[:_MOST_NAMED])


def forget_note(session: Session, note: Entry) -> Forgotten:
    """Withdraw a host's note, and whatever note has its words. Their files change only through `review`."""
    database = session.workspace.database
    with session.change("forget") as change:
        change.summary, change.always_journaled = tr("Forget {}", note.id), True
        change.extra["notes"] = {note.id: database.get(stale_notes.MARKED, note.id)}
        database.put("decision", {mark(session, note, stale_notes.ASKED).offer_id: None})
    message = f"{tr('Forgotten. `undo` brings it back.')} {offers_for(session, note)}".strip()
    return Forgotten(id=note.id, content=note.content, purged=False, message=message)


def restore_marks(session: Session, marks: Json) -> Json:
    """Put back some notes' marks as the journal has them. Returns those that they replace."""
    database = session.workspace.database
    replaced = {note_id: database.get(stale_notes.MARKED, note_id) for note_id in marks}
    database.put(stale_notes.MARKED, marks)
    return replaced


def _as_written(buffer: Buffer, note: Entry) -> Entry:
    document = Document(note.path, note.scope, buffer.lines)  # read as its host's, like the note
    same = [entry for entry in document.entries if as_indexed(entry.content) == note.content]
    if not same:
        raise Conflict(tr("{} was just changed in {}. Look at it again, then retry.", note.id, note.path))
    return min(same, key=lambda entry: abs(entry.line - note.line))


def _stale_items(buffer: Buffer, written: Entry, copy: Copy) -> list[int]:
    """The lines to take out of a short file, if it is only some one-line items of its list that no longer hold."""
    lines = [*buffer.lines, ""]
    body = [n for n in range(written.line - 1, written.end_line) if lines[n].strip() and lines[n][0] != "#"]
    items = [n for n in body if lines[n].strip() != without_marker(lines[n]) and lines[n + 1][:1] not in (" ", "\t")]
    stale = [n for n in items if not copy.words.isdisjoint(fingerprints_in(lines[n].strip()))]
    rest = "".join(lines[n] for n in body if n not in stale)
    return stale if rest and copy.words.isdisjoint(fingerprints_in(rest)) else []


def _remove(change: Change, copy: Copy) -> None:
    """Take a note out of its file. If the file goes, so does its line in the host's MEMORY.md."""
    buffer = change.buffer(copy.note.path)
    if not buffer.exists:
        return
    written = _as_written(buffer, copy.note)
    if copy.is_whole_file:
        buffer.set_lines(None)
    elif written.shape == "file" and (stale := _stale_items(buffer, written, copy)):
        buffer.splice_all((number, number + 1, []) for number in reversed(stale))
    else:
        buffer.remove(written)
    for link in change.view.host_lines():
        if link.meta.get("file") == copy.note.path and not buffer.exists:
            index = change.buffer(link.path)
            index.remove(_as_written(index, link))


def _diff(session: Session, copy: Copy) -> str:
    change = session.new_change("rehearsal")
    try:
        _remove(change, copy)
    except Conflict:
        return ""
    lines: list[str] = []
    for buffer in change.changed:
        name = session.workspace.display(buffer.path)
        old, new = ([line.rstrip("\r\n") for line in side] for side in (buffer.original_lines, buffer.lines))
        lines += difflib.unified_diff(old, new, name, name, n=0, lineterm="")
    return as_indexed("\n".join(lines))


def offers(session: Session) -> list[Proposal]:
    """They are worked out each time and never stored, since they quote what may have been purged."""
    return [
        Proposal(
            id=copy.offer_id, kind=HOST_COPY, content=shorten(copy.note.content, 600), reason=_reason(session, copy),
            sources=[], expected=[], needs_review=True, diff=_diff(session, copy),
            options={"cause": copy.cause, "host": copy.note.scope},
        )
        for copy in open_copies(session)
    ]  # fmt: skip


def accept(session: Session, chosen: Sequence[Proposal]) -> list[Skipped]:
    """Remove the notes from the hosts' files. The journal must not keep purged words, so their removal is final."""
    if not chosen:
        return []
    session.caller.require_person(tr("Removing a note from a host's own memory"))
    skipped = []
    for proposal in chosen:
        is_purged = proposal.options["cause"] == PURGED
        try:
            with session.change("review", undoable=not is_purged) as change:
                change.summary = tr("Remove a note from the memory of {}", proposal.options["host"])
                for copy in (copy for copy in stale_copies(session.view) if copy.offer_id == proposal.id):
                    change.ids = [copy.source] if copy.source else []  # so that its purge reaches this record
                    _remove(change, copy)
        except Conflict as error:
            skipped.append(Skipped(id=proposal.id, kind=HOST_COPY, reason=str(error)))
        if is_purged:
            session.index.discard()  # its free pages still hold the words
            session.leave_fresh()
    return skipped
