"""Turns that wait for the model, and the record of turns already considered."""

import os
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from ..conversations.messages import Turn
from ..conversations.record import Exchange, Said, exchanges, record_id
from ..core.entry import digest
from ..files.disk import read_json, write_json, write_private
from .second_thoughts import has_second_thoughts

_REMEMBERED_TURNS = 20_000
_SHORT_REPLY = 12
REMOVED = "-"
"""In place of an entry's id, for a turn that the user had removed."""


@dataclass(slots=True)
class Window:
    """Redacted turns, with who said them where, so that any later process can finish the job."""

    turns: list[Turn]
    context: list[Turn]
    keys: list[str]
    day: str
    author: dict[str, str]
    shared: bool
    attempts: int = 0
    just_said: list[str] = field(default_factory=list)
    """The `words_key` of each turn that is no replay of an earlier conversation."""
    conversation: str = ""
    """Its id in the record."""
    time: float = 0
    ended: bool = False
    provider: str | None = None
    """The provider that its host's client had when it was said, if that is known."""

    def id_of(self, turn: Turn) -> str:
        return turn_id(self.conversation or record_id(self.turns[:1]), self.keys[self.turns.index(turn)])

    def exchanges(self) -> list[Exchange]:
        return exchanges(Said(self.id_of(turn), turn.role, self.day, turn.text) for turn in self.turns)


class Queue:
    def __init__(self, state: Path) -> None:
        self.folder = state / "queue"

    def files(self) -> list[Path]:
        return sorted(self.folder.glob("[0-9]*.json"))

    def add(self, window: Window) -> Path:
        from ..models.client_logins import provider_of

        path = self.folder / f"{time.time_ns():020d}-{os.urandom(3).hex()}.json"
        self.save(path, replace(window, provider=provider_of(window.author.get("agent", ""))))
        return path

    def save(self, path: Path, window: Window) -> None:
        write_json(path, asdict(window))

    def read(self, path: Path) -> Window | None:
        try:
            window = Window(**read_json(path))
            window.turns, window.context = ([Turn(*turn) for turn in turns] for turns in (window.turns, window.context))
        except TypeError:
            if path.exists():
                path.rename(path.with_suffix(".damaged"))
            return None
        return window

    def windows(self) -> dict[Path, Window]:
        return {path: window for path in self.files() if (window := self.read(path))}

    def exchanges(self) -> list[list[Exchange]]:
        return [window.exchanges() for window in self.windows().values()]

    def holds(self, path: Path, window: Window) -> bool:
        return bool((current := self.read(path)) and current.turns == window.turns)

    def count_attempt(self, path: Path) -> None:
        if window := self.read(path):
            self.save(path, replace(window, attempts=window.attempts + 1))

    def end(self, conversation: str) -> None:
        for path, window in self.windows().items():
            if window.conversation == conversation:
                self.save(path, replace(window, ended=True))

    def remove(self, goes: Callable[[Exchange], bool]) -> list[Said]:
        """A turn that was judged already may still stand as the context of a later one."""
        removed: list[Said] = []
        for path, window in self.windows().items():
            gone = [turn for exchange in window.exchanges() if goes(exchange) for turn in exchange]
            removed += gone
            kept = [turn for turn in window.turns if window.id_of(turn) not in {said.id for said in gone}]
            keys = [window.keys[window.turns.index(turn)] for turn in kept]
            if kept:
                self.save(path, replace(window, turns=kept, keys=keys, context=[]))
            else:
                path.unlink(missing_ok=True)
        return removed


def turn_id(conversation: str, key: str) -> str:
    return f"{conversation}-{key[:6]}"


def turn_keys(turns: list[Turn], conversation: str) -> list[str]:
    """A "yes" means something else after each question, so a short turn's key includes the turn before it."""
    keys: list[str] = []
    known, asked = set[str](), ""
    for n, turn in enumerate(turns):
        key = digest(conversation, *turn, *(turns[n - 1] if n and len(turn.text) < _SHORT_REPLY else ()), length=14)
        if turn.role == "user":
            # A second "scratch that" is about another message.
            if key in known and asked != turn.text and has_second_thoughts(turn.text):
                key = digest(key, asked, length=14)
            asked = turn.text
        known.add(key)
        keys.append(key)
    return keys


def words_key(*turns: Turn) -> str:
    """The same in every conversation, since a resumed one may get a new id."""
    return digest("words", *turns, length=14)


def repeat_keys(turns: list[Turn]) -> dict[int, str]:
    """For each place where the user repeats an earlier turn word for word, a key that counts the times."""
    times: Counter[Turn] = Counter()
    keys = {}
    for n, turn in enumerate(turns):
        if times[turn] and turn.role == "user" and len(turn.text) >= _SHORT_REPLY:
            keys[n] = digest("repeat", turn, times[turn], length=14)
        times[turn] += 1
    return keys


class Seen:
    """Checksums of turns, each with the ids that came of it. The caller holds the write lock."""

    def __init__(self, state: Path) -> None:
        self._path = state / "seen.txt"
        text = self._path.read_text("ascii", "ignore") if self._path.exists() else ""
        self.ids = {parts[0]: parts[1:] for parts in map(str.split, text.splitlines()) if parts}

    def add(self, turns: dict[str, list[str]]) -> None:
        self.ids = {key: ids for key, ids in self.ids.items() if key not in turns} | turns
        lines = [" ".join([key, *ids]) for key, ids in self.ids.items()][-_REMEMBERED_TURNS:]
        write_private(self._path, "\n".join(lines).encode(), sync=False)
