"""Putting entries into files and taking them out, within a transaction."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ..core.entry import LOG, RETIRED, Entry
from ..core.errors import Conflict
from ..core.secrets import masked
from ..core.vocabulary import GENERIC_TITLES
from ..index.queries import Catalog
from ..language import lexicon
from ..language.inference import infer_importance, infer_type
from ..language.prose import language
from ..markdown.draft import Draft
from ..markdown.sections import Addition, append, section_of, section_title
from ..storage.transaction import Transaction

_SECOND_LOG = "{}-notes.md"


def _folder(change: Transaction, scope: str, private: bool) -> Path:
    space = change.workspace.space(scope)
    if private:
        change.ignore_in_git(space.private)
    return space.private if private else space.folder


def log_draft(change: Transaction, scope: str, day: str, private: bool = False) -> Draft:
    """The day's log, or a second one beside it while the first is conflicted, damaged or too large."""
    folder = _folder(change, scope, private)
    try:
        draft = change.draft(folder / f"{day}.md")
        draft.require_writable()
    except Conflict:
        return change.draft(folder / _SECOND_LOG.format(day))
    return draft


def long_term_draft(change: Transaction, scope: str, private: bool = False) -> Draft:
    return change.draft(
        _folder(change, scope, True) / "MEMORY.md" if private else change.workspace.space(scope).long_term
    )


def add_to_log(
    catalog: Catalog, change: Transaction, scope: str, content: str, meta: dict[str, str], private: bool
) -> Entry:
    draft = log_draft(change, scope, catalog.today, private)
    additions = [(content, {**meta, "time": f"{catalog.clock():%H:%M}"})]
    try:
        (entry,) = append(draft, additions, LOG)
    except Conflict:  # the log has no safe place
        draft = change.draft(draft.path.with_name(_SECOND_LOG.format(catalog.today)))
        (entry,) = append(draft, additions, LOG)
    if entry.date != meta.get("date", catalog.today) and "id" in meta:  # it landed under another day's heading
        draft.rewrite(entry, content, {**entry.meta, "date": catalog.today})
    return entry


def record_repeat(catalog: Catalog, change: Transaction, entry: Entry) -> None:
    """At most once a day, and in today's log, so that old files do not churn."""
    if catalog.today not in (entry.date, entry.last_seen):
        text = lexicon.message(language(entry.content), "seen_again", entry.id)
        add_to_log(
            catalog,
            change,
            entry.scope,
            text,
            {"repeat": entry.id},
            entry.private,
        )


def as_written(change: Transaction, entry: Entry) -> tuple[Draft, Entry]:
    """An indexed entry as it stands in its file now, secrets unmasked."""
    draft = change.draft(entry.path)
    found = [written for written in draft.find(entry.id) if masked(written.content) == entry.content]
    if not found:
        raise Conflict(f"{entry.id} was just changed in {entry.path}. Look at it again, then retry.")
    return draft, min(found, key=lambda written: abs(written.line - entry.line))


def portable(entry: Entry, heading: tuple[str, ...] = ()) -> dict[str, str]:
    """Metadata under which an entry keeps its id, date, type and importance when it stands under `heading`."""
    meta = {key: value for key, value in entry.meta.items() if key not in ("time", "description", "type")}
    meta |= {"id": entry.id, "date": entry.date or ""}
    if infer_type(entry.content, heading) != entry.type:
        meta["type"] = entry.type
    if infer_importance(entry.type, entry.content, heading) != entry.importance:
        meta["importance"] = f"{entry.importance:g}"
    return meta


def title_of(entry: Entry) -> str:
    """Its heading path as one heading; empty when that says nothing of its subject."""
    return " / ".join(title for title in entry.heading if title not in GENERIC_TITLES)


def add_lasting(draft: Draft, entries: Sequence[Entry], title: str = "") -> list[Entry]:
    """Copy entries under `title`, or each into the section for its type."""
    sections: defaultdict[str, list[Addition]] = defaultdict(list)
    for entry in entries:
        section = "" if title else section_of(entry.type)
        sections[section].append((entry.content, portable(entry, (title or section_title(section, "en"),))))
    return [added for section, additions in sections.items() for added in append(draft, additions, section, title)]


class Leaving(NamedTuple):
    entry: Entry
    reason: str
    into: str = ""
    """The id that it was merged into."""


def archive(catalog: Catalog, change: Transaction, *leaving: Leaving) -> None:
    files: defaultdict[Path, list[Addition]] = defaultdict(list)
    for entry, reason, into in leaving:
        _folder(change, entry.scope, entry.private)
        # Forgetting a secret must not copy it to another file.
        content = masked(entry.content) if reason == "forgotten" else entry.content
        meta = {**portable(entry), "type": entry.type, "retired": reason, "from": title_of(entry)[:200], "into": into}
        files[change.workspace.space(entry.scope).retired_file(entry.private)].append((content, meta))
    for path, additions in files.items():
        append(change.draft(path), additions, "", f"Retired in {catalog.today[:7]}")


def take_out(change: Transaction, entries: Sequence[Entry]) -> list[Entry]:
    """Remove entries, and return them as they were written. All are found first, since removal renumbers twins."""
    written = [as_written(change, entry)[1] for entry in entries]
    for path in {entry.path for entry in written}:
        change.draft(path).remove(*(entry for entry in written if entry.path == path))
    return written


def retire(catalog: Catalog, change: Transaction, *leaving: Leaving) -> None:
    """Move entries to the archive. A log is history already, so there they are at most marked."""
    for entry, reason, into in leaving:
        if entry.kind == LOG and reason != "superseded":
            draft, written = as_written(change, entry)
            draft.rewrite(written, written.content, {**written.meta, "retired": reason, "into": into})
    moving = [item for item in leaving if item.entry.kind not in (LOG, RETIRED) and item.entry.shape != "summary"]
    removed = take_out(change, [item.entry for item in moving])
    archive(catalog, change, *(item._replace(entry=entry) for item, entry in zip(moving, removed, strict=True)))
