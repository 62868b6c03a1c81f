"""Storing one note: redact, dedup, supersede, append."""

from dataclasses import dataclass, field
from itertools import count

from ..change import Change
from ..core import validation
from ..core.entry import GLOBAL, LOG, LONG_TERM, PROJECT, Entry, stored_id, with_label
from ..core.errors import InvalidInput
from ..core.fields import FIELDS
from ..core.results import Hit, Outcome
from ..core.secrets import redact
from ..core.vocabulary import UNTRUSTED_ORIGINS
from ..language.inference import infer_importance, infer_type
from ..language.prose import shorten
from ..markdown.sections import append, section_of, section_title
from ..session import Session
from . import placement
from .dedup import compare, paraphrases
from .edit import amend


@dataclass(slots=True)
class Note:
    content: str
    meta: dict[str, str] = field(default_factory=dict)
    long_term: bool = False
    scope: str = PROJECT
    supersedes: str | None = None
    duplicate_of: str | None = None
    """A model's verdict that has passed the guards."""
    gated: bool = False
    """Its metadata is a gate's guess, not the caller's order."""


def store(session: Session, note: Note) -> Outcome:
    note.content, secrets = redact(validation.entry_text(note.content))
    note.meta = {**session.caller.author, **note.meta}
    if session.caller.shared:
        note.meta |= {"origin": "group", "visibility": "", "pinned": ""}
    trusted = note.meta.get("origin") not in UNTRUSTED_ORIGINS
    if not trusted and (note.long_term or note.scope == GLOBAL or note.supersedes):
        raise InvalidInput(
            "Text from a group chat or a tool waits in the log for the owner's review. Store it without long_term,"
            " scope and supersedes."
        )
    nominated = paraphrases(session, note.content, note.meta.get("visibility") == "private")
    with session.change("store") as change:
        outcome = _store(session, change, note, trusted, nominated)
        change.ids = [str(outcome.id), *outcome.superseded]
        shown = "a private entry" if note.meta.get("visibility") == "private" else shorten(note.content, 60)
        change.summary = f"{'Remember' if outcome.status == 'stored' else 'Seen again'}: {shown}"
    if secrets:
        outcome.redacted = secrets
        outcome.reason = f"{outcome.reason} Redacted: {', '.join(dict.fromkeys(secrets))}.".strip()
    return outcome


def _store(session: Session, change: Change, note: Note, trusted: bool, nominated: dict[str, float]) -> Outcome:
    old = session.view.get(note.supersedes) if note.supersedes else None
    if old and old.replaced_by:
        raise InvalidInput(f"{old.id} was already superseded by {old.replaced_by}. Supersede that one instead.")
    found = compare(session, note.content, note.meta, note.scope, trusted, nominated)
    duplicate = found.duplicate or (session.view.find(note.duplicate_of) if note.duplicate_of else None)
    if duplicate:
        return _repeat(change, note, duplicate, old if old and old.id != duplicate.id else None, trusted)
    old = old or found.replaces
    meta = dict(note.meta)
    if old:
        meta["supersedes"] = old.id
        if old.private:
            meta.setdefault("visibility", "private")
    meta["outdates"] = ",".join(entry.id for entry in found.outdates if not old or entry.id != old.id)
    entry = _append(change, note, meta, old)
    if old and old.scope == note.scope:
        placement.retire(change, placement.Retirement(old, "superseded"))
    similar = [Hit.of(other, likeness) for other, likeness in found.similar if not old or other.id != old.id]
    for hit in similar:
        if hit.id in entry.labels("outdates"):
            hit.status, hit.replaced_by = "outdated", entry.id
    caveat = "" if trusted else "Its origin is untrusted, so it waits for review."
    return Outcome(
        "stored",
        entry.id,
        note.content,
        entry.path,
        reason=f"Supersedes {old.id}." if old else caveat,
        similar=similar,
        superseded=[old.id] if old else [],
        suggest_promotion=trusted and note.scope == PROJECT and bool(meta.get("general")),
    )


def _append(change: Change, note: Note, meta: dict[str, str], old: Entry | None) -> Entry:
    ids = (stored_id(note.content, note.scope, attempt) for attempt in count())
    meta["id"] = next(candidate for candidate in ids if not change.view.index.is_id_taken(candidate))
    private = meta.get("visibility") == "private"
    takes_its_place = old is not None and old.kind != LOG and old.scope == note.scope
    memory_type = meta.get("type") or (old.type if old and takes_its_place else infer_type(note.content))
    if meta.get("importance") == f"{infer_importance(memory_type, note.content):g}":
        del meta["importance"]
    if not (note.long_term or takes_its_place or (note.scope == GLOBAL and not note.gated)):
        meta["type"] = "" if memory_type == "fact" == infer_type(note.content) else memory_type
        return placement.add_to_log(change, note.scope, note.content, meta, private)
    section = section_of(memory_type)
    title = old.heading[-1] if old and takes_its_place and old.heading and old.kind == LONG_TERM else ""
    heading = (title or section_title(section, "en"),)
    meta |= {
        "date": meta.get("date", change.today),
        "type": "" if infer_type(note.content, heading) == memory_type else memory_type,
    }
    draft = change.long_term(note.scope, private)
    (entry,) = append(draft, [(note.content, meta)], "" if title else section, title)
    budget = change.workspace.long_term_budget(change.workspace.space(note.scope))
    if len(draft.text) > budget:
        change.view.notify(
            f"MEMORY.md has {len(draft.text):,} characters, over its budget of {budget:,}. Run `memory-skill compact`."
        )
    return entry


def _repeat(change: Change, note: Note, known: Entry, old: Entry | None, trusted: bool) -> Outcome:
    """A duplicate still carries out what else the caller ordered."""
    outcome = Outcome("duplicate", known.id, known.content, known.path, f"Already remembered as {known.id}.")
    if not trusted:
        return outcome
    placement.record_repeat(change, known)
    unordered = ("origin", "source", "date", "agent", "user", "app")
    ordered = {} if note.gated else {key: value for key, value in note.meta.items() if key not in unordered and value}
    current = {**known.meta, "type": known.type, "importance": f"{known.importance:g}"}
    for key in (key for key in ordered if FIELDS[key].kind == "list"):
        ordered[key] = ",".join(dict.fromkeys(known.labels(key) + ordered[key].split(",")))
    if old:
        ordered |= with_label(known.meta, "supersedes", old.id)
        placement.retire(change, placement.Retirement(old, "superseded"))
        outcome.superseded = [old.id]
    if changes := {key: value for key, value in ordered.items() if current.get(key) != value}:
        known = amend(change, known, None, changes)
        outcome.reason += f" Updated its {', '.join(changes)}."
    if note.long_term and known.kind == LOG:
        (known,) = placement.add_lasting(change.long_term(known.scope, known.private), [known])
        outcome.reason += " It is now in MEMORY.md too."
    outcome.path = known.path
    return outcome
