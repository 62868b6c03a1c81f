"""A project's conversations, one markdown file each, in the user's home."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from datetime import date
from itertools import dropwhile, takewhile
from pathlib import Path
from typing import Protocol, TypeVar

from ..core import limits
from ..core.entry import digest
from ..core.vocabulary import RECORD_FOLDER
from ..files.disk import remove, write_private
from ..messages import tr
from ..session import Session
from ..text.patterns import lazy
from .notation import Conversation, Said, Summary, parse, written

_ID = lazy(r"c[0-9a-z]{8}(?:-[0-9a-z]{6})?")
_FILE_CHARS = 500_000


class _HasRole(Protocol):
    role: str


_Spoken = TypeVar("_Spoken", bound=_HasRole)
Exchange = list[Said]
"""A turn of the user with the replies to it."""


def is_record_id(text: object) -> bool:
    return isinstance(text, str) and bool(_ID.fullmatch(text))


def record_id(conversation: object) -> str:
    """From the host's id for the conversation."""
    return "c" + digest("conversation", conversation)


def conversation_of(turn_id: str) -> str:
    return turn_id.partition("-")[0]


def by_exchange(turns: Iterable[_Spoken]) -> list[list[_Spoken]]:
    """Group turns or messages, each of the user's with the replies to it."""
    found: list[list[_Spoken]] = []
    for turn in turns:
        if turn.role == "user" or not found:
            found.append([])
        found[-1].append(turn)
    return found


def _without_summaries(
    conversation: Conversation, goes: Callable[[Summary], bool], requote: bool = True
) -> list[Summary]:
    """Take some summaries out, and return them. With `requote` their turns may be quoted again."""
    gone = list(filter(goes, conversation.summaries))
    conversation.summaries = [summary for summary in conversation.summaries if summary not in gone]
    covered = {summary.through for summary in conversation.summaries}
    for turn in (
        takewhile(lambda turn: turn.id not in covered, reversed(conversation.turns)) if gone and requote else ()
    ):
        turn.is_summarised = False
    return gone


def _take_out(conversation: Conversation, goes: Callable[[Exchange], bool]) -> tuple[list[Said], list[Summary]]:
    """Take out some exchanges, and the summaries that may tell of them."""
    removed = [turn for exchange in by_exchange(conversation.turns) if goes(exchange) for turn in exchange]
    ids = {turn.id for turn in removed}
    later = {turn.id for turn in dropwhile(lambda turn: turn.id not in ids, conversation.turns)}
    conversation.turns = [turn for turn in conversation.turns if turn.id not in ids]
    return removed, _without_summaries(conversation, lambda each: each.through in later or goes([each.as_turn()]))


def _take_out_linked(conversations: Iterable[Conversation], gone: list[Summary]) -> list[Summary]:
    """Take out the summaries that amend removed ones and may repeat them, and the stale ones that those amended."""
    ids, stale = {summary.id for summary in gone}, {link for summary in gone for link in summary.amends}
    found = []
    for conversation in conversations:
        found += _without_summaries(conversation, lambda each: not ids.isdisjoint(each.amends))
        found += _without_summaries(conversation, lambda each: each.id in stale, requote=False)
    return found


class Record:
    """A file's modification time is that of its last turn. The caller holds the write lock to change one."""

    def __init__(self, session: Session, state: Path | None = None) -> None:
        self._session = session
        self.folder = (state or session.workspace.state) / RECORD_FOLDER
        self._earliest = session.now.timestamp() - session.settings.conversation_days * 86_400

    def path(self, conversation: str) -> Path:
        return self.folder / f"{conversation}.md"

    def _all_files(self) -> dict[str, os.stat_result]:
        found = {}
        with suppress(FileNotFoundError, NotADirectoryError), os.scandir(self.folder) as items:
            for item in items:
                with suppress(FileNotFoundError):
                    found[item.name] = item.stat()
        names = sorted((name for name in found if name.endswith(".md")), key=lambda name: -found[name].st_mtime_ns)
        return {name[:-3]: found[name] for name in names}

    def files(self) -> dict[str, os.stat_result]:
        """By conversation, the latest first. Only the owner sees any."""
        if self._session.caller.shared or self._session.caller.without_private:
            return {}
        return {name: status for name, status in self._all_files().items() if self.is_kept(status.st_mtime)}

    def is_kept(self, timestamp: float) -> bool:
        return timestamp >= self._earliest

    def open(self, name: str) -> Conversation:
        path = self.path(name)
        with suppress(FileNotFoundError, NotADirectoryError):
            if path.stat().st_size <= limits.FILE_BYTES:
                text = self._session.index.decode(path, path.read_bytes())
                return parse(text.encode(errors="replace").decode())
            self._session.notify(tr("{} is skipped: it is larger than 8 MB.", path))
        return Conversation()

    def read(self, name: str) -> list[Said]:
        return self.open(name).turns

    def write(self, name: str, conversation: Conversation, timestamp: float | None = None) -> None:
        """Without a timestamp the file keeps its own."""
        from ..files.encoding import Encoding

        path = self.path(name)
        if not conversation.turns:
            return remove(path)
        data, timestamp = written(name, conversation).encode(errors="replace"), timestamp or path.stat().st_mtime
        write_private(path, data)
        os.utime(path, (timestamp, timestamp))
        return self._session.index.note_encoding(path, data, Encoding())

    def append(self, name: str, new: Sequence[Said], timestamp: float) -> None:
        """A conversation that never ends loses its oldest turns, and their summaries."""
        first_day, room = str(date.fromtimestamp(max(self._earliest, 86_400))), _FILE_CHARS
        conversation = self.open(name)
        turns = {turn.id: turn for turn in conversation.turns}
        turns |= {turn.id: turn for turn in new if turn.id not in turns}
        fitting = [turn for turn in reversed(turns.values()) if (room := room - len(turn.text)) > 0]
        conversation.turns = [turn for turn in reversed(fitting) if turn.time >= first_day]
        dropped = turns.keys() - {turn.id for turn in conversation.turns}
        conversation.summaries = [summary for summary in conversation.summaries if summary.turn not in dropped]
        self.write(name, conversation, timestamp)

    def remove(
        self, goes: Callable[[Exchange], bool], only: Iterable[str] | None = None, dry_run: bool = False
    ) -> list[Said]:
        """Take out whole exchanges, since a reply repeats what it answers. Returns the turns and summaries that went.

        `goes` is also asked about each summary, as if that were an exchange.
        """
        names, removed, gone = self._all_files().keys(), list[Said](), list[Summary]()
        opened: dict[str, Conversation] = {}
        for name in names if only is None else names & only:
            turns, summaries = _take_out(conversation := self.open(name), goes)
            if turns or summaries:
                opened[name], removed, gone = conversation, removed + turns, gone + summaries
        opened |= {name: self.open(name) for name in names - opened.keys()} if gone else {}
        while gone:
            removed += [summary.as_turn() for summary in gone]
            gone = _take_out_linked(opened.values(), gone)
        for name in set() if dry_run else opened.keys() & {conversation_of(turn.id) for turn in removed}:
            self.write(name, opened[name])
        return removed

    def prune(self) -> bool:
        """Delete what is past the age or the size, the oldest first. True if anything went."""
        room, files = self._session.settings.conversation_megabytes * limits.MEGABYTE, self._all_files().items()
        old = [
            name for name, status in files if (room := room - status.st_size) < 0 or not self.is_kept(status.st_mtime)
        ]
        for name in old:
            remove(self.path(name))
        return bool(old)
