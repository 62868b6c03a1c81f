"""Putting entries into files and taking them out, within a transaction."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date, timedelta
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from ..change import Change
from ..core.entry import LOG, PROJECT, RETIRED, Entry
from ..core.errors import Conflict, MemorySkillError
from ..core.vocabulary import DRAFTS_FILE, GENERIC_TITLES
from ..files import notation
from ..files.buffer import Addition, Buffer, Place, append, append_all, section_of, section_title
from ..files.disk import read_json
from ..files.paths import log_title
from ..files.spaces import Space
from ..messages import tr
from ..session import Caller, Session
from ..text.prose import language
from ..text.sameness import Known
from ..text.secrets import masked
from ..text.structure import as_meant, ban_in, binds, infer_importance, infer_type, may_be_personal

_DRAFT_DAYS = 30
_OF_ITS_PLACE = ("time", "description", "type", "branch", "lasting")


def log_buffer(change: Change, scope: str, day: str, private: bool = False) -> Buffer:
    """The day's log, or a second one beside it while the first is conflicted, damaged or too large."""
    try:
        return _titled_log(change, change.own_file(scope, private, change.folder(scope, private) / f"{day}.md"), day)
    except Conflict:
        return _titled_log(change, _second_log(change, scope, day, private), day)


def _second_log(change: Change, scope: str, day: str, private: bool) -> Path:
    return change.own_file(scope, private, change.folder(scope, private) / f"{day}-notes.md")


def _titled_log(change: Change, path: Path, day: str) -> Buffer:
    buffer = change.buffer(path)
    buffer.require_writable()
    if not buffer.text.strip():
        buffer.splice(len(buffer.lines), len(buffer.lines), log_title(day).splitlines())
    return buffer


class LogWriter:
    """Lines for today's logs and the drafts, gathered so that each file is parsed once however many it gets."""

    def __init__(self, change: Change) -> None:
        self._change = change
        self._waiting: defaultdict[tuple[str, bool], list[Entry]] = defaultdict(list)
        self._drafts: list[Entry] = []
        self._repeated: set[str] = set()

    def add(self, scope: str, content: str, meta: dict[str, str], private: bool) -> Entry:
        """Queue a line and return its entry, which gets its line number and final path from `flush`."""
        change, meta = self._change, {key: value for key, value in meta.items() if value}
        memory_type = meta.get("type") or infer_type(content)
        importance = float(meta.get("importance") or infer_importance(memory_type, content))
        entry = Entry(
            meta.get("id", ""), content, memory_type, importance,
            meta.get("date", change.today), str(change.folder(scope, private) / f"{change.today}.md"), 0, 0, (), LOG,
            scope, {"time": f"{change.now:%H:%M}", **meta}, private=private,
        )  # fmt: skip
        (self._drafts if entry.draft else self._waiting[scope, private]).append(entry)
        return entry

    def add_repeat(self, entry: Entry, scope: str, when: Mapping[str, str] | None = None, always: bool = False) -> None:
        """Note in today's log that an entry was said again: once a day, unless `always`."""
        when = when or {}
        is_noted = when.get("date", self._change.today) in (entry.date, entry.last_seen) or entry.id in self._repeated
        if always or not is_noted:
            self._repeated.add(entry.id)
            text = tr("Seen again: {}", entry.id, language=language(entry.content))
            self.add(scope, text, {"repeat": entry.id, **when}, entry.private)

    def flush(self) -> None:
        change = self._change
        for (scope, private), entries in self._waiting.items():
            buffer, additions = log_buffer(change, scope, change.today, private), [(e.content, e.meta) for e in entries]
            before = buffer.lines if buffer.exists else None
            try:
                added = append(buffer, additions, LOG)
                if buffer.encoding.codec != "utf-8":
                    buffer.require_faithful()
            except Conflict:  # the log has no safe place, or its encoding cannot hold the text
                buffer.set_lines(before)
                buffer = _titled_log(change, _second_log(change, scope, change.today, private), change.today)
                added = append(buffer, additions, LOG)
            for entry, written in zip(entries, added, strict=True):
                entry.path, entry.line = written.path, written.line
                if written.date != entry.date and entry.id:  # it landed under another day's heading
                    buffer.rewrite(written, written.content, {**written.meta, "date": change.today})
        self._waiting.clear()
        if self._drafts:
            self._write_drafts()

    def _write_drafts(self) -> None:
        """Append the drafts to their file with a last day, after which upkeep archives them."""
        change = self._change
        dates = {"date": change.today, "expires": str(date.fromisoformat(change.today) + timedelta(_DRAFT_DAYS))}
        additions = [(entry.content, {"type": entry.type} | dates | entry.meta) for entry in self._drafts]
        added = append(change.buffer(change.folder(PROJECT, True) / DRAFTS_FILE), additions, LOG)
        for entry, written in zip(self._drafts, added, strict=True):
            entry.path, entry.line, entry.kind = written.path, written.line, written.kind
        self._drafts.clear()


def portable(entry: Entry, heading: tuple[str, ...] = ()) -> dict[str, str]:
    """Metadata under which an entry keeps its id, date, type and importance when it stands under `heading`."""
    meta = {key: value for key, value in entry.meta.items() if key not in _OF_ITS_PLACE}
    meta |= {"id": entry.id, "date": entry.date or ""}
    if infer_type(entry.content, heading) != entry.type:
        meta["type"] = entry.type
    if infer_importance(entry.type, entry.content, heading) != entry.importance:
        meta["importance"] = f"{entry.importance:g}"
    return meta


def is_personal_in_team(change: Change, scope: str, text: str, heading: Sequence[str], meta: Mapping[str, str]) -> bool:
    return scope == PROJECT and change.workspace.is_team and may_be_personal(text, heading, meta, change.team.own_name)


def title_of(entry: Entry) -> str:
    """An entry's heading path as one heading, without the titles that say nothing of its subject."""
    return " / ".join(title for title in entry.heading if title not in GENERIC_TITLES)


def with_its_ban(entry: Entry, title: str = "") -> tuple[str, str]:
    """The text and the title under which a copy keeps the ban or the limit of the entry's headings, if they set one."""
    if not any(map(binds, entry.heading)):
        return entry.content, title
    # Alone, a "Don't" stays a heading. Joined to a topic it would be missed, so it goes into the text.
    topics = [each for each in entry.heading if each not in GENERIC_TITLES and not ban_in(each)]
    return (as_meant(entry.content, entry.heading), " / ".join(topics)) if topics else (entry.content, title_of(entry))


def add_lasting(buffer: Buffer, entries: Sequence[Entry], titles: Sequence[str] = ()) -> list[Entry]:
    """Copy entries, each under its title or else into the section for its type. No ban or limit is lost."""
    groups: defaultdict[Place, list[Addition]] = defaultdict(list)
    for entry, title in zip(entries, titles or [""] * len(entries), strict=True):
        text, title = with_its_ban(entry, title)
        section = "" if title else section_of(entry.type)
        groups[section, title].append((text, portable(entry, (title or section_title(section, "en"),))))
    return append_all(buffer, groups)


def note_lifted(change: Change, scope: str, ids: set[str], private: bool = False) -> None:
    """List log lines that now have a copy, and any earlier copies that are not listed, so that a deletion shows."""
    space = change.workspace.space(scope)
    ids |= set() if private else change.view.copied_from_logs(scope)
    buffer = change.buffer((space.private if private else space.archive) / notation.LIFTED_FILE)
    buffer.splice(len(buffer.lines), len(buffer.lines), notation.lifted_lines(ids - notation.lifted_ids(buffer.text)))


class Retirement(NamedTuple):
    entry: Entry
    reason: str
    into: str = ""
    """The id that it was merged into."""


def archive(change: Change, *retirements: Retirement) -> None:
    files: defaultdict[Path, list[Addition]] = defaultdict(list)
    for entry, reason, into in retirements:
        change.folder(entry.scope, entry.private)
        # Forgetting a secret must not copy it to another file.
        content = masked(entry.content) if reason == "forgotten" else entry.content
        meta = {**portable(entry), "type": entry.type, "retired": reason, "from": title_of(entry)[:200], "into": into}
        meta["description"] = masked(entry.meta.get("description", ""))
        files[change.retired_file(entry.scope, entry.private)].append((content, meta))
    for path, additions in files.items():
        buffer = change.buffer(path)
        sample = next((heading.title for heading in buffer.document.headings), additions[0][0])
        append(buffer, additions, "", tr("Retired in {}", change.today[:7], language=language(sample)))


def take_out(change: Change, entries: Sequence[Entry]) -> list[Entry]:
    """Remove entries, and return them as they were written. All are found first, since removal renumbers twins."""
    written = [change.as_written(entry)[1] for entry in entries]
    for path, in_file in groupby(sorted(written, key=lambda entry: entry.path), key=lambda entry: entry.path):
        change.buffer(path).remove(*in_file)
    return written


def settle_drafts(change: Change, drafts: Sequence[Entry], into: str = "") -> None:
    """Archive drafts as rejected, or as merged `into` the entry that took their place."""
    retire(change, *(Retirement(draft, "merged" if into else "rejected", into) for draft in drafts))


def retire(change: Change, *retirements: Retirement) -> None:
    """Move entries to the archive. A log is history already, so there they are at most marked."""
    for entry, reason, into in retirements:
        if entry.kind == LOG and reason != "superseded":
            buffer, written = change.as_written(entry)
            buffer.rewrite(written, written.content, {**written.meta, "retired": reason, "into": into})
    moving = [item for item in retirements if item.entry.kind not in (LOG, RETIRED) and item.entry.shape != "summary"]
    removed = take_out(change, [item.entry for item in moving])
    archive(change, *(item._replace(entry=entry) for item, entry in zip(moving, removed, strict=True)))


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
            is_shared = bool(deleted) and change.team.is_shared(space.archive / notation.LIFTED_FILE)
            for entry in deleted:
                private = entry.private or is_shared
                change.folder(space.scope, private)
                note_lifted(change, space.scope, {entry.id}, private)
        file.unlink()
