"""Carrying proposals out on the files as they are now, and showing what that would change."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from difflib import unified_diff
from pathlib import Path

from ..core.entry import GLOBAL, LOG, Entry, digest, with_label
from ..core.errors import Conflict
from ..core.inference import infer_type
from ..core.prose import language
from ..core.redaction import masked
from ..core.vocabulary import SECTION_TITLES
from ..files.appending import append, section_of, section_title
from ..files.decoding import readable
from ..files.draft import Draft
from ..files.transaction import Transaction
from ..intake import placing
from ..intake.editing import amend
from ..search.catalog import Catalog
from .archiving import archive_logs, drop_logs
from .proposals import KINDS, Proposal, fingerprint

LINKS_TITLES = ("More", "更多")


def topic_name(entry: Entry) -> str:
    return f"more-{SECTION_TITLES[section_of(entry.type)][0].lower()}.md"


def topic_link(change: Transaction, entry: Entry, lang: str) -> str:
    space = change.workspace.space(entry.scope)
    target = Path(os.path.relpath(space.folder / topic_name(entry), space.long_term.parent)).as_posix()
    return f"[{section_title(section_of(entry.type), lang)}]({target})"


def _add_to_topic(change: Transaction, entry: Entry) -> None:
    long_term = placing.long_term_draft(change, entry.scope)
    lang = language(long_term.text + entry.content)
    topic = change.draft(change.workspace.space(entry.scope).folder / topic_name(entry))
    if not topic.exists:
        topic.splice(0, 0, [f"# {LINKS_TITLES[lang == 'zh']}"])
    placing.add_lasting(topic, entry, placing.title_of(entry))
    if f"{topic_name(entry)})" not in long_term.text:
        append(long_term, [(topic_link(change, entry, lang), {})], "", LINKS_TITLES[lang == "zh"])


def _remove_emptied_heading(draft: Draft, line: int) -> None:
    """The heading went along with its last entry."""
    headings = draft.document.headings
    heading = next((heading for heading in reversed(headings) if heading.line < line), None)
    following = next((later for later in headings if heading and later.line > heading.line), None)
    end = following.line if following else len(draft.lines)
    if (
        heading
        and heading.level > 1
        and (not following or following.level <= heading.level)
        and not "".join(draft.lines[heading.line + 1 : end]).strip()
    ):
        draft.splice(heading.line, end, [])


def _retire(catalog: Catalog, change: Transaction, proposal: Proposal, entries: list[Entry]) -> None:
    placing.retire(catalog, change, entries[0], proposal.options["state"])


def _merge(catalog: Catalog, change: Transaction, proposal: Proposal, entries: list[Entry]) -> None:
    """The first entry stays, with the proposal's words. Every other wording goes to the archive."""
    survivor, *others = entries
    # Later twins first, since removing one renumbers those below it.
    for other in sorted(others, key=lambda entry: -entry.line):
        placing.retire(catalog, change, other, "merged", into=survivor.id)
    inherited = {
        key: ",".join(dict.fromkeys(label for entry in entries for label in entry.labels(key)))
        for key in ("tags", "keywords", "artifacts")
    }
    meta = {key: value for key, value in inherited.items() if value != survivor.meta.get(key, "")}
    if (importance := max(entry.importance for entry in entries)) > survivor.importance and any(
        "importance" in entry.meta for entry in others
    ):
        meta["importance"] = f"{importance:g}"
    reworded = proposal.content != survivor.content
    if reworded:
        _, written = placing.as_written(change, survivor)
        former = replace(written, id=digest("former", survivor.id, written.content), meta={})
        placing.archive(catalog, change, former, "merged", into=survivor.id)
    if reworded or meta:
        amend(catalog, change, survivor, proposal.content if reworded else None, meta)


def _supersede(catalog: Catalog, change: Transaction, proposal: Proposal, entries: list[Entry]) -> None:
    older, newer = entries
    newer = amend(
        catalog,
        change,
        newer,
        None,
        {"supersedes": with_label(newer.meta, "supersedes", older.id)["supersedes"], "outdates": ""},
    )
    placing.retire(catalog, change, older, "superseded")
    if older.kind != LOG and newer.kind == LOG and not newer.private:
        placing.add_lasting(placing.long_term_draft(change, newer.scope), newer)


def _trust(catalog: Catalog, change: Transaction, proposal: Proposal, entries: list[Entry]) -> None:
    amend(
        catalog,
        change,
        entries[0],
        None if proposal.content == entries[0].content else proposal.content,
        {"origin": ""},
    )


def _move(catalog: Catalog, change: Transaction, proposal: Proposal, entries: list[Entry]) -> None:
    draft, written = placing.as_written(change, entries[0])
    draft.remove(written)
    _remove_emptied_heading(draft, written.line - 1)
    _add_to_topic(change, written)


def _lift(catalog: Catalog, change: Transaction, proposal: Proposal, entries: list[Entry]) -> None:
    """The log keeps its line; the copy, under the same id, stands for it from now on."""
    entry = replace(entries[0], content=proposal.content)
    if proposal.options.get("to") == "topic":
        _add_to_topic(change, entry)
    else:
        placing.add_lasting(placing.long_term_draft(change, entry.scope), entry, proposal.options.get("title", ""))


def _promote(catalog: Catalog, change: Transaction, proposal: Proposal, entries: list[Entry]) -> None:
    options = proposal.options
    if any(copy.scope == GLOBAL and copy.state != "forgotten" for copy in catalog.copies(proposal.sources[0])):
        raise Conflict(f"{proposal.sources[0]} is global already.")
    section = section_of(options["type"])
    implied = infer_type(proposal.content, (section_title(section, "en"),))
    meta = {"id": proposal.sources[0], "date": catalog.today, **options, "roots": ""}
    meta["type"] = "" if options["type"] == implied else options["type"]
    append(placing.long_term_draft(change, GLOBAL), [(proposal.content, meta)], section)


_STEPS: dict[str, Callable[[Catalog, Transaction, Proposal, list[Entry]], None]] = {
    "retire": _retire, "merge": _merge, "reword": _merge, "contradiction": _supersede, "trust": _trust, "move": _move,
    "lift": _lift, "promote": _promote,
}  # fmt: skip


def _current_sources(catalog: Catalog, proposal: Proposal) -> list[Entry]:
    if proposal.kind == "promote":
        from .promotion import current_sources

        entries = current_sources(catalog, proposal)
    else:
        entries = catalog.many(proposal.sources)
    if [(entry.id, fingerprint(entry)) for entry in entries] != list(
        zip(proposal.sources, proposal.expected, strict=True)
    ):
        raise Conflict(f"{', '.join(proposal.sources)} changed since this was proposed.")
    if (proposal.kind != "retire" and any(entry.state for entry in entries)) or (
        proposal.kind == "lift" and entries[0].kind != LOG
    ):
        raise Conflict(f"{', '.join(proposal.sources)} was retired or moved since this was proposed.")
    return entries


def carry_out(
    catalog: Catalog, change: Transaction, proposals: Sequence[Proposal]
) -> tuple[list[Proposal], list[dict[str, str]]]:
    """Draft each proposal wholly or not at all. Returns those drafted, and those skipped with the reason."""
    done, skipped = [], []
    for proposal in sorted(proposals, key=lambda proposal: KINDS.index(proposal.kind)):
        before = {path: draft.lines if draft.exists else None for path, draft in change.drafts.items()}
        try:
            if proposal.kind in ("archive", "drop"):
                (archive_logs if proposal.kind == "archive" else drop_logs)(catalog, change, proposal)
            else:
                _STEPS[proposal.kind](catalog, change, proposal, _current_sources(catalog, proposal))
                change.ids += proposal.sources
            done.append(proposal)
        except Conflict as error:
            change.drafts = {path: draft for path, draft in change.drafts.items() if path in before}
            for path, draft in change.drafts.items():
                if draft.lines is not before[path]:
                    draft.set_lines(before[path])
            skipped.append({"id": proposal.id, "kind": proposal.kind, "reason": str(error)})
    return done, skipped


def diff_of(change: Transaction) -> str:
    """A unified diff in which a file that only moves is one line."""
    show, lines = change.workspace.display, []
    drafts = sorted(change.changed, key=lambda draft: str(draft.path))
    arrivals = {(draft.path.name, draft.data): draft for draft in drafts if draft.original is None}
    moves = {
        draft.path: arrivals[key].path
        for draft in drafts
        if not draft.exists and (key := (draft.path.name, draft.original)) in arrivals
    }
    for draft in drafts:
        if draft.path in moves:
            lines.append(f"move {show(draft.path)} -> {show(moves[draft.path])}")
        elif draft.path not in moves.values():
            old, new = ([line.rstrip("\r\n") for line in side] for side in (draft.original_lines, draft.lines))
            lines += unified_diff(
                old,
                new,
                show(draft.path) if draft.original is not None else "/dev/null",
                show(draft.path) if draft.exists else "/dev/null",
                n=1,
                lineterm="",
            )
    return masked(readable("\n".join(lines)))


def rehearse(
    catalog: Catalog, proposals: Sequence[Proposal]
) -> tuple[Transaction, list[Proposal], list[dict[str, str]]]:
    """Draft the proposals without saving anything."""
    change = Transaction(catalog.workspace, "rehearsal")
    return change, *carry_out(catalog, change, proposals)


def with_diffs(catalog: Catalog, proposals: Sequence[Proposal]) -> tuple[list[Proposal], list[dict[str, str]]]:
    """Those that can still be applied, each with its own diff, and those that cannot."""
    valid, stale = [], []
    for proposal in proposals:
        change, done, skipped = rehearse(catalog, [proposal])
        proposal.diff = diff_of(change)
        valid += done
        stale += skipped
    return valid, stale
