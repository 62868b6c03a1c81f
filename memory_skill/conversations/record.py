"""A project's conversations, one markdown file each, in the user's home."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Protocol, TypeVar

from ..core import limits
from ..core.entry import digest
from ..core.vocabulary import RECORD_FOLDER
from ..files.disk import write_private
from ..messages import tr
from ..session import Session
from ..text.patterns import lazy

_HEADING = lazy(r"## (user|assistant) (\d{4}-\d\d-\d\d(?: \d\d:\d\d)?) <!-- id:([\w-]+) -->\s*$")
_ID = lazy(r"c[0-9a-z]{8}(?:-[0-9a-z]{6})?")
_FILE_CHARS = 500_000


@dataclass(repr=False)
class Said:
    """A turn as its conversation's file has it."""

    id: str
    """The conversation's id, a dash, and the turn's own."""
    role: str
    time: str
    text: str
    line: int = 0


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


def _parse(text: str) -> list[Said]:
    turns: list[tuple[Said, list[str]]] = []
    for number, line in enumerate(text.replace("\r\n", "\n").split("\n"), 1):
        if line.startswith("## ") and (match := _HEADING.match(line)):
            turns.append((Said(match[3], match[1], match[2], "", number), []))
        elif turns:
            turns[-1][1].append(line[1:].removeprefix(" ") if line.startswith(">") else line)
    for turn, lines in turns:
        turn.text = "\n".join(lines).strip()
    return [turn for turn, _ in turns if turn.text]


def as_markdown(turns: Iterable[Said]) -> str:
    """Every line is quoted, so that nothing said can pass for a heading."""
    return "\n".join(
        f"## {turn.role} {turn.time} <!-- id:{turn.id} -->\n\n"
        + "".join(f"> {line}\n" for line in turn.text.split("\n"))
        for turn in turns
    )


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

    def read(self, conversation: str) -> list[Said]:
        path = self.path(conversation)
        with suppress(FileNotFoundError, NotADirectoryError):
            if path.stat().st_size <= limits.FILE_BYTES:
                text = self._session.index.decode(path, path.read_bytes())
                return _parse(text.encode(errors="replace").decode())
            self._session.notify(tr("{} is skipped: it is larger than 8 MB.", path))
        return []

    def _write(self, conversation: str, turns: Sequence[Said], timestamp: float) -> None:
        from ..files.encoding import Encoding

        path = self.path(conversation)
        if not turns:
            return path.unlink(missing_ok=True)
        data = f"# Conversation {conversation}\n\n{as_markdown(turns)}".encode(errors="replace")
        write_private(path, data)
        os.utime(path, (timestamp, timestamp))
        return self._session.index.note_encoding(path, data, Encoding())

    def append(self, conversation: str, new: Sequence[Said], timestamp: float) -> None:
        """A conversation that never ends loses its oldest turns."""
        first_day, room = str(date.fromtimestamp(max(self._earliest, 86_400))), _FILE_CHARS
        turns = {turn.id: turn for turn in self.read(conversation)}
        turns |= {turn.id: turn for turn in new if turn.id not in turns}
        kept = [turn for turn in reversed(turns.values()) if (room := room - len(turn.text)) > 0]
        self._write(conversation, [turn for turn in reversed(kept) if turn.time >= first_day], timestamp)

    def remove(self, goes: Callable[[Exchange], bool], only: Iterable[str] | None = None) -> list[Said]:
        """Take out whole exchanges, since a reply repeats what it answers."""
        files = self._all_files()
        removed: list[Said] = []
        for name in files.keys() if only is None else files.keys() & only:
            kept: list[Said] = []
            for exchange in (found := by_exchange(self.read(name))):
                (removed if goes(exchange) else kept).extend(exchange)
            if len(kept) < sum(map(len, found)):
                self._write(name, kept, files[name].st_mtime)
        return removed

    def prune(self) -> bool:
        """Delete what is past the age or the size, the oldest first. True if anything went."""
        room, files = self._session.settings.conversation_megabytes * limits.MEGABYTE, self._all_files().items()
        old = [
            name for name, status in files if (room := room - status.st_size) < 0 or not self.is_kept(status.st_mtime)
        ]
        for name in old:
            self.path(name).unlink(missing_ok=True)
        return bool(old)
