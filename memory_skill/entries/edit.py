"""Changing an entry wherever it stands or is quoted: update, forget, connect and disconnect."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

from ..bans.faults import fault_in
from ..change import Change
from ..core import validation
from ..core.entry import GLOBAL, LOG, PIN, PROJECT, RETIRED, Entry, digest, with_label
from ..core.errors import Conflict, InvalidInput, NotFound
from ..core.guard_names import GUARD_KEYS
from ..core.vocabulary import DEFAULT_STRENGTH, RELATIONS, ROLLING_CHECKPOINT
from ..exit_check import Quotations
from ..files.buffer import Buffer, append
from ..files.encoding import split_lines
from ..index.queries import View
from ..messages import SPEAKERS, named, tr
from ..results import Disconnected, Edge, Forgotten, Hit, Updated, plain
from ..session import Session
from ..text import lexicon
from ..text.patterns import MASK
from ..text.secrets import masked, redact
from ..text.terms import Subjects
from . import cues, host_copies, placement

_MOST_NAMED = 3


class Mentions:
    """Finds some entries in a conversation, which has them in other words."""

    def __init__(self, entries: Sequence[Entry]) -> None:
        self._quotations = Quotations(entries)
        self._subjects = Subjects(entry.content for entry in entries)

    def found_in(self, text: str) -> bool:
        return self._quotations.found_in(text) or self._subjects.found_in(text)


def copies_of(view: View, entry: Entry) -> list[Entry]:
    """Every line of an entry and of those merged into it. In another space, the words must match as well as the id."""
    copies = [copy for copy in view.copies(entry.id) if copy.scope == entry.scope or copy.content == entry.content]
    twins = [twin for twin in view.merged_into(entry.id) if twin.scope == entry.scope]
    return copies + [copy for twin in twins for copy in view.copies(twin.id) if copy.scope == entry.scope]


def _pin_twins(buffer: Buffer, leaving: set[str]) -> None:
    """Write down the ids of equal lines. They are told apart by counting, so removing one would renumber the rest."""
    texts = {entry.content for entry_id in leaving for entry in buffer.find(entry_id) if "id" not in entry.meta}
    twins = [entry for entry in buffer.document.entries if entry.content in texts and "id" not in entry.meta]
    if any(twin.id not in leaving for twin in twins):
        for twin in reversed(twins):
            buffer.rewrite(twin, twin.content, twin.meta)


def remove_lines(change: Change, entries: Sequence[Entry]) -> list[Entry]:
    """Take every line with these ids out of these entries' files. Returns them as they were written."""
    ids: defaultdict[str, set[str]] = defaultdict(set)
    for entry in entries:
        ids[entry.path].add(entry.id)
    removed = []
    for path, wanted in ids.items():
        buffer = change.buffer(path)
        leaving = {line.id for entry_id in wanted for line in buffer.find(entry_id)}  # it may be a former id
        _pin_twins(buffer, leaving)
        found = [line for entry_id in sorted(leaving) for line in buffer.find(entry_id)]
        removed += found
        buffer.remove(*found)
    return removed


def scrub_quotations(change: Change, entries: Sequence[Entry], mark: str, keep_members: bool) -> None:
    """Replace the entries' words in digests and checkpoints. With `keep_members` a checkpoint keeps their ids."""
    quotations, workspace = Quotations(entries), change.workspace
    for space in map(workspace.space, {PROJECT, *(entry.scope for entry in entries)}):
        paths = [*space.archive.glob("*/DIGEST.md"), *space.folder.glob("checkpoints/*.md")]
        for path in paths + ([] if keep_members else list(space.private.glob("checkpoints/*.md"))):
            with suppress(Conflict):  # `check` names a file that cannot be written
                buffer = change.buffer(path)
                text = quotations.scrubbed(buffer.text, mark, keep_members and path.name != "DIGEST.md")
                buffer.set_lines(split_lines(text) if buffer.exists else None)


def scrub_rolling_checkpoint(change: Change, goes: Callable[[str], bool]) -> None:
    """Remove from the rolling checkpoint each exchange for which `goes` is true."""
    user, assistant = (
        "|".join(tr(SPEAKERS[role], language=code) for code in lexicon.CODES) for role in ("user", "assistant")
    )
    for path in change.workspace.project.private.glob(f"checkpoints/{ROLLING_CHECKPOINT}-*.md"):
        with suppress(Conflict):
            buffer = change.buffer(path)
            text = re.sub(
                rf"(?m)^- (?:{user}|{assistant}).*\n(?:- (?:{assistant}).*\n)*",
                lambda exchange: "" if goes(exchange[0]) else exchange[0],
                buffer.text,
            )
            if text != buffer.text:
                buffer.set_lines(split_lines(text) if "\n- " in text else None)


def _name_equal_lines(change: Change, entry: Entry) -> None:
    for other in change.view.with_text(entry.content):
        if other.id != entry.id and not other.private and not other.state:
            change.view.notify(
                tr("{} in {} says the same and stays shared.", other.id, change.workspace.display(other.path))
            )


def _name_what_stays(change: Change, entry: Entry) -> None:
    """Tell the user of the global copy and the equal lines that still say what an entry no longer does."""
    view = change.view
    copies = [copy for copy in view.copies(entry.id) if copy.scope == GLOBAL != entry.scope]
    equal = [other for other in view.with_text(entry.content) if other.id != entry.id and other.id not in change.ids]
    for other in [each for each in copies + equal if not each.state][:_MOST_NAMED]:
        place = f"{change.workspace.display(other.path)}:{other.line}"
        view.notify(tr("{} at {} still says it, and still holds.", other.id, place))


def amend(change: Change, entry: Entry, content: str | None, meta: dict[str, str]) -> Entry:
    """Change an entry where it stands. One that becomes private, or stops being so, moves to the right file."""
    buffer, written = change.as_written(entry)
    text, merged = written.content if content is None else content, {**written.meta, **meta}
    if content is not None and MASK in content and MASK in entry.content and MASK not in written.content:
        place = f"{change.workspace.display(entry.path)}:{entry.line}"
        raise Conflict(tr("Saving would replace a hidden value by {}. Take that out, or edit {}.", MASK, place))
    if meta.get("pinned") == "" and PIN in text[:8]:
        text = text.replace(PIN, "", 1).strip()
    # In a log the type is inferred from the words, so new words could change it.
    keeps_type = content is not None and written.kind == LOG and written.type != "fact" and written.shape != "file"
    if keeps_type and "type" not in merged:
        merged["type"] = written.type
    private = meta["visibility"] == "private" if "visibility" in meta else entry.private
    if "visibility" in meta and placement.is_personal_in_team(change, entry.scope, text, entry.heading, merged):
        merged["visibility"] = "normal"  # written out, it holds for teammates too
    if "visibility" in meta:
        merged.pop("unseen", None)  # somebody has now decided
    copies = copies_of(change.view, entry)
    if private:
        scrub_quotations(change, copies, "(private)", keep_members=True)
    if all(change.is_private(copy.path) == private for copy in [entry, *copies] if private or copy is entry):
        buffer.rewrite(written, text, merged)
        return max(buffer.find(entry.id), key=lambda copy: copy.edits)
    lines = buffer.lines
    removed = remove_lines(change, [entry, *copies] if private else [c for c in copies if c.scope == entry.scope])
    twins = {twin.id: twin for twin in removed if twin.id != entry.id and twin.state == "merged"}.values()
    placement.archive(change, *(placement.Retirement(replace(t, private=private), "merged", entry.id) for t in twins))
    if private:
        merged["visibility"] = "private"
        _name_equal_lines(change, entry)
    moved = replace(
        written,
        content=text,
        meta=merged,
        private=private,
        type=merged.get("type") or written.type,
        importance=float(merged.get("importance") or written.importance),
    )
    if entry.kind == RETIRED:
        placement.archive(change, placement.Retirement(moved, written.state))
        return change.buffer(change.retired_file(entry.scope, private)).find(entry.id)[-1]
    file = change.buffer(change.folder(entry.scope, private) / buffer.path.name) if written.shape == "file" else None
    if file and not file.exists:
        file.set_lines(lines)
        file.rewrite(replace(file.document.entries[0], id=entry.id), text, merged)
        return file.find(entry.id)[0]
    if entry.kind != LOG:
        return placement.add_lasting(change.long_term(entry.scope, private), [moved])[0]
    target = placement.log_buffer(change, entry.scope, entry.date or change.today, private)
    return append(target, [(text, placement.portable(moved))], LOG)[0]


def version_of(entry: Entry) -> str:
    """A checksum of what a person sees of an entry when they edit it."""
    return digest(entry.content, *(entry.meta.get(key, "") for key in GUARD_KEYS))


def update(
    session: Session, memory_id: str, content: str | None, meta: dict[str, str], seen: str | None = None
) -> Updated:
    """With `seen`, an entry's version, it is changed only if it still has that one."""
    session.caller.require_owner(tr("Updating a memory"))
    if content is None and not meta:
        raise InvalidInput(tr("Nothing to update. Give new content, or a field such as importance or tags."))
    if content is not None:
        content = validation.entry_text(content)
        meta = {"not_secret": "", "conflicts": "", **meta}  # these marks were for the old words
        content, secrets = (content, []) if meta["not_secret"] else redact(content)
        if secrets:
            session.notify(tr("Redacted: {}.", ", ".join(map(named, dict.fromkeys(secrets)))))
    with session.change("update") as change:
        if seen and not ((current := session.view.find(memory_id)) and version_of(current) == seen):
            raise Conflict(
                tr("That entry was changed elsewhere meanwhile. Look at it as it is now, and edit it again.")
            )
        entry = session.view.get(memory_id)
        if entry.draft and meta.get("visibility", "private") != "private":
            raise InvalidInput(
                tr("{} is a draft. Confirm it first: `memory-skill review accept {}`.", entry.id, entry.id)
            )
        if meta.get("guard") == "":
            meta = {"contains": "", "readable": "", **meta}
        if not meta.keys().isdisjoint(GUARD_KEYS) and (fault := fault_in(entry.meta | meta, session.today)):
            raise InvalidInput(fault)
        change.ids, change.summary = [entry.id], tr("Update {}", entry.id)
        if content not in (None, entry.content) and change.team.is_shared(entry.path):
            meta["edited"] = str(entry.edits + 1)
        updated = amend(change, entry, content, meta)
        if updated.private and meta.get("visibility", "private") != "private":
            place = f"{session.workspace.display(entry.path)}:{entry.line}"
            raise Conflict(tr("A mark in its file keeps it private. Remove that at or above {}.", place))
        if content not in (None, entry.content):
            _name_what_stays(change, entry)
    cues.tidy(session, undoable=content is not None)
    if content is not None:
        host_copies.mark_earlier_words(session, entry, content)
    hit = Hit.of(updated, 0)
    shown = hit.content if "not_secret" in updated.meta else masked(hit.content)
    return Updated(**plain(replace(hit, content=shown, heading=masked(hit.heading))))


def _without_overrides(change: Change, entry: Entry) -> Entry:
    """An entry that no longer supersedes global rules, so that these hold again once it is forgotten."""

    def is_overridden(label: str) -> bool:
        scopes = {copy.scope for copy in change.view.copies(label.partition("@")[0])}
        return entry.scope != GLOBAL and scopes == {GLOBAL}

    kept = [label for label in entry.labels("supersedes") if not is_overridden(label)]
    return replace(entry, meta={**entry.meta, "supersedes": ",".join(kept)})


def forget_in(change: Change, entries: Sequence[Entry], privately: bool = False) -> list[Entry]:
    """Move entries to the archive, or `privately` to the one that git does not see. Returns every copy that went."""
    written = [_without_overrides(change, change.as_written(entry)[1]) for entry in entries]
    written = [replace(entry, private=True) for entry in written] if privately else written
    copies = [copy for entry in entries for copy in change.view.copies(entry.id) if copy.scope == entry.scope]
    remove_lines(change, copies)
    scrub_quotations(change, copies, "(forgotten)", keep_members=True)
    placement.archive(change, *(placement.Retirement(entry, "forgotten") for entry in written))
    return copies


def forget_all(session: Session, memory_ids: Sequence[str]) -> list[Entry]:
    session.caller.require_owner(tr("Forgetting a memory"))
    with session.change("forget") as change:
        entries = list(map(session.view.get, memory_ids))
        copies = forget_in(change, entries)
        change.ids = [entry.id for entry in entries]
        for entry in entries[:_MOST_NAMED]:
            _name_what_stays(change, entry)
        change.summary = tr("Forget {}", entries[0].id if len(entries) == 1 else tr("{} entries", len(entries)))
    with session.change("forget", undoable=False) as change:  # the next hand-over rewrites it, so `undo` could not
        scrub_rolling_checkpoint(change, Mentions(copies).found_in)
    cues.tidy(session)
    host_copies.name_copies(session, [entry.id for entry in entries])
    return entries


def forget(session: Session, memory_id: str) -> Forgotten:
    if note := host_copies.note_named(session, memory_id):
        return host_copies.forget_note(session, note)
    (entry,) = forget_all(session, [memory_id])
    return Forgotten(id=entry.id, content=entry.content, purged=False, message=tr("Forgotten. `undo` brings it back."))


def connect(session: Session, from_id: str, to_id: str, relation: str, strength: float) -> Edge:
    session.caller.require_owner(tr("Connecting memories"))
    validation.choice(tr("relationship type"), relation, RELATIONS)
    validation.number("strength", strength)
    with session.change("connect") as change:
        source, target = session.view.get(from_id), session.view.get(to_id)
        if source.id == target.id:
            raise InvalidInput(tr("A memory cannot be connected to itself. Give two different ids."))
        if relation == "supersedes" and source.replaced_by:
            raise InvalidInput(
                tr("{} is itself superseded by {}. Disconnect those first.", source.id, source.replaced_by)
            )
        label = target.id if strength == DEFAULT_STRENGTH else f"{target.id}@{strength:g}"
        amend(change, source, None, with_label(source.meta, relation, label))
        change.ids, change.summary = [source.id, target.id], tr("Connect {} {} {}", source.id, relation, target.id)
    return Edge(from_=source.id, to=target.id, type=relation, strength=strength)


def disconnect(session: Session, from_id: str, to_id: str) -> Disconnected:
    session.caller.require_owner(tr("Disconnecting memories"))
    with session.change("disconnect") as change:
        source = session.view.get(from_id)

        def current(entry_id: str) -> str:
            return entry.id if (entry := session.view.find(entry_id)) else entry_id

        removed: list[str] = []
        # An edge may be written on an entry that has since been merged into this one.
        for holder in [source, *session.view.merged_into(source.id)]:
            changes = {
                relation: ",".join(label for label in holder.labels(relation) if label.partition("@")[0] != target)
                for relation, target, _ in holder.relations
                if current(target) == current(str(to_id))
            }
            if changes:
                amend(change, holder, None, changes)
                removed += changes
        if not removed:
            edges = ", ".join(f"{relation} {target}" for relation, target, _ in source.relations) or "none"
            raise NotFound(
                tr(
                    "No relation leads from {} to {}. Its relations: {}. A [[wikilink]] is removed with `update`.",
                    source.id,
                    to_id,
                    edges,
                )
            )
        change.ids, change.summary = [source.id, str(to_id)], tr("Disconnect {} from {}", source.id, to_id)
    return Disconnected(from_=source.id, to=to_id, removed=removed)
