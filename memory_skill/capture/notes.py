"""Storing what a gate found, less what was forgotten or is written down already."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import groupby

from ..conversations.messages import Turn
from ..core.entry import PROJECT, Entry
from ..core.fields import FIELDS
from ..core.vocabulary import GUESS
from ..entries.dedup import nearest
from ..entries.edit import forget
from ..entries.store import Note, store_all
from ..files.team import TeamFiles
from ..messages import N_, tr
from ..results import Outcome
from ..session import Session
from ..text import lexicon
from ..text.prose import language, shorten
from ..text.sameness import overlap
from ..text.secrets import MASK
from ..text.statements import key_terms
from ..text.support import covers, supported_share
from . import rule_gate
from .forgotten import Forgotten, record_sources
from .model_gate import Verdict
from .queue import Seen, Window, words_key
from .second_thoughts import CORRECTED, DOUBTED, WITHDRAWN, TakeBack, has_second_thoughts, taken_back

FORGOTTEN = N_("This was forgotten earlier. `store` remembers it again.")
_TURN_SECONDS = 3600
_SAME_REPORT = 0.5

Found = tuple[Window, Turn, Note]


def _was_written_for(entry: Entry, window: Window, note: Note) -> bool:
    """By the agent or the host while the turn ran, or by the rules from the same turn."""
    if "turn" in entry.meta or entry.date not in (None, window.day) or not entry.trusted:
        return entry.meta.get("turn") == note.meta["turn"] and not entry.draft
    with suppress(OSError):
        return bool(entry.date) or os.path.getmtime(entry.path) > window.time - _TURN_SECONDS
    return False


def _written_already(session: Session, window: Window, note: Note) -> str | None:
    near = [entry for entry in nearest(session, note.content, 8) if _was_written_for(entry, window, note)]
    if known := next((entry for entry in near if covers(entry.content, note.content)), None):
        return known.id
    if note.meta.get("origin") == "assistant" and note.meta.get("draft") == GUESS:
        # A host writes a task as a section, whose bullets together are the report.
        for _, section in groupby(sorted(near, key=lambda e: (e.path, e.heading)), key=lambda e: (e.path, e.heading)):
            first, *_ = entries = list(section)
            if (
                supported_share(note.content, "\n".join([*first.heading, *(e.content for e in entries)]))
                >= _SAME_REPORT
            ):
                return first.id
    return None


def _keep(session: Session, found: list[Found], remark: str) -> list[Outcome]:
    if not found:
        return []
    with session.write_lock():
        session.refresh()
        forgotten = Forgotten(session)
        kept = [
            (w, turn, n) for w, turn, n in found if words_key(turn) in w.just_said or not forgotten.holds(n.content)
        ]
    for window, turn, note in kept:
        note.meta |= {"turn": window.id_of(turn), "date": "" if window.day == session.today else window.day}
        targets = [] if window.shared else session.view.many(note.supersedes)
        note.supersedes = [entry.id for entry in targets if not entry.replaced_by]
        note.duplicate_of = note.duplicate_of or _written_already(session, window, note)
    outcomes = store_all(session, [note for _, _, note in kept]) if kept else []
    for outcome in outcomes:
        if MASK in outcome.content and not outcome.redacted:
            outcome.redacted, outcome.reason = ["secret"], tr("{} Redacted: a secret.", outcome.reason)
        outcome.reason = f"{outcome.reason} {remark}".strip()
    with session.write_lock():
        sources = [(window, turn, made.id) for (window, turn, _), made in zip(kept, outcomes, strict=True) if made.id]
        if session.workspace.can_keep_state:
            record_sources(Seen(session.workspace.state), sources)
    return outcomes + [Outcome("skipped", reason=tr(FORGOTTEN))] * (len(kept) < len(found))


def _take_backs(turns: list[Turn], position: int) -> Iterator[tuple[Turn, Note, TakeBack]]:
    """What the turn takes back: each with the user's turn before it, and that turn's note."""
    before = next((turn for turn in reversed(turns[:position]) if turn.role == "user"), None)
    if before and turns[position].role == "user" and has_second_thoughts(turns[position].text):
        notes = {note.content: note for note in rule_gate.from_user(before.text)}
        for back in taken_back(turns[position].text, before.text, list(notes)):
            yield before, notes[back.old], back


def _stored_from(session: Session, window: Window, content: str) -> list[Entry]:
    """Not an older entry that the user only repeated."""
    own = session.view.from_conversation(window.conversation)
    return [entry for entry in own if entry.content == content and not entry.state]


def _by_rules(session: Session, windows: Sequence[Window], only_orders: bool) -> tuple[list[Found], list[Entry]]:
    """The notes, and the stored entries that the user withdrew."""
    found: list[Found] = []
    withdrawn: list[Entry] = []
    for window in windows:
        turns, judged = window.context + window.turns, rule_gate.judge(window.turns, window.context)
        for position, (turn, notes) in enumerate(zip(window.turns, judged, strict=True), len(window.context)):
            is_order = turn.role == "user" and only_orders and rule_gate.requested(turn.text)
            own = [note for note in notes if not only_orders or (is_order and "draft" not in note.meta)]
            for before, old, back in () if window.shared else _take_backs(turns, position):
                if back.kind != DOUBTED:
                    found = [item for item in found if not (item[1] is before and item[2].content == back.old)]
                stored = _stored_from(session, window, back.old)
                if back.kind == CORRECTED:
                    corrected = Note(back.new, old.meta, supersedes=[entry.id for entry in stored], gated=True)
                    own = [corrected, *(note for note in own if not has_second_thoughts(note.content))]
                    continue
                withdrawn += stored if back.kind == WITHDRAWN else []
                if back.new and not (own or only_orders):
                    own = [Note(back.new, {"type": "fact", "draft": GUESS}, gated=True)]
                if own and back.kind == DOUBTED:
                    own[0].takes_back.append(back.old)
            found += [(window, turn, note) for note in own]
    return found, withdrawn


def _own_fields(entry: Entry) -> dict[str, str]:
    kept = {key: entry.meta[key] for key, field in FIELDS.items() if field.promoted and key in entry.meta}
    return kept | {"type": entry.type, "visibility": "private" if entry.private else ""}


def _withdraw(session: Session, entries: list[Entry]) -> list[Outcome]:
    """What one had replaced holds again."""
    outcomes = []
    for entry in entries:
        replaced = [old for old in session.view.many(entry.labels("supersedes")) if old.scope == entry.scope]
        notes = [Note(old.content, _own_fields(old), supersedes=[entry.id], gated=True) for old in replaced]
        outcomes += store_all(session, notes) if notes else retract(session, [entry])
    return outcomes


def apply_rules(session: Session, windows: list[Window], remark: str = "", only_orders: bool = False) -> list[Outcome]:
    """With `only_orders`, just the plain orders, which need not wait for a model."""
    reason = tr("No lasting preference, convention, decision or lesson. {}", remark).strip()
    skipped = [Outcome("skipped", reason=reason)] if windows and not only_orders else []
    found, withdrawn = _by_rules(session, windows, only_orders)
    return _withdraw(session, withdrawn) + _keep(session, found, remark) or skipped


def _source(note: Note, window: Window) -> Turn:
    words = key_terms(note.content)
    return max(window.turns, key=lambda turn: (len(words & key_terms(turn.text)), turn.role == "user"))


def retract(session: Session, entries: Sequence[Entry]) -> list[Outcome]:
    """What a conversation takes back is forgotten, and so can be undone. A global entry is only named."""
    outcomes = []
    for entry in {entry.id: entry for entry in entries}.values():
        if session.caller.shared or not session.view.find(entry.id):
            continue
        if TeamFiles(session.workspace).is_shared(entry.path):  # nobody is there to commit an edit
            text = lexicon.message(language(entry.content), "taken_back", shorten(entry.content, 200))
            outcomes += store_all(session, [Note(text, {"type": "fact"}, supersedes=[entry.id], gated=True)])
            continue
        if entry.scope == PROJECT:
            forget(session, entry.id)
        advice = tr("Forgot {}, as the user asked. `undo` brings it back.", entry.id)
        elsewhere = tr("{} holds for every project and stays. `forget {}` removes it.", entry.id, entry.id)
        gone = [entry.id] if entry.scope == PROJECT else []
        outcomes.append(
            Outcome("skipped", content=entry.content, reason=advice if gone else elsewhere, superseded=gone)
        )
    return outcomes


def apply_verdict(session: Session, window: Window, verdict: Verdict) -> list[Outcome]:
    found = [(window, turn or _source(note, window), note) for turn, note in verdict.notes]
    stored = [set(key_terms(note.content)) for _, _, note in found if "draft" not in note.meta]
    # "Remember this" outranks a model that passed it over.
    found += [
        order
        for order in _by_rules(session, [window], only_orders=True)[0]
        if all(overlap(set(key_terms(order[2].content)), words) < 0.3 for words in stored)
    ]
    outcomes = retract(session, verdict.retracted) + _keep(session, found, "")
    for entry in verdict.doubted:
        reason = tr("The model would retract {}, but the user does not seem to take it back. It stays.", entry.id)
        outcomes.append(Outcome("skipped", reason=reason))
    return outcomes or [Outcome("skipped", reason=tr("The model found nothing worth keeping."))]
