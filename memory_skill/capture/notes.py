"""Storing what was found in some turns, unless the user has said or done otherwise since; and taking it out again."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import cached_property
from itertools import groupby

from ..conversations.messages import USER
from ..conversations.record import conversation_of
from ..conversations.turns import Turn
from ..core.entry import PROJECT, RETIRED, Entry
from ..core.fields import FIELDS
from ..core.guard_names import ALWAYS
from ..entries import cues, placement
from ..entries.dedup import nearest
from ..entries.edit import forget, remove_lines
from ..entries.store import Note, store_all
from ..files.cues import CUE, Words
from ..files.journal import Journal
from ..files.records import PURGED, removed_ids
from ..files.team import TeamFiles
from ..index.host_notes import fingerprint
from ..messages import N_, tr
from ..results import Json, Outcome
from ..session import Session
from ..text.patterns import MASK
from ..text.prose import language, shorten
from ..text.sameness import Known, restates
from ..text.similarity import are_alike, spelling, words_of
from . import orders
from .checks import overlap

SOURCE = "source"
"""The kind of record that has, for an entry's id, the last `turn` that stated it, its `stamp`, and the `quote`."""
_BY_A_PERSON = ("update", "forget", "review", "undo")
_NEARLY_THE_SAME = 0.8


def is_much_like(text: str, entry: Entry) -> bool:
    return spelling(text[:2000], entry.content[:2000]) >= _NEARLY_THE_SAME or restates(entry.content, text)


class Precedence:
    """Answers for turns that were said at or after `since`, a stamp."""

    def __init__(self, session: Session, since: float) -> None:
        self._session, self._view, self._since = session, session.view, since

    @cached_property
    def _sources(self) -> dict[str, Json]:
        return self._session.workspace.database.all(SOURCE)

    @cached_property
    def _changes(self) -> dict[tuple[str, str], float]:
        """When each action last changed each entry, by action and id."""
        found: dict[tuple[str, str], float] = {}
        for _, record in Journal(self._session.workspace.state / "journal").newest_first():
            stamp = record.get("stamp", 0) / 1e9
            if stamp < self._since:
                break
            for entry_id in record["ids"]:
                found.setdefault((record["action"], entry_id), stamp)
        return found

    def _was_changed(self, entry_id: str, turn: Turn, actions: tuple[str, ...] = _BY_A_PERSON) -> bool:
        return any(self._changes.get((action, entry_id), 0) > turn.stamp for action in actions)

    def was_edited(self, entry: Entry, turn: Turn) -> bool:
        """Whether a person changed an entry after a turn."""
        return self._was_changed(entry.id, turn)

    def is_later(self, entry: Entry, turn: Turn) -> bool:
        """Whether the user said or edited an entry after a turn."""
        if self._was_changed(entry.id, turn):
            return True
        if entry.origin == "assistant":
            return False
        if entry.id in self._sources:
            return self.was_said_since(entry.id, turn)
        return (entry.date or "") > turn.day or self._was_changed(entry.id, turn, ("store",))

    def was_said_since(self, entry_id: str, turn: Turn) -> bool:
        """Whether a later turn than this one stated an entry."""
        return bool(entry_id in self._sources and self._sources[entry_id]["stamp"] > turn.stamp)

    def later_twin(self, text: str, turn: Turn, near: list[Entry]) -> Entry | None:
        """An entry from after the turn that differs from the text in little, such as one value."""
        words = set(words_of(text))
        alike = (e for e in near if is_much_like(text, e) or are_alike(words, set(words_of(e.content))))
        twins = (entry for entry in alike if not restates(entry.content, text))
        return next((entry for entry in twins if not entry.draft and self.is_later(entry, turn)), None)

    def stated_by(self, turn: Turn, quote: str) -> list[str]:
        """The ids of the entries that came of the same words of a turn."""
        sources = self._sources.items()
        return [key for key, source in sources if source["turn"] == turn.id and overlap(source["quote"], quote)]

    def is_untouched(self, entry_id: str, turn: Turn) -> bool:
        """Whether an entry that came of a turn still stands as it was written."""
        entry = self._view.find(entry_id)
        if entry is None or entry.state or self._was_changed(entry_id, turn):
            return False
        return entry.written_by_product or entry.meta.get("turn") != turn.id

    @cached_property
    def _purged(self) -> set[str]:
        workspace = self._session.workspace
        return set().union(*(removed_ids(workspace.state_of(space.scope), PURGED) for space in workspace.spaces))

    @cached_property
    def _forgotten(self) -> list[Entry]:
        return self._view.forgotten()

    @cached_property
    def _forgotten_texts(self) -> Known:
        return Known(entry.content for entry in self._forgotten)

    def was_forgotten(self, text: str, turn: Turn) -> bool:
        """Whether the user removed this after the turn. For a turn that was not just said, any removal counts."""
        if any(self._was_changed(entry.id, turn) and is_much_like(text, entry) for entry in self._forgotten):
            return True
        if turn.fresh or not (fingerprint(text) in self._purged or self._forgotten_texts.restated_by(text)):
            return False
        return all(entry.state for entry in self._view.with_text(text))


FORGOTTEN = N_("This was forgotten earlier. `store` remembers it again.")
_QUOTE_CHARS = 600
_LATE_SECONDS = 60


@dataclass
class Finding:
    """A note, with the turn and the user's words that it rests on."""

    turn: Turn
    note: Note
    quote: str
    cue: Words = field(default_factory=dict)


def as_speaker(session: Session, turn: Turn) -> Session:
    """The session with the audience and the author that a turn had, and so with its host's model."""
    return replace(session, caller=replace(session.caller, shared=turn.speaker.shared, author=turn.speaker.author))


def entries_from(session: Session, turn_ids: Iterable[str]) -> list[Entry]:
    """The entries and drafts that came of some turns, also those that no longer hold."""
    ids = set(turn_ids)
    made = (entry for name in sorted(set(map(conversation_of, ids))) for entry in session.view.from_conversation(name))
    return [entry for entry in made if entry.meta["turn"] in ids]


def _prepare(session: Session, found: Finding, precedence: Precedence) -> None:
    turn, note = found.turn, found.note
    note.meta |= {"turn": turn.id, "date": "" if turn.day == session.today else turn.day}
    said_at = datetime.fromtimestamp(turn.time)
    twin = (
        None if "draft" in note.meta else precedence.later_twin(note.content, turn, nearest(session, note.content, 5))
    )
    if twin and twin.meta.get("time") == f"{said_at:%H:%M}":
        said_at -= timedelta(minutes=1)  # twins are given in the order of their times
    if twin or session.now.timestamp() - turn.time > _LATE_SECONDS:
        note.meta["time"] = f"{said_at:%H:%M}"
    if twin and (precedence.was_edited(twin, turn) or "time" not in twin.meta):
        note.meta["draft"], note.supersedes = tr("{} says nearly the same, and is later", twin.id), []
    if "draft" in note.meta:
        return
    targets = [] if turn.speaker.shared else [e for e in session.view.many(note.supersedes) if not e.replaced_by]
    if session.workspace.is_team and not turn.speaker.shared:
        if "visibility" not in note.meta:
            note.meta |= {"visibility": "private", "unseen": "yes"}
        if note.meta["visibility"] == "private":  # one person's exception does not end the team's rule
            targets = [entry for entry in targets if entry.private]
    note.supersedes = [entry.id for entry in targets]


def _record_cues(session: Session, stored: Sequence[tuple[Finding, str]]) -> None:
    """Save the cues that came with new entries, which then need no second reading."""
    cued = [(found, session.view.find(key)) for found, key in stored if found.cue and not found.turn.speaker.shared]
    own = [(found.cue, entry) for found, entry in cued if entry and entry.meta.get("turn") == found.turn.id]
    read = [entry for _, entry in own if entry.scope == PROJECT and not entry.private]
    cues.record(session, [*((CUE, [entry], words) for words, entry in own), *cues.studied(read)])


def store_found(session: Session, found: Sequence[Finding]) -> list[Outcome]:
    """Store notes as their speakers, less what the user has forgotten since. The caller holds the write lock."""
    if not found:
        return []
    session.refresh()
    precedence = Precedence(session, min(each.turn.stamp for each in found))
    kept = [each for each in found if not precedence.was_forgotten(each.note.content, each.turn)]
    for each in kept:
        _prepare(session, each, precedence)
    outcomes: list[Outcome] = []
    for _, group in groupby(kept, key=lambda each: each.turn.speaker):
        own = list(group)
        outcomes += store_all(as_speaker(session, own[0].turn), [each.note for each in own])
    sources = {}
    for each, outcome in zip(kept, outcomes, strict=True):
        if MASK in outcome.content and not outcome.redacted:
            outcome.redacted, outcome.reason = ["secret"], tr("{} Redacted: a secret.", outcome.reason).strip()
        if outcome.status == "stored" and "unseen" in each.note.meta:
            outcome.reason += " " + tr("It stays out of git until a judge has read it, or `review` shares it.")
        is_news = outcome.status == "stored" or not precedence.was_said_since(outcome.id or "", each.turn)
        if outcome.id and is_news and not each.turn.speaker.shared:
            sources[outcome.id] = {"turn": each.turn.id, "stamp": each.turn.stamp, "quote": each.quote[:_QUOTE_CHARS]}
    _record_cues(session, [(each, outcome.id) for each, outcome in zip(kept, outcomes, strict=True) if outcome.id])
    with suppress(OSError):  # in a sandbox
        session.workspace.database.put(SOURCE, sources)
    return outcomes + [Outcome("skipped", reason=tr(FORGOTTEN))] * (len(kept) < len(found))


def found_by_rules(turns: Iterable[Turn], with_drafts: bool) -> list[Finding]:
    """The plain orders in some turns, and if they are wanted the drafts."""
    typed = (turn for turn in turns if turn.role == USER)
    return [Finding(turn, note, note.content) for turn in typed for note in orders.notes_in(turn.text, with_drafts)]


def retract(session: Session, entry: Entry) -> Outcome:
    """Forget an entry that the user took back, so that `undo` can restore it. A global one is only named."""
    if entry.guard == ALWAYS:
        reason = tr("{} always holds, and stays. `memory-skill forget {}` removes it.", entry.id, entry.id)
        session.notify(reason)
        return Outcome("skipped", content=entry.content, reason=reason)
    if TeamFiles(session.workspace).is_shared(entry.path):  # nobody is there to commit an edit
        text = tr("No longer holds: {}", shorten(entry.content, 200), language=language(entry.content))
        meta = {"type": "fact", "visibility": ""}
        return store_all(session, [Note(text, meta, supersedes=[entry.id], gated=True)])[0]
    if entry.scope != PROJECT:
        reason = tr("{} holds for every project and stays. `forget {}` removes it.", entry.id, entry.id)
        return Outcome("skipped", content=entry.content, reason=reason)
    forget(session, entry.id)
    reason = tr("Forgot {}, as the user asked. `undo` brings it back.", entry.id)
    return Outcome("skipped", content=entry.content, reason=reason, superseded=[entry.id])


def _restated(entry: Entry) -> Note:
    meta = {key: entry.meta[key] for key, kind in FIELDS.items() if kind.promoted and key in entry.meta}
    meta |= {"type": entry.type, "visibility": "private" if entry.private else ""}
    return Note(entry.content, meta, long_term=True, gated=True)


def withdraw(session: Session, turns: Sequence[Turn]) -> list[Outcome]:
    """Archive what came of rewound turns, unless the user has touched it since. What it replaced holds again."""
    precedence, by_id = Precedence(session, min(turn.stamp for turn in turns)), {turn.id: turn for turn in turns}
    made = [entry for entry in entries_from(session, by_id) if entry.scope == PROJECT and entry.guard != ALWAYS]
    made = [entry for entry in made if not precedence.is_later(entry, by_id[entry.meta["turn"]])]
    going = [entry for entry in made if entry.written_by_product and entry.kind != RETIRED]
    team = TeamFiles(session.workspace)
    outcomes = [retract(session, entry) for entry in going if team.is_shared(entry.path) and not entry.state]
    going = [entry for entry in going if not team.is_shared(entry.path)]
    if not going:
        return outcomes
    replaced = session.view.many(label for entry in going for label in entry.labels("supersedes"))
    with session.change("rewind") as change:
        remove_lines(change, [copy for entry in going for copy in session.view.copies(entry.id)])
        archived = (replace(entry, private=True, meta=entry.meta | {"supersedes": ""}) for entry in going)
        placement.archive(change, *(placement.Retirement(entry, "rewound") for entry in archived))
        change.ids, change.summary = [entry.id for entry in going], tr("Withdraw what came of rewound turns")
    # A log's line holds again by itself. One of MEMORY.md has moved to the archive.
    moved = [entry for entry in replaced if entry.kind == RETIRED and entry not in going]
    outcomes += store_all(session, list(map(_restated, moved))) if moved else []
    reason = tr("The user rewound the turn that it came from.")
    shown = (entry for entry in going if not (entry.draft or entry.state))
    return outcomes + [Outcome("skipped", content=e.content, reason=reason, superseded=[e.id]) for e in shown]
