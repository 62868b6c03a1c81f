"""Storing what a gate found, less what was forgotten or is written down already."""

import os
from collections.abc import Sequence
from contextlib import suppress
from itertools import groupby

from ..core.entry import PROJECT, Entry
from ..core.messages import N_, tr
from ..core.results import Outcome
from ..core.secrets import MASK
from ..core.turns import Turn
from ..core.vocabulary import GUESS
from ..entries.dedup import nearest
from ..entries.edit import forget
from ..entries.store import Note, store_all
from ..language import lexicon
from ..language.prose import language, shorten
from ..language.sameness import overlap
from ..language.statements import key_terms
from ..language.support import covers, supported_share
from ..session import Session
from ..storage.team import TeamFiles
from . import rule_gate
from .forgotten import Forgotten, record_sources
from .model_gate import Verdict
from .queue import Seen, Window, words_key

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


def _by_rules(windows: Sequence[Window], only_orders: bool) -> list[Found]:
    return [
        (window, turn, note)
        for window in windows
        for turn, notes in zip(window.turns, rule_gate.judge(window.turns, window.context), strict=True)
        for note in notes
        if not only_orders or (turn.role == "user" and "draft" not in note.meta and rule_gate.requested(turn.text))
    ]


def apply_rules(session: Session, windows: list[Window], remark: str = "", only_orders: bool = False) -> list[Outcome]:
    """With `only_orders`, just the plain orders to remember, which need not wait for a model."""
    reason = tr("No lasting preference, convention, decision or lesson. {}", remark).strip()
    skipped = [Outcome("skipped", reason=reason)] if windows and not only_orders else []
    return _keep(session, _by_rules(windows, only_orders), remark) or skipped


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
        for order in _by_rules([window], only_orders=True)
        if all(overlap(set(key_terms(order[2].content)), words) < 0.3 for words in stored)
    ]
    outcomes = retract(session, verdict.retracted) + _keep(session, found, "")
    for entry in verdict.doubted:
        reason = tr("The model would retract {}, but the user does not seem to take it back. It stays.", entry.id)
        outcomes.append(Outcome("skipped", reason=reason))
    return outcomes or [Outcome("skipped", reason=tr("The model found nothing worth keeping."))]
