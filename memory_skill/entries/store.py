"""Storing notes: redact, dedup, supersede, append."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count

from ..bans.faults import fault_in
from ..change import Change
from ..core import validation
from ..core.entry import FIRST_PRIVATE_ATTEMPT, GLOBAL, LOG, LONG_TERM, PROJECT, Entry, stored_id, with_label
from ..core.errors import InvalidInput
from ..core.fields import FIELDS
from ..core.guard_names import GUARD_KEYS
from ..core.vocabulary import GUESS, STANDING_TYPES, UNTRUSTED_ORIGINS, USERS_OWN_TYPES
from ..files.buffer import append, section_of, section_title
from ..files.records import PURGED, WITHDRAWN, removed_ids
from ..index.instructions import instructions_of
from ..messages import N_, named, tr
from ..results import Hit, Outcome
from ..session import Caller, Session
from ..text.prose import shorten
from ..text.secrets import masked, redact
from ..text.structure import ban_in, infer_importance, infer_type
from . import placement
from .counts import count as count_for
from .dedup import Comparison, Unsaved, compare, paraphrases
from .edit import amend
from .host_copies import name_copies

_NO_ORDERS = ("origin", "source", "date", "time", "agent", "user", "app")
_NOTES_IN_SUMMARY = 5
_ONLY_THE_USER = N_(
    " {} is the user's rule, so it is only marked as possibly outdated. If the user said this, store it again with"
    " source_type `user`."
)


@dataclass(slots=True)
class Note:
    content: str
    meta: dict[str, str] = field(default_factory=dict)
    long_term: bool = False
    scope: str = PROJECT
    supersedes: list[str] = field(default_factory=list)
    duplicate_of: str | None = None
    """A model's verdict that has passed the guards."""
    gated: bool = False
    """Its metadata is a gate's guess, not the caller's order."""
    settles: list[str] = field(default_factory=list)
    """The drafts that it confirms."""


def store(session: Session, note: Note) -> Outcome:
    """Store one note on a caller's order. An agent's is its own, unless it names its origin."""
    if session.caller.unattended and not note.gated:
        note.meta = {"origin": "assistant", **note.meta}
    if fault := fault_in(note.meta | ({"origin": "group"} if session.caller.shared else {}), session.today):
        raise InvalidInput(fault)
    if note.scope != GLOBAL or any(session.view.get(old).scope != GLOBAL for old in note.supersedes):
        return store_all(session, [note])[0]
    with session.in_space(GLOBAL) as alone:  # where a rule that this project overrides still holds
        (outcome,) = store_all(alone, [note])
    session.leave_fresh()
    return outcome


def store_all(session: Session, notes: Sequence[Note]) -> list[Outcome]:
    """Store notes in one change. Each note is compared with those before it too."""
    secrets = [_prepare(session.caller, note) for note in notes]
    nominated = [paraphrases(session, note.content, note.meta.get("visibility") == "private") for note in notes]
    with session.change("store", scope=GLOBAL if any(note.scope == GLOBAL for note in notes) else PROJECT) as change:
        batch = _Batch(session, change)
        results = [batch.store(note, ids) for note, ids in zip(notes, nominated, strict=True)]
        batch.finish()
        change.ids = [entry_id for outcome, entry in results if entry for entry_id in (entry.id, *outcome.superseded)]
        change.summary = "; ".join(
            (tr("Remember: ") if outcome.status == "stored" else tr("Seen again: "))
            + (tr("the private entry {}", entry.id) if entry.private else shorten(masked(entry.content), 60))
            for outcome, entry in results[:_NOTES_IN_SUMMARY]
            if entry
        ) or tr("Drop drafts that an instruction file says")
    name_copies(session, [old for outcome, _ in results for old in outcome.superseded])
    for (outcome, entry), kinds in zip(results, secrets, strict=True):
        if entry:
            outcome.path, outcome.draft = entry.path, entry.draft
        if kinds:
            outcome.redacted = kinds
            outcome.reason = tr("{} Redacted: {}.", outcome.reason, ", ".join(map(named, dict.fromkeys(kinds)))).strip()
    return [outcome for outcome, _ in results]


def _is_trusted(note: Note) -> bool:
    return note.meta.get("origin") not in UNTRUSTED_ORIGINS


def _is_agents(note: Note) -> bool:
    return note.meta.get("origin") == "assistant"


def _is_taken_up(note: Note, known: Entry) -> bool:
    """Whether the user now says what only the assistant had noted."""
    return known.origin == "assistant" and (note.meta.get("origin") or "user") == "user" and "draft" not in note.meta


def _prepare(caller: Caller, note: Note) -> list[str]:
    """Check and redact a note. Returns the kinds of secret that it held."""
    note.content, note.meta = validation.entry_text(note.content), {**caller.author, **note.meta}
    if caller.shared:
        note.meta |= {"origin": "group", "visibility": "", "pinned": "", "not_secret": ""}
    if not _is_trusted(note) and (note.long_term or note.scope == GLOBAL or note.supersedes):
        raise InvalidInput(
            tr(
                "Text from a group chat or a tool waits in the log for the owner's review. Store it without"
                " long_term, scope and supersedes."
            )
        )
    note.content, secrets = (note.content, []) if note.meta.get("not_secret") else redact(note.content)
    return secrets


def _orders(note: Note) -> dict[str, str]:
    return {} if note.gated else {key: value for key, value in note.meta.items() if key not in _NO_ORDERS and value}


class _Batch:
    def __init__(self, session: Session, change: Change) -> None:
        self._session, self._change = session, change
        self.log = placement.LogWriter(change)
        self._unsaved = Unsaved()
        self._said: set[str] = set()
        """The entries that this batch added or said again."""
        self._counts: dict[tuple[str, str], int] = {}
        self._settled: dict[str, tuple[Entry, str]] = {}
        states = [change.workspace.state_of(space.scope) for space in change.workspace.spaces]
        self._spent_ids = set().union(*(removed_ids(state, PURGED, WITHDRAWN) for state in states))

    def finish(self) -> None:
        self.log.flush()
        for draft, into in self._settled.values():
            placement.settle_drafts(self._change, [draft], into)

    def store(self, note: Note, nominated: dict[str, float]) -> tuple[Outcome, Entry | None]:
        """Store one note. Returns its outcome, and its entry unless an instruction file says it already."""
        view = self._session.view
        olds = list({entry.id: entry for entry in map(view.get, note.supersedes)}.values())
        for old in olds:
            if old.replaced_by:
                message = tr("{} was already superseded by {}. Supersede that one instead.", old.id, old.replaced_by)
                raise InvalidInput(message)
        found = compare(self._session, note.content, note.meta, note.scope, _is_trusted(note), nominated, self._unsaved)
        drafts = [*view.many(note.settles), *found.drafts, *(old for old in olds if old.draft)]
        olds = [old for old in olds if old.id not in self._unsaved.replaced and not old.draft]
        doubted = [old for old in olds if _is_agents(note) and old.origin == "user" and old.type in USERS_OWN_TYPES]
        if doubted:
            olds, note.meta["outdates"] = [old for old in olds if old not in doubted], ",".join(e.id for e in doubted)
        # A note that replaces an entry, or holds calls or under a condition, does more than the file's line.
        is_plain = note.scope == PROJECT and not (olds or note.meta.get("when") or note.meta.get("guard"))
        file = instructions_of(view.index).saying(note.content) if is_plain and view.sees_files else None
        if file and not found.duplicate:
            self._settled |= {draft.id: (draft, "") for draft in drafts}
            path = str(self._change.workspace.project.root / file)
            return Outcome("duplicate", None, note.content, path, tr("{} already says this.", file)), None
        outcome, entry = self._place(note, found, olds)
        if entry.guard and note.meta.get("guard") and not entry.draft:
            outcome.reason = tr("{} Guard: {}.", outcome.reason, named(entry.guard)).strip()
        outcome.reason += tr(" {} says it too.", file) if file else ""
        outcome.reason += tr(_ONLY_THE_USER, note.meta["outdates"]) if doubted else ""
        self._settled |= {draft.id: (draft, entry.id) for draft in drafts if draft.id != entry.id}
        return outcome, entry

    def _time_of(self, note: Note, is_contested: bool) -> dict[str, str]:
        """When a note was said. Where its place among others matters, `said` orders the notes of one minute."""
        when = {key: note.meta[key] for key in ("date", "time") if note.meta.get(key)}
        if is_contested:
            minute = when.get("date", self._change.today), when.get("time", f"{self._change.now:%H:%M}")
            self._counts[minute] = (self._counts.get(minute) or self._session.index.last_in_minute(*minute)) + 1
            when["said"] = f"{minute[1]}.{self._counts[minute]:03}"
        return when

    def _note_repeat(self, note: Note, known: Entry, twins: list[Entry]) -> None:
        """Log that an entry was said again, which puts it after its twins. An agent cannot so outrank the user."""
        view = self._session.view
        later = view.later_twins(known) + view.many([known.outdated_by] if known.outdated_by else [])
        if _is_agents(note) and any(entry.origin != "assistant" for entry in later):
            return
        is_overtaken = bool(later) or any(twin.id in self._said for twin in twins)
        self.log.add_repeat(known, note.scope, self._time_of(note, is_overtaken or bool(twins)), is_overtaken)
        self._said.add(known.id)

    def _place(self, note: Note, found: Comparison, olds: list[Entry]) -> tuple[Outcome, Entry]:
        trusted = _is_trusted(note)
        known = found.duplicate or (self._session.view.find(note.duplicate_of) if note.duplicate_of else None)
        if known and known.id not in self._unsaved.replaced:
            others = [old for old in olds if old.id != known.id]
            changes = self._changes_to(known, note, others) if trusted else {}
            is_lifted = note.long_term and known.kind == LOG and "lasting" not in known.meta
            would_edit = (changes or is_lifted) and known.scope == note.scope
            if would_edit and self._stays_as_it_is(known, note):
                if not (others or is_lifted or _is_taken_up(note, known)):
                    outcome, entry = self._repeat(note, known, found, [], {})
                    outcome.reason += tr(" Your team shares it, so only `update` changes its {}.", ", ".join(changes))
                    return outcome, entry
                olds = [*others, known]
            # What a project orders for a global entry holds for that project alone, so it gets its own copy.
            elif known.scope == note.scope or not changes:
                return self._repeat(note, known, found, others, changes)
        shorter = found.extends
        if shorter and not olds and self._stays_as_it_is(shorter, note):
            olds = [shorter]
        if shorter and not olds and not note.long_term:
            self.log.flush()
            entry = amend(self._change, shorter, note.content, _orders(note))
            return Outcome("stored", entry.id, note.content, reason=tr("Added to the list in {}.", entry.id)), entry
        old, old_ids, meta = next(iter(olds), None), [old.id for old in olds], dict(note.meta)
        if olds:
            meta["supersedes"] = ",".join(old_ids)
            if any(old.private for old in olds):
                meta.setdefault("visibility", "private")
        day = note.meta.get("date") or self._change.today
        rivals = [twin for twin in found.twins if twin.id not in old_ids]
        meta |= self._time_of(note, any(day in (e.date, e.last_seen) or e.id in self._said for e in rivals))
        remark = self._fit_to_team(note, meta)
        entry = self._append(note, meta, old)
        if "lasting" in entry.meta:
            remark = tr("Your team shares MEMORY.md, so this holds from the log until `compact --branch` lifts it.")
        self._unsaved.add(entry)
        self._said.add(entry.id)
        self._supersede(olds, note.scope)
        similar = [Hit.of(other, likeness) for other, likeness in found.similar if other.id not in old_ids]
        for hit in similar:
            if hit.id in entry.labels("outdates"):
                hit.status, hit.replaced_by = "outdated", entry.id
        caveat = "" if trusted else tr("Its origin is untrusted, so it waits for review.")
        if doubt := meta.get("draft"):
            caveat = tr(
                "Kept as a draft{}. `review` confirms or drops it.", "" if doubt == GUESS else tr(", because {}", doubt)
            )
        outcome = Outcome(
            "stored",
            entry.id,
            note.content,
            reason=f"{tr('Supersedes {}.', ', '.join(old_ids)) if olds else caveat} {remark}".strip(),
            similar=similar,
            superseded=old_ids,
            suggest_promotion=entry.trusted and note.scope == PROJECT and bool(meta.get("general")),
        )
        return outcome, entry

    def _stays_as_it_is(self, entry: Entry, note: Note) -> bool:
        """Whether storing must not edit an entry: a team shares its file, and the note does not make it private."""
        return self._change.team.is_shared(entry.path) and note.meta.get("visibility") != "private"

    def _fit_to_team(self, note: Note, meta: dict[str, str]) -> str:
        """Make a personal note private, and mark any other with its branch. Returns a remark for the caller."""
        typed = {**meta, "type": meta.get("type") or infer_type(note.content)}
        if _is_trusted(note) and placement.is_personal_in_team(self._change, note.scope, note.content, (), typed):
            if "visibility" in meta:
                meta["visibility"] = "normal"  # written out, it holds for teammates too
            elif "draft" not in meta:
                meta["visibility"] = "private"
                return tr("It is personal, so it stays out of git. `update ID --visibility normal` shares it.")
        if note.scope == PROJECT and meta.get("visibility") != "private":
            meta["branch"] = masked(self._change.team.branch)
        return ""

    def _supersede(self, olds: list[Entry], scope: str) -> None:
        for old in olds:
            self._unsaved.replaced.add(old.id)
            if old.scope == scope and not self._change.team.is_shared(old.path):
                placement.retire(self._change, placement.Retirement(old, "superseded"))

    def _append(self, note: Note, meta: dict[str, str], old: Entry | None) -> Entry:
        change, private = self._change, meta.get("visibility") == "private" or "draft" in meta
        attempts = count(FIRST_PRIVATE_ATTEMPT if private else 0)
        ids = (stored_id(note.content, note.scope, attempt) for attempt in attempts)
        meta["id"] = next(new for new in ids if new not in self._spent_ids and not change.view.index.is_id_taken(new))
        self._spent_ids.add(meta["id"])
        takes_its_place = old is not None and old.kind != LOG and old.scope == note.scope
        memory_type = meta.get("type") or (old.type if old and takes_its_place else infer_type(note.content))
        if meta.get("importance") == f"{infer_importance(memory_type, note.content):g}":
            del meta["importance"]
        is_lasting = note.long_term or takes_its_place or (note.scope == GLOBAL and not note.gated)
        if is_lasting and not private and change.team.is_shared(change.workspace.space(note.scope).long_term):
            is_lasting, meta["lasting"] = False, "yes"
        if not is_lasting:
            meta["type"] = "" if memory_type == "fact" == infer_type(note.content) else memory_type
            return self.log.add(note.scope, note.content, meta, private)
        section = section_of(memory_type)
        title = old.heading[-1] if old and takes_its_place and old.heading and old.kind == LONG_TERM else ""
        title = "" if ban_in(title) else title  # "Don't" would reverse the new words
        heading = (title or section_title(section, "en"),)
        meta |= {
            "date": meta.get("date") or change.today,
            "time": "",
            "type": "" if infer_type(note.content, heading) == memory_type else memory_type,
        }
        buffer = change.long_term(note.scope, private)
        (entry,) = append(buffer, [(note.content, meta)], "" if title else section, title)
        budget = change.workspace.long_term_budget(change.workspace.space(note.scope))
        if len(buffer.text) > budget:
            size = tr("{:,} characters, over its budget of {:,}", len(buffer.text), budget)
            change.view.notify(tr("MEMORY.md has {}. Run `memory-skill compact`.", size))
        return entry

    @staticmethod
    def _changes_to(known: Entry, note: Note, olds: list[Entry]) -> dict[str, str]:
        """What the caller ordered that the known entry does not have yet."""
        ordered = _orders(note)
        sets_guard = bool(note.meta.get("guard")) and not known.guard
        if sets_guard:  # what it only reminded of before is not forbidden
            ordered |= {key: note.meta.get(key, "") for key in GUARD_KEYS if note.meta.get(key) or key in known.meta}
        current = {**known.meta, "type": known.type, "importance": f"{known.importance:g}"}
        for key in (key for key in ordered if FIELDS[key].kind == "list" and not (sets_guard and key in GUARD_KEYS)):
            ordered[key] = ",".join(dict.fromkeys(known.labels(key) + ordered[key].split(",")))
        for old in olds:
            ordered |= with_label(known.meta | ordered, "supersedes", old.id)
        changes = {key: value for key, value in ordered.items() if current.get(key) != value}
        return changes | ({"origin": ""} if _is_taken_up(note, known) else {})

    def _repeat(
        self, note: Note, known: Entry, found: Comparison, olds: list[Entry], changes: dict[str, str]
    ) -> tuple[Outcome, Entry]:
        """Record that an entry was said again, and carry out what else the caller ordered."""
        outcome = Outcome("duplicate", known.id, known.content, reason=tr("Already remembered as {}.", known.id))
        if not _is_trusted(note) or known.draft:
            return outcome, known
        self._supersede(olds, note.scope)
        outcome.superseded = [old.id for old in olds]
        if changes:
            self.log.flush()  # the entry may be waiting there
            known = amend(self._change, known, None, changes)
            outcome.reason += tr(" Updated its {}.", ", ".join(changes))
        self._note_repeat(note, known, found.twins)
        is_same_turn = "turn" in note.meta and note.meta["turn"] == known.meta.get("turn")
        if known.type in STANDING_TYPES and not (changes or is_same_turn or _is_agents(note)):
            with suppress(OSError):
                count_for(self._session, "restated", [known])
        if not (note.long_term and known.kind == LOG and known.scope == note.scope) or "lasting" in known.meta:
            return outcome, known
        if not known.private and self._change.team.is_shared(self._change.workspace.space(known.scope).long_term):
            self.log.flush()
            known = amend(self._change, known, None, {"lasting": "yes"})
        else:
            placement.note_lifted(self._change, known.scope, {known.id}, known.private)
            (known,) = placement.add_lasting(self._change.long_term(known.scope, known.private), [known])
            outcome.reason += tr(" It is now in MEMORY.md too.")
        return outcome, known
