"""What each kind of proposal does to the files.

A kind takes all its proposals at once, since every edit is followed by a parse of the file that it touched.
"""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from ..core.entry import GLOBAL, LOG, Entry, digest, with_label
from ..core.errors import Conflict
from ..entries import placement
from ..entries.edit import amend
from ..entries.placement import Leaving
from ..index.queries import Catalog
from ..language import lexicon
from ..language.inference import infer_type
from ..language.prose import language
from ..markdown.draft import Draft
from ..markdown.sections import append, section_of, section_title
from ..storage.transaction import Transaction
from ..storage.workspace import Workspace
from .archiving import archive_logs, drop_logs
from .proposals import Proposal

Batch = list[tuple[Proposal, list[Entry]]]
"""Proposals of one kind, each with its sources as they are now."""


def topic_file(workspace: Workspace, entry: Entry) -> Path:
    return workspace.space(entry.scope).folder / f"more-{section_title(section_of(entry.type), 'en').lower()}.md"


def _add_to_topics(change: Transaction, entries: list[Entry]) -> None:
    places: defaultdict[tuple[Path, str], list[Entry]] = defaultdict(list)
    for entry in entries:
        places[topic_file(change.workspace, entry), placement.title_of(entry)].append(entry)
    for (path, title), group in places.items():
        long_term, topic = placement.long_term_draft(change, group[0].scope), change.draft(path)
        lang = language(long_term.text + group[0].content)
        if not topic.exists:
            topic.splice(0, 0, [f"# {lexicon.message(lang, 'more')}"])
        placement.add_lasting(topic, group, title)
        if f"{path.name})" not in long_term.text:
            target = Path(os.path.relpath(path, long_term.path.parent)).as_posix()
            link = f"[{section_title(section_of(group[0].type), lang)}]({target})"
            append(long_term, [(link, {})], "", lexicon.message(lang, "more"))


def _remove_emptied_headings(draft: Draft, titles: set[str]) -> None:
    """A heading goes along with its last entry."""
    end, next_level = len(draft.lines), 0
    for heading in reversed(draft.document.headings):
        is_empty = next_level <= heading.level and not "".join(draft.lines[heading.line + 1 : end]).strip()
        if is_empty and heading.level > 1 and heading.title in titles:
            draft.splice(heading.line, end, [])
        else:
            next_level = heading.level
        end = heading.line


def _retire(catalog: Catalog, change: Transaction, batch: Batch) -> None:
    placement.retire(catalog, change, *(Leaving(entry, proposal.options["state"]) for proposal, (entry,) in batch))


def _merge(catalog: Catalog, change: Transaction, batch: Batch) -> None:
    """The first entry stays, with the proposal's words. Every other wording goes to the archive."""
    leaving = [Leaving(other, "merged", survivor.id) for _, (survivor, *others) in batch for other in others]
    placement.retire(catalog, change, *leaving)
    for proposal, entries in batch:
        survivor, *others = entries
        inherited = {
            key: ",".join(dict.fromkeys(label for entry in entries for label in entry.labels(key)))
            for key in ("tags", "keywords", "artifacts")
        }
        meta = {key: value for key, value in inherited.items() if value != survivor.meta.get(key, "")}
        importance = max(entry.importance for entry in entries)
        if importance > survivor.importance and any("importance" in entry.meta for entry in others):
            meta["importance"] = f"{importance:g}"
        reworded = proposal.content != survivor.content
        if reworded:
            _, written = placement.as_written(change, survivor)
            former = replace(written, id=digest("former", survivor.id, written.content), meta={})
            placement.archive(catalog, change, Leaving(former, "merged", survivor.id))
        if reworded or meta:
            amend(catalog, change, survivor, proposal.content if reworded else None, meta)


def _supersede(catalog: Catalog, change: Transaction, batch: Batch) -> None:
    for _, (older, newer) in batch:
        # One entry may supersede several, so its metadata is taken from the draft.
        meta = with_label(placement.as_written(change, newer)[1].meta, "supersedes", older.id)
        newer = amend(catalog, change, newer, None, {"supersedes": meta["supersedes"], "outdates": ""})
        placement.retire(catalog, change, Leaving(older, "superseded"))
        if older.kind != LOG and newer.kind == LOG and not newer.private:
            long_term = placement.long_term_draft(change, newer.scope)
            long_term.remove(*long_term.find(newer.id))
            placement.add_lasting(long_term, [newer])


def _trust(catalog: Catalog, change: Transaction, batch: Batch) -> None:
    for proposal, (entry,) in batch:
        amend(catalog, change, entry, None if proposal.content == entry.content else proposal.content, {"origin": ""})


def _move(catalog: Catalog, change: Transaction, batch: Batch) -> None:
    moved = placement.take_out(change, [entry for _, (entry,) in batch])
    for path in {entry.path for entry in moved}:
        _remove_emptied_headings(change.draft(path), {title for entry in moved for title in entry.heading})
    _add_to_topics(change, moved)


def _lift(catalog: Catalog, change: Transaction, batch: Batch) -> None:
    """The log keeps its line; the copy, under the same id, stands for it from now on."""
    overflow = []
    places: defaultdict[tuple[str, str], list[Entry]] = defaultdict(list)
    for proposal, (entry,) in batch:
        copy = replace(entry, content=proposal.content)
        if proposal.options.get("to") == "topic":
            overflow.append(copy)
        else:
            places[entry.scope, proposal.options.get("title", "")].append(copy)
    for (scope, title), group in places.items():
        placement.add_lasting(placement.long_term_draft(change, scope), group, title)
    _add_to_topics(change, overflow)


def _promote(catalog: Catalog, change: Transaction, batch: Batch) -> None:
    for proposal, (entry, *_) in batch:
        if any(copy.scope == GLOBAL and copy.state != "forgotten" for copy in catalog.copies(entry.id)):
            raise Conflict(f"{entry.id} is global already.")
        section = section_of(entry.type)
        implied = infer_type(proposal.content, (section_title(section, "en"),))
        meta = {"id": entry.id, "date": catalog.today, **proposal.options, "roots": ""}
        meta["type"] = "" if entry.type == implied else entry.type
        append(placement.long_term_draft(change, GLOBAL), [(proposal.content, meta)], section)


def _tidy_logs(catalog: Catalog, change: Transaction, batch: Batch) -> None:
    for proposal, _ in batch:
        (archive_logs if proposal.kind == "archive" else drop_logs)(catalog, change, proposal)


STEPS: dict[str, Callable[[Catalog, Transaction, Batch], None]] = {
    "retire": _retire, "merge": _merge, "reword": _merge, "contradiction": _supersede, "trust": _trust, "move": _move,
    "lift": _lift, "promote": _promote, "drop": _tidy_logs, "archive": _tidy_logs,
}  # fmt: skip
