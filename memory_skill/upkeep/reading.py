"""What a model or the agent reads in one go: entries that are new to it, with those that they may bear on."""

from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple

from ..capture.gate import count_fitting
from ..conversations.messages import cut
from ..core.entry import LOG, LONG_TERM, RETIRED, Entry
from ..entries.dedup import nearest
from ..entries.placement import title_of
from ..files.state import State
from ..results import Candidate
from ..session import Session
from ..text.secrets import MASK

LARGEST_BATCH = 90_000
"""In bytes. A model that is given more reads it less well."""
_NEW_SHARE, _LONG_TERM_SHARE = 0.6, 0.25
_ENTRY_BYTES = 4000
_KEYS_BYTES = 60
_MOST_SEARCHES = 80


class Batch(NamedTuple):
    entries: list[Entry]
    new: set[str]
    is_latest: bool
    """It holds the newest log, so it shows where the project stands."""
    left: int
    """New entries that wait for a later batch."""

    def shown(self, room: int = LARGEST_BATCH) -> list[Candidate]:
        return [
            Candidate(
                id=e.id, content=_text(e, room), type=e.type, date=e.date, topic=title_of(e), in_log=e.kind == LOG,
                new=e.id in self.new,
            )
            for e in self.entries
        ]  # fmt: skip


def _text(entry: Entry, room: int) -> str:
    return cut(entry.content, min(_ENTRY_BYTES, room // 5))


def _may_be_sent(entry: Entry) -> bool:
    is_open = entry.trusted and not entry.private and MASK not in entry.content
    return is_open and not entry.state and entry.kind != RETIRED and entry.shape != "summary"


def _fitting(entries: Iterable[Entry], share: float, room: int) -> list[Entry]:
    entries = list(entries)
    texts = (_text(entry, room) + title_of(entry) + " " * _KEYS_BYTES for entry in entries)
    return entries[: count_fitting(texts, int(share * room))]


def _section(entry: Entry) -> tuple[str, tuple[str, ...]]:
    return entry.path, entry.heading[:1]


class Reader:
    """Knows which entries of a space were read."""

    def __init__(self, session: Session, scope: str) -> None:
        self._session, self._scope = session, scope
        self._state = State.of(session.workspace.state_of(scope))

    def next_batch(self, room: int = LARGEST_BATCH) -> Batch:
        """The next entries to read, the newest first, since a long history takes several runs."""
        room, read = min(room, LARGEST_BATCH), set(self._state.all("read"))
        entries = list(filter(_may_be_sent, self._session.view.present(self._scope)))
        read.update(e.id for e in entries if "references" in e.meta and e.written_by_product)  # a reader's own notes
        entries.sort(key=lambda entry: (entry.kind != LOG, entry.date or "", entry.path, entry.line))
        logs, curated = [e for e in entries if e.kind == LOG], [e for e in entries if e.kind != LOG]
        curated.sort(key=lambda entry: (entry.id in read, entry.kind != LONG_TERM))
        lasting = _fitting(curated, _LONG_TERM_SHARE if logs else 1, room)
        unread = [entry for entry in [*reversed(logs), *curated[len(lasting) :]] if entry.id not in read]
        new = _fitting(unread, _NEW_SHARE if logs else 0, room)
        if len(new) < len(unread):  # a task is read whole, if it fits at all
            new = [entry for entry in new if _section(entry) != _section(unread[len(new)])] or new
        chosen = {entry.id: entry for entry in lasting + new}
        used = sum(
            len(_text(entry, room).encode()) + len(title_of(entry).encode()) + 2 * _KEYS_BYTES
            for entry in chosen.values()
        )
        related = _fitting((e for e in self._related(new) if e.id not in chosen), 1 - used / room, room)
        everything = {*chosen, *(entry.id for entry in related)}
        fresh = chosen.keys() - read
        return Batch(
            sorted((e for e in entries if e.id in everything), key=lambda e: (e.date or "", e.path, e.line)),
            fresh,
            not logs or logs[-1].id in fresh,
            sum(entry.id not in read for entry in entries) - len(fresh),
        )

    def _related(self, new: list[Entry]) -> list[Entry]:
        """The nearest to each section, then the second nearest, and so on."""
        own, sections = {entry.id for entry in new}, [list(run) for _, run in groupby(new, _section)]
        ranked: list[tuple[int, Entry]] = []
        for section in sections[:_MOST_SEARCHES]:
            near = nearest(self._session, " ".join([title_of(section[0]), *(e.content for e in section)]), 40)
            ranked += enumerate(e for e in near if e.id not in own and e.scope == self._scope and _may_be_sent(e))
        return list({entry.id: entry for _, entry in sorted(ranked, key=lambda item: item[0])}.values())

    def hand_out(self, batch: Batch) -> None:
        """Note what the agent was given to read. Its plan comes in another call."""
        self._state.put("handed-out", {"": sorted(batch.new)})

    def mark_read(self, ids: Iterable[str] | None = None) -> None:
        """Note entries as read; by default, those that were handed out."""
        with self._state.writing():
            if ids is None:
                ids = self._state.get("handed-out") or ()
            self._state.put("read", dict.fromkeys(ids, True))
            self._state.put("handed-out", {"": None})
