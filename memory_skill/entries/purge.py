"""Removing an entry's text from everything that the product keeps, and nothing else."""

import json
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from ..commits import imports as commits
from ..commits.search import Commit
from ..conversations.catalogue import update_index
from ..conversations.notation import Said
from ..conversations.record import Exchange, Record, by_exchange
from ..core.entry import GLOBAL, LOG, Entry
from ..core.errors import NotFound
from ..exit_check import Quotations, quotes_entries
from ..files import journal, notation, records, registry
from ..files.blocks import text_of
from ..files.disk import remove, write_json
from ..files.errorlog import log_path
from ..files.parser import Document, classify
from ..files.paths import cache_folder, path_key
from ..files.records import PURGED, record_removed
from ..files.state import DAMAGED, LASTING, MACHINE, State
from ..index.database import erase
from ..index.host_notes import fingerprint, own_fingerprints
from ..index.queries import View
from ..index.vector_cache import drop_vectors
from ..messages import tr
from ..results import Forgotten
from ..session import Session
from . import cues, host_copies
from .edit import Mentions, copies_of, remove_lines, scrub_quotations, scrub_rolling_checkpoint

_MARK = "(purged)"

SyncedWording = Callable[[Session, Entry], list[Entry]]


def _words_and_id(line: str) -> tuple[str, str | None]:
    words, meta = notation.read(text_of("item", [line.strip()]))
    return words, meta.get("id")


def _tidies_logs(record: journal.Record) -> bool:
    """Whether a record moved, dropped or put back whole logs. Its ids do not name their entries."""
    whole = (change["path"] for change in record["changes"] if None in (change["before"], change["after"]))
    is_tidying = record.get("reverts", record["action"]) in ("compact", "upkeep", "review")
    return is_tidying and any(classify(path)[0] == LOG for path in whole)


def _strings_in(value: object) -> Iterator[str]:
    """Every string in a JSON value, keys too."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for part in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from _strings_in(part)


class _Traces:
    """Recognises the purged entries in the product's own records."""

    def __init__(self, view: View, entries: list[Entry]) -> None:
        self._view = view
        self.ids = {entry.id for entry in entries}
        self.quotations = Quotations(entries)
        self._mentions = Mentions(entries)
        self._turns = {entry.meta.get("turn") for entry in entries}
        self._lines: set[str] = set()
        self._learn(line for entry in entries for line in entry.content.split("\n"))
        self._descriptions = {entry.meta["description"] for entry in entries if "description" in entry.meta}

    def _learn(self, lines: Iterable[str]) -> None:
        words = (_words_and_id(line)[0] for line in lines if not line.startswith("#"))
        self._lines.update(text for text in words if text.strip("`~|- "))

    def _is_anothers(self, words: str, path: Path, ids: list[str]) -> bool:
        """Whether a line without an id belongs to an entry that stays, which undoing the record must not lose."""
        return any(twin.id in ids or Path(twin.path).name == path.name for twin in self._view.with_text(words))

    def _without_own(self, lines: list[str], path: Path, ids: list[str]) -> list[str]:
        kept, inside = [], False
        for line in lines:
            words, entry_id = _words_and_id(line)
            if line[:1].strip():  # an indented line goes with the item above it
                by_words = not entry_id and words in self._lines and not self._is_anothers(words, path, ids)
                inside = by_words or entry_id in self.ids
            if not (line.strip() and inside) and line.partition(":")[2].strip(" \r\n\"'") not in self._descriptions:
                kept.append(line)
        return kept

    def scrub_journal(self, state: Path, scope: str | None) -> None:
        """Delete the records about these entries alone. Others lose the entries' lines, and can still be undone."""
        for file, record in journal.Journal(state / "journal").newest_first():
            changes = [change for change in record["changes"] if scope in (None, change["scope"])]
            if changes and record["ids"] and self.ids.issuperset(record["ids"]) and not _tidies_logs(record):
                if record["action"] == "update":  # its earlier wording may be in older records
                    self._learn(line for change in changes for hunk in change.get("hunks", ()) for line in hunk[2])
                remove(file)
                continue
            if record["action"] == "study":  # it has whole cue files, as bytes
                remove(file)
                continue
            before = repr(record)
            for key in ("queued", "dequeued"):  # a proposal may hold the text in any wording, under no id
                record.pop(key, None)
            for change in changes:
                path = Path(change["path"])
                for hunk in change.get("hunks", ()):
                    hunk[2:4] = [
                        self._scrubbed(lines) if quotes_entries(path) else self._without_own(lines, path, record["ids"])
                        for lines in hunk[2:4]
                    ]
            if changes and self.ids.intersection(record["ids"]):
                record["summary"] = record["action"].capitalize()
            elif changes:
                record["summary"] = self.quotations.replaced(record["summary"], _MARK)
            if repr(record) != before:
                write_json(file, record)

    def _scrubbed(self, lines: list[str]) -> list[str]:
        return [kept for line in lines if (kept := self.quotations.scrubbed(line, _MARK))]

    def scrub_database(self, state: State, by_words: bool) -> None:
        """Delete each record that names the entries by id, or speaks of them, and blank each exchange that does."""
        query = f"SELECT kind, key, value FROM records WHERE project = ? AND kind NOT IN {LASTING}"
        doomed = []
        for kind, key, value in state.rows(query, (state.project,)):
            strings = {key, *_strings_in(json.loads(value))}
            is_hint = kind == records.INJECTIONS  # it holds stems, which no search for the words would find
            if self.ids & strings or (by_words and (is_hint or any(map(self._mentions.found_in, strings)))):
                doomed.append((state.project, kind, key))
        query = """SELECT id, role, '', text || char(10) || work FROM turns WHERE project = ? AND text != ''
            ORDER BY conversation, number"""
        turns = [Said(*row) for row in state.rows(query, (state.project,))] if by_words else []
        said = [(state.project, turn.id) for each in by_exchange(turns) if self.are_in(each) for turn in each]
        if doomed or said:
            with state.writing() as connection:
                connection.executemany("DELETE FROM records WHERE project = ? AND kind = ? AND key = ?", doomed)
                connection.executemany(
                    "UPDATE turns SET text = '', work = '', status = 'removed' WHERE project = ? AND id = ?", said
                )

    def are_in(self, exchange: Exchange) -> bool:
        return any(turn.id in self._turns or self._mentions.found_in(turn.text) for turn in exchange)

    def are_in_commit(self, commit: Commit) -> bool:
        return self._mentions.found_in(commit.text)

    def scrub_log(self, path: Path) -> None:
        text = path.read_text("utf-8", "replace")
        if self.quotations.found_in(text):
            path.write_text(self.quotations.replaced(text, _MARK), "utf-8")


def _erase_indexes(spared: Iterable[registry.Project]) -> None:
    """Erase every index but those of some projects."""
    others = tuple(path_key(Path(project.root)) for project in spared)
    for path in sorted(cache_folder().glob("index/*")):
        if not path.name.startswith(others):
            erase(path)


def _scrub_state(session: Session, traces: _Traces, is_global: bool, in_record: bool) -> None:
    workspace = session.workspace
    projects = registry.known_projects()
    # A project whose folder is gone may be the one that this was copied from.
    others = [] if is_global else [project for project in projects if project.root != str(workspace.project.root)]
    spared = [project for project in others if project.is_in_place()]
    known = {workspace.state.with_name(project.id) for project in projects}
    for state in sorted({workspace.state, *known, *workspace.shared_state.glob("state/*/")}):
        is_reached = all(project.id != state.name for project in spared)
        traces.scrub_database(State.of(state), by_words=is_reached)  # another project's promotion names it by id
        if is_reached:
            traces.scrub_journal(state, GLOBAL if is_global and state != workspace.state else None)
            remove(state / "report.html")
            if in_record and (record := Record(session, state)).remove(traces.are_in):
                update_index(record, scrub=True)
            if in_record:
                commits.remove(state, commits.matching(session, state, traces.are_in_commit))
    traces.scrub_database(State(MACHINE), by_words=True)
    remove(workspace.shared_state / DAMAGED)
    for path in log_path().parent.glob(f"{log_path().name}*"):
        traces.scrub_log(path)
    session.index.discard()
    _erase_indexes(spared)


def _last_recorded(session: Session, entry_id: str) -> Entry | None:
    """An entry that no file holds any more, such as one that was undone."""
    for _, record in journal.Journal(session.workspace.state / "journal").newest_first():
        for change in record["changes"] if entry_id in record["ids"] else ():
            for lines in (lines for hunk in change.get("hunks", ()) for lines in hunk[2:4]):
                for entry in Document(change["path"], change["scope"], lines).by_id.get(entry_id, ()):
                    return entry
    return None


def _erase(
    session: Session, memory_id: str, synced_wording: SyncedWording | None, in_record: bool, for_good: bool
) -> tuple[Entry, list[str]]:
    """Remove an entry and its traces. Returns the entry, and the ids of those that cite it.

    `for_good` keeps it from ever being captured or synced.
    """
    view, wanted = session.view, str(memory_id)[:80]
    with session.write_lock():
        with session.change("purge", undoable=False) as change:
            entry = next(iter(view.copies(wanted)), None) or view.find(wanted) or _last_recorded(session, wanted)
            if entry is None:
                raise NotFound(
                    tr(
                        "No memory has the id {!r}, in the archive or out of it. Ids are shown by `recall` and `list`.",
                        wanted,
                    )
                )
            retired = [twin for twin in view.with_text(entry.content) if twin.state and twin.scope == entry.scope]
            copies = copies_of(view, entry) + retired
            citing = [link[2] for link in view.links() if link[3:5] == ("references", entry.id)]
            copies += remove_lines(change, copies)  # as written, secrets unmasked
            copies += [entry, *(synced_wording(session, entry) if synced_wording else ())]
            traces = _Traces(view, copies)
            scrub_rolling_checkpoint(change, Mentions(copies).found_in)
            scrub_quotations(change, copies, _MARK, keep_members=False)
            cues.erase(change, traces.ids)
            change.summary = tr("Purge {}", entry.id)
            scopes = {copy.scope for copy in copies}
            for scope in scopes if for_good else ():
                marks = [mark for copy in copies for mark in (copy.id, fingerprint(copy.content))]
                record_removed(session.workspace.state_of(scope), PURGED, marks)
        _scrub_state(session, traces, GLOBAL in scopes, in_record)
        drop_vectors(copies)
    session.leave_fresh()
    cues.tidy(session)  # a typed line had another id before it was edited
    return entry, citing


def erase_draft(session: Session, draft_id: str) -> None:
    """Remove a draft with its turn. It never left this machine, and comes back if the turn is read again."""
    _erase(session, draft_id, None, in_record=False, for_good=False)


def _purge_note(session: Session, note: Entry, in_record: bool) -> Forgotten:
    """Remove our own traces of a host's note, and withhold its words for good."""
    with session.write_lock():
        record_removed(session.workspace.state, PURGED, own_fingerprints(note.content))
        _scrub_state(session, _Traces(session.view, [note]), False, in_record)
    session.leave_fresh()
    message = f"{tr('Purged from all that memory-skill keeps.')} {host_copies.offers_for(session, note)}".strip()
    return Forgotten(id=note.id, content=note.content, purged=True, message=message)


def purge(
    session: Session, memory_id: str, synced_wording: SyncedWording | None = None, in_record: bool = True
) -> Forgotten:
    """Remove every trace of an entry. Without `in_record`, the caller has chosen which turns of conversations go."""
    session.caller.require_owner(tr("Purging a memory"))
    if note := host_copies.note_named(session, memory_id):
        return _purge_note(session, note, in_record)
    entry, citing = _erase(session, memory_id, synced_wording, in_record, for_good=True)
    host_copies.name_copies(session, [entry.id, ""])
    message = tr(
        "Purged from the files, the archive, kept conversations, the journal and the index. This cannot"
        " be undone. The next `sync` takes it out of the shared branch and its history. Git history of"
        " the project itself may still hold it."
    )
    if citing:
        message += tr(" These entries cite it, and may repeat it: {}. Purge them too if they do.", ", ".join(citing))
    return Forgotten(id=entry.id, content=entry.content, purged=True, message=message)
