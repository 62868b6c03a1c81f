"""Explicit changes to an entry: update, forget, connect and disconnect."""

from __future__ import annotations

from dataclasses import replace

from ..core import validation
from ..core.entry import LOG, RETIRED, Entry, with_label
from ..core.errors import InvalidInput, NotFound
from ..core.results import Hit, Result, plain
from ..core.secrets import masked, redact
from ..core.vocabulary import DEFAULT_STRENGTH, RELATIONS
from ..index.queries import MERGED_INTO, Catalog
from ..markdown.sections import append
from ..storage.transaction import Transaction
from . import placement


def remove_copies(catalog: Catalog, change: Transaction, entry_id: str, scope: str | None) -> list[Entry]:
    """Take an id's lines out of their files, and out of the archive's digests."""
    removed = []
    for path in {copy.path for copy in catalog.copies(entry_id) if scope in (None, copy.scope)}:
        draft = change.draft(path)
        removed += (found := draft.find(entry_id))
        draft.remove(*found)
        if (digest := draft.path.with_name("DIGEST.md")).is_file():
            summary = change.draft(digest)
            summary.set_lines([line for line in summary.lines if entry_id not in line])
    return removed


def amend(catalog: Catalog, change: Transaction, entry: Entry, content: str | None, meta: dict[str, str]) -> Entry:
    """Change an entry where it stands. One that becomes private, or stops being so, moves to the right file."""
    draft, written = placement.as_written(change, entry)
    text, merged = written.content if content is None else content, {**written.meta, **meta}
    if (
        content is not None
        and written.type != "fact"
        and written.shape != "file"
        and "type" not in merged
        and written.kind == LOG
    ):
        merged["type"] = written.type
    private = meta["visibility"] == "private" if "visibility" in meta else entry.private
    if private == entry.private or entry.kind == RETIRED:
        draft.rewrite(written, text, merged)
        return draft.find(entry.id)[0]
    remove_copies(catalog, change, entry.id, entry.scope)
    moved = replace(
        written,
        content=text,
        meta=merged,
        type=merged.get("type") or written.type,
        importance=float(merged.get("importance") or written.importance),
    )
    if entry.kind != LOG:
        return placement.add_lasting(placement.long_term_draft(change, entry.scope, private), [moved])[0]
    target = placement.log_draft(change, entry.scope, entry.date or catalog.today, private)
    return append(target, [(text, placement.portable(moved))], LOG)[0]


def update(catalog: Catalog, memory_id: str, content: str | None, meta: dict[str, str]) -> Result:
    catalog.require_owner("Updating a memory")
    if content is None and not meta:
        raise InvalidInput("Nothing to update. Give new content, or a field such as importance or tags.")
    if content is not None:
        content, secrets = redact(validation.entry_text(content))
        if secrets:
            catalog.notify(f"Redacted: {', '.join(dict.fromkeys(secrets))}.")
    with catalog.change("update") as change:
        entry = catalog.get(memory_id)
        change.ids, change.summary = [entry.id], f"Update {entry.id}"
        updated = amend(catalog, change, entry, content, meta)
    return Result(
        plain(Hit.of(updated, 0)), content=masked(updated.content), heading=masked(" > ".join(updated.heading))
    )


def forget(catalog: Catalog, memory_id: str) -> Result:
    catalog.require_owner("Forgetting a memory")
    with catalog.change("forget") as change:
        entry = catalog.get(memory_id)
        _, written = placement.as_written(change, entry)
        remove_copies(catalog, change, entry.id, entry.scope)
        placement.archive(catalog, change, placement.Leaving(written, "forgotten"))
        change.ids, change.summary = [entry.id], f"Forget {entry.id}"
    return Result(id=entry.id, content=entry.content, purged=False, message="Forgotten. `undo` brings it back.")


def connect(catalog: Catalog, from_id: str, to_id: str, relation: str, strength: float) -> Result:
    catalog.require_owner("Connecting memories")
    validation.choice("relationship type", relation, RELATIONS)
    validation.number("strength", strength)
    with catalog.change("connect") as change:
        source, target = catalog.get(from_id), catalog.get(to_id)
        if source.id == target.id:
            raise InvalidInput("A memory cannot be connected to itself. Give two different ids.")
        if relation == "supersedes" and source.replaced_by:
            raise InvalidInput(f"{source.id} is itself superseded by {source.replaced_by}. Disconnect those first.")
        label = target.id if strength == DEFAULT_STRENGTH else f"{target.id}@{strength:g}"
        amend(catalog, change, source, None, {relation: with_label(source.meta, relation, label)[relation]})
        change.ids, change.summary = [source.id, target.id], f"Connect {source.id} {relation} {target.id}"
    return Result({"from": source.id, "to": target.id, "type": relation, "strength": strength})


def disconnect(catalog: Catalog, from_id: str, to_id: str) -> Result:
    catalog.require_owner("Disconnecting memories")
    with catalog.change("disconnect") as change:
        source = catalog.get(from_id)

        def current(entry_id: str) -> str:
            return entry.id if (entry := catalog.find(entry_id)) else entry_id

        removed: list[str] = []
        # An edge may be written on an entry that has since been merged into this one.
        for holder in [
            source,
            *catalog.select(f"{MERGED_INTO} AND NOT shadow", id=source.id),
        ]:
            changes = {
                relation: ",".join(label for label in holder.labels(relation) if label.partition("@")[0] != target)
                for relation, target, _ in holder.relations
                if current(target) == current(str(to_id))
            }
            if changes:
                amend(catalog, change, holder, None, changes)
                removed += changes
        if not removed:
            edges = ", ".join(f"{relation} {target}" for relation, target, _ in source.relations) or "none"
            raise NotFound(
                f"No relation leads from {source.id} to {to_id}. Its relations: {edges}."
                " A [[wikilink]] is removed with `update`."
            )
        change.ids, change.summary = [source.id, str(to_id)], f"Disconnect {source.id} from {to_id}"
    return Result({"from": source.id, "to": to_id, "removed": removed})
