"""The record of turns: each turn that memory has seen, with its id, time, speaker and status.

The state database has a row for each turn. The words are in the conversation's markdown file, and in the row only
while a judge still needs them.
"""

import json
import time
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, fields, replace
from datetime import date
from typing import Any

from ..session import Session
from .record import Record, conversation_of

WAITING, JUDGED, READ = "waiting", "judged", "read"
"""A judge is expected to read the turn; one has; or only the rules have, for want of a judge."""
INHERITED = "inherited"
"""A resumed or forked conversation has the turn from another, in which it waits."""
WITHHELD, REMOVED, REWOUND = "withheld", "removed", "rewound"
GONE = (WITHHELD, REMOVED, REWOUND)
"""The user asked not to keep it, removed it later, or went back to a point before it."""

_KEPT_DAYS = 400
_ASKED = "asked"
"""The kind of record for when the agent was last asked to judge, and how many exchanges have ended since."""
_EXCHANGES_BETWEEN_ASKING = 10
_AMONG = "IN (SELECT value FROM json_each(?))"


@dataclass(frozen=True)
class Speaker:
    """Who said a turn where, so that any later process can judge it as it would have been judged then."""

    author: dict[str, str] = field(default_factory=dict)
    shared: bool = False
    """It was said in a group chat."""
    provider: str | None = None
    """The provider that the host's client had, if that is known."""


@dataclass
class Turn:
    conversation: str
    id: str
    """The id of the conversation that it was first said in, a dash, and its own."""
    key: str
    """A checksum of its role and words."""
    role: str
    time: float
    status: str
    text: str = ""
    speaker: Speaker = field(default_factory=Speaker)
    stamp: float = 0
    """Its time on the system's clock, which orders it among other turns and the journal's changes."""
    fresh: bool = False
    """It had just been said when it was read, so it may state anew what was once forgotten."""
    ended: bool = False
    """Its conversation has ended or been compacted since."""
    attempts: int = 0

    @property
    def day(self) -> str:
        return date.fromtimestamp(self.time).isoformat()


_COLUMNS = [each.name for each in fields(Turn)]


def _turn(row: Sequence[Any]) -> Turn:
    values = dict(zip(_COLUMNS, row, strict=True))
    values["speaker"] = Speaker(**json.loads(values["speaker"]))
    return Turn(**values)


def _row(turn: Turn) -> list[object]:
    speaker = json.dumps(vars(turn.speaker), sort_keys=True)
    return [speaker if name == "speaker" else getattr(turn, name) for name in _COLUMNS]


class Turns:
    """One project's turns, in the order of their arrival. A caller holds the write lock to change any."""

    def __init__(self, session: Session) -> None:
        self._session, self._database = session, session.workspace.database

    def _select(self, where: str, *values: object) -> list[Turn]:
        query = f"SELECT {', '.join(_COLUMNS)} FROM turns WHERE project = ? AND {where} ORDER BY number"
        return list(map(_turn, self._database.rows(query, (self._database.project, *values))))

    def _change(self, statement: str, where: str, *values: object) -> None:
        if self._session.workspace.can_keep_state:
            with self._database.writing() as connection:
                connection.execute(f"{statement} WHERE {where} AND project = ?", (*values, self._database.project))

    def of(self, conversation: str) -> list[Turn]:
        return self._select("conversation = ?", conversation)

    def with_ids(self, ids: Iterable[str]) -> dict[str, Turn]:
        """The turns as they stand in the conversation in which each was first said."""
        found = self._select(f"id {_AMONG} AND id LIKE conversation || '-%'", json.dumps(list(ids)))
        return {turn.id: turn for turn in found}

    def with_keys(self, keys: Iterable[str]) -> list[Turn]:
        return self._select(f"key {_AMONG}", json.dumps(list(keys)))

    def waiting(self) -> list[Turn]:
        return self._select("status = ?", WAITING)

    def count_waiting(self) -> int:
        query = "SELECT count(*) FROM turns WHERE project = ? AND status = ?"
        return sum(count for (count,) in self._database.rows(query, (self._database.project, WAITING)))

    def is_time_to_ask(self) -> bool:
        """Count an exchange that is ending, and tell whether the agent should now be asked to judge what waits."""
        since, count = self._database.get(_ASKED) or (0, 0)
        query = "SELECT count(*) FROM turns WHERE project = ? AND status = ? AND role = 'user' AND stamp > ?"
        waiting = sum(number for (number,) in self._database.rows(query, (self._database.project, WAITING, since)))
        is_time = waiting > 0 and max(count + 1, waiting) >= _EXCHANGES_BETWEEN_ASKING
        self._database.put(_ASKED, {"": (time.time(), 0) if is_time else (since, count + 1)}, durable=False)
        return is_time

    def add(self, turns: Sequence[Turn]) -> None:
        """Only a turn that waits keeps its text in the database."""
        if not (turns and self._session.workspace.can_keep_state):
            return
        statement = f"INSERT INTO turns (project, {', '.join(_COLUMNS)}) VALUES (?{', ?' * len(_COLUMNS)})"
        stored = [turn if turn.status == WAITING else replace(turn, text="") for turn in turns]
        with self._database.writing() as connection:
            connection.executemany(statement, ([self._database.project, *_row(turn)] for turn in stored))

    def keep_as_context(self, turns: Sequence[Turn]) -> None:
        """Keep the text of turns that were judged already, for as long as a later turn of their conversation waits."""
        for turn in turns:
            self._change(
                "UPDATE turns SET text = ?", "id = ? AND conversation = ?", turn.text, turn.id, turn.conversation
            )

    def set_status(self, ids: Collection[str], status: str) -> None:
        """Give turns a status other than waiting, and drop the text that no judge needs any more."""
        if not ids:
            return
        may_change = "1" if status in GONE else f"status NOT IN {GONE}"
        self._change(
            "UPDATE turns SET status = ?, text = ''", f"id {_AMONG} AND {may_change}", status, json.dumps([*ids])
        )
        busy = sorted({turn.conversation for turn in self.waiting()})
        self._change("UPDATE turns SET text = ''", f"text != '' AND conversation NOT {_AMONG}", json.dumps(busy))

    def end(self, ids: Iterable[str]) -> None:
        self._change("UPDATE turns SET ended = 1", f"status = ? AND id {_AMONG}", WAITING, json.dumps(list(ids)))

    def count_attempt(self, ids: Iterable[str]) -> None:
        self._change("UPDATE turns SET attempts = attempts + 1", f"id {_AMONG}", json.dumps(list(ids)))

    def delete(self, ids: Iterable[str]) -> None:
        """Make turns unread, so that they are taken in when the host next sends them."""
        self._change("DELETE FROM turns", f"id {_AMONG}", json.dumps(list(ids)))

    def prune(self) -> None:
        """Delete the rows of conversations that are long over, unless the user took something out of them."""
        days = max(_KEPT_DAYS, self._session.settings.conversation_days)
        old = f"""conversation IN (SELECT conversation FROM turns WHERE project = ? GROUP BY conversation
            HAVING max(time) < ? AND NOT max(status IN {GONE}))"""
        self._change("DELETE FROM turns", old, self._database.project, self._session.now.timestamp() - days * 86_400)

    def with_text(self, turns: Sequence[Turn]) -> list[Turn]:
        """Those of some turns whose words are still kept, with the words."""
        record, kept = Record(self._session), dict[str, str]()
        for name in {conversation_of(turn.id) for turn in turns if not turn.text}:
            kept |= {said.id: said.text for said in record.read(name)}
        found = [replace(turn, text=turn.text or kept.get(turn.id, "")) for turn in turns if turn.status not in GONE]
        return [turn for turn in found if turn.text]

    def before(self, turn: Turn, count: int) -> list[Turn]:
        """The last turns before one in its conversation, with their words."""
        talk = self.of(turn.conversation)
        place = next((n for n, other in enumerate(talk) if other.id == turn.id), 0)
        return self.with_text(talk[max(place - count, 0) : place])
