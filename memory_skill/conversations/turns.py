"""The record of turns: each turn that memory has seen, with its id, time, speaker and status.

The state database has a row for each turn. The words are in the conversation's markdown file, and in the row only
while a judge still needs them.
"""

import json
import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, fields, replace
from datetime import date
from typing import Any

from ..core.entry import key_of_turn
from ..session import Session
from .messages import USER, Message
from .record import Record, by_exchange, conversation_of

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
    """One thing that the user typed, or the reply that closed the work on it."""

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
    work: str = ""
    """The trace of the work on its exchange. It is kept only while the turn waits."""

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
        stored = [turn if turn.status == WAITING else replace(turn, text="", work="") for turn in turns]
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
        statement = "UPDATE turns SET status = ?, text = '', work = ''"
        self._change(statement, f"id {_AMONG} AND {may_change}", status, json.dumps([*ids]))
        busy = sorted({turn.conversation for turn in self.waiting()})
        self._change("UPDATE turns SET text = ''", f"text != '' AND conversation NOT {_AMONG}", json.dumps(busy))

    def restore(self, statuses: dict[str, str]) -> None:
        """Give turns that were removed the statuses that they had."""
        for turn_id, status in statuses.items():
            self._change("UPDATE turns SET status = ?", "id = ? AND status = ?", status, turn_id, REMOVED)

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


_DISTINCT_BYTES = 12


@dataclass
class Exchange:
    """A message of the user's with the replies to it. The first of a list may have only replies."""

    messages: list[Message]
    known: list[Turn] = field(default_factory=list)
    """The turns that are on record for it."""

    @property
    def prompt(self) -> Message | None:
        return self.messages[0] if self.messages[0].role == USER else None

    @property
    def reply(self) -> Message | None:
        return None if self.messages[-1].role == USER else self.messages[-1]

    def keys(self) -> list[str]:
        return [key_of_turn(message.role, message.text) for message in self.messages]


def _has_same_reply(keys: list[str], known: list[Turn]) -> bool:
    replies = {turn.key for turn in known[1:]}
    return not replies.isdisjoint(keys[1:]) or not (replies or keys[1:])


def _places(incoming: list[Exchange], stored: list[list[Turn]], may_be_said_again: bool) -> dict[int, int]:
    """For each exchange that is on record, its place there."""
    keys = [exchange.keys() for exchange in incoming]
    with_prompt: defaultdict[str, list[int]] = defaultdict(list)
    for place, known in enumerate(stored):
        with_prompt[known[0].key].append(place)
    if may_be_said_again:
        is_last = len(stored) - 1 in with_prompt[keys[0][0]]
        is_same = is_last and (len(stored[-1]) == 1 or len(keys[0]) == 1 or _has_same_reply(keys[0], stored[-1]))
        return {0: len(stored) - 1} if is_same else {}
    found = {}
    for number, own in enumerate(keys):
        same = [place for place in with_prompt[own[0]] if _has_same_reply(own, stored[place])]
        if same:
            found[number] = same[0]
            with_prompt[own[0]].remove(same[0])
    # The reply may have been missing, or may have been the event's and not the transcript's. Then the order decides.
    reached = -1
    for number, own in enumerate(keys):
        between = [] if number in found else [place for place in with_prompt[own[0]] if place > reached]
        between = [place for place in between if all(place < at for later, at in found.items() if later > number)]
        if between:
            found[number] = between[0]
            with_prompt[own[0]].remove(between[0])
        reached = found.get(number, reached)
    return found


def _origin(turns: Turns, incoming: list[Exchange]) -> list[list[Turn]]:
    """The conversation that these exchanges go on from: it has the first of them, and most of the others."""
    prompted = [exchange.keys() for exchange in incoming if exchange.prompt]
    best: list[list[Turn]] = []
    most = 0
    names = [turn.conversation for turn in turns.with_keys(prompted[0][-1:])] if prompted else []
    for name in filter(None, dict.fromkeys(reversed(names))):
        stored = by_exchange(turns.of(name))
        # A bare prompt, such as "go on", opens many conversations. A reply tells them apart.
        same = [
            any(known[0].key == keys[0] and _has_same_reply(keys, known) for known in stored) for keys in prompted[:20]
        ]
        is_telling = len(prompted[0]) > 1 or len(prompted) == 1 or same[1]
        if same[0] and is_telling and sum(same) > most:
            best, most = stored, sum(same)
    return best


def align(turns: Turns, own: list[Turn], incoming: list[Exchange], is_ending: bool) -> None:
    """Fill in what is known of each exchange, from its conversation's `own` turns or else those that it inherits.

    An exchange that comes alone was just said, even if it was said before, unless the conversation `is_ending`.
    """
    is_alone = len(incoming) == 1 and not is_ending
    stored = by_exchange(own) or ([] if is_alone else _origin(turns, incoming))
    places = _places(incoming, stored, is_alone and bool(incoming[0].prompt))
    for number, place in places.items():
        incoming[number].known = stored[place]
    if stored and not incoming[0].prompt:
        keys = set(incoming[0].keys())
        answered = next((known for known in reversed(stored) if any(turn.key in keys for turn in known)), None)
        # Replies that come first belong to the last prompt, unless known exchanges follow them.
        incoming[0].known = answered or (stored[-1] if own and not places else [])
    unknown = [each for each in incoming[: None if is_ending else -1] if not each.known and each.prompt]
    telling = {each.keys()[0]: each for each in unknown if len(each.messages[0].text.encode()) >= _DISTINCT_BYTES}
    for turn in turns.with_keys(telling) if telling else ():
        if turn.status == REMOVED:  # it stays removed in whatever conversation it comes back
            telling[turn.key].known = [turn]
