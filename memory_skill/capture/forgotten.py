"""Keeps what was forgotten or purged from coming back when a conversation is read again."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

from ..conversations.messages import Turn
from ..entries.traces import fingerprint
from ..files.removals import PURGED, removed_ids
from ..session import Session
from ..text.prose import sentences
from ..text.sameness import Known, specifics
from ..text.statements import key_terms
from . import rule_gate
from .queue import Seen, Window, repeat_keys, words_key


def _exchanges(turns: Sequence[Turn]) -> list[range]:
    """Each turn of the user with the replies to it."""
    starts = [n for n, turn in enumerate(turns) if turn.role == "user" or not n]
    return [range(start, end) for start, end in zip(starts, [*starts[1:], len(turns)], strict=False)]


def just_said(turns: Sequence[Turn], seen: Seen) -> list[str]:
    """The keys of the last exchange, unless it was read before with this very reply. Saying it anew counts."""
    last = [turns[n] for exchange in _exchanges(turns)[-1:] for n in exchange]
    return [] if last[1:] and words_key(last[0], last[-1]) in seen.ids else [words_key(turn) for turn in last]


def record_sources(seen: Seen, stored: Iterable[tuple[Window, Turn, str]]) -> None:
    """Note which turn each id came from."""
    ids: defaultdict[str, list[str]] = defaultdict(list)
    for window, turn, entry_id in stored:
        exchange = next(span for span in _exchanges(window.turns) if window.turns.index(turn) in span)
        ends = window.turns[exchange[0]], window.turns[exchange[-1]]
        for key in {window.keys[-1], words_key(turn), words_key(*ends)}:
            ids[key].append(entry_id)
    if ids:
        seen.add(ids)


class Forgotten:
    def __init__(self, session: Session, seen: Seen | None = None) -> None:
        self._session, self._given_seen = session, seen
        workspace = session.workspace
        self._purged = set().union(*(removed_ids(workspace.state_of(s.scope), PURGED) for s in workspace.spaces))

    @cached_property
    def _seen(self) -> Seen:
        return self._given_seen or Seen(self._session.workspace.state)

    @cached_property
    def _texts(self) -> Known:
        return Known(entry.content for entry in self._session.view.forgotten())

    def holds(self, text: str) -> bool:
        """True for the words of an entry that was removed, and not stored again."""
        removed = fingerprint(text) in self._purged or self._texts.restated_by(text)
        return bool(removed) and all(entry.state for entry in self._session.view.with_text(text))

    def _gave_one(self, turn: Turn) -> bool:
        ids = self._seen.ids.get(words_key(turn), ())
        return any(self._session.view.find(entry_id) is None for entry_id in ids)

    def said_again(self, turns: list[Turn]) -> list[int]:
        """Where the user, since these turns were last read, has repeated one whose entry is gone."""
        return [n for n, key in repeat_keys(turns).items() if key not in self._seen.ids and self._gave_one(turns[n])]

    def sources(self, turns: Sequence[Turn], fresh: Sequence[str]) -> set[int]:
        """The turns that gave an entry which is gone, and the replies to them."""
        return {
            later
            for exchange in _exchanges(turns)
            for n in exchange
            if words_key(turns[n]) not in fresh and self._gave_one(turns[n])
            for later in range(n, exchange.stop)
        }

    def turns_about(self, turns: Sequence[Turn]) -> set[int]:
        """Also those that say it again or speak of it, as the request to forget it does."""
        found: set[int] = set()
        names: set[str] = set()
        subjects: list[frozenset[str]] = []
        for exchange in _exchanges(turns):
            said = [turns[n] for n in exchange]
            text = "\n".join(turn.text for turn in said)
            removed = [turn.text for turn in said if self._gave_one(turn)]
            notes = [note.content for notes in rule_gate.judge(said[:1], []) for note in notes]
            removed += filter(self.holds, [*notes, *(part for turn in said for part in sentences(turn.text))])
            names.update(*map(specifics, removed))
            subjects += filter(None, map(key_terms, removed))
            if subjects or self._purged:
                words, named = key_terms(text), specifics(text)
                on_subject = any(2 * len(subject & words) >= len(subject) for subject in subjects)
                if removed or on_subject or named & (names | self._purged):
                    found.update(exchange)
        return found
