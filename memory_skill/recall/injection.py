"""One block of memory for a prompt, a tool call or an error, and the record of what a conversation was given."""

import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from ..core import validation
from ..core.entry import key_of_turn
from ..core.wrappers import CLOSE, OPEN
from ..entries.feedback import Feedback
from ..files import records
from ..files.paths import text_key
from ..files.state import State
from ..results import Context, Hit
from ..session import Session
from .bullets import phrases_for
from .excerpts import Unit, chosen

_KEPT_SECONDS = 30 * 86_400
HELD = "held"
"""The kind of record for the guards that have held a call in a conversation."""
_PER_CONVERSATION = (
    HELD,
    records.INJECTIONS,
    "given",
    "opting-out",
    "prompt",
    "prompted",
    "resumed",
    "system-context",
    "owed-brief",
    "owed-recall",
    "transcript-read",
)


def given_to(state: Path, conversation: str) -> set[str]:
    return set(State.of(state).get("given", text_key(conversation)) or ())


def set_given(state: Path, conversation: str, given: Iterable[str]) -> None:
    State.of(state).note("given", {text_key(conversation): sorted(given)})


def start_conversation(state: Path, conversation: str, given: Iterable[str]) -> None:
    """Begin again from what the brief gave: after a compaction the host has dropped the rest."""
    with suppress(OSError), State.of(state).writing(durable=False) as connection:
        set_given(state, conversation, given)
        State.of(state).put(HELD, {text_key(conversation): None})
        old = time.time() - _KEPT_SECONDS
        connection.execute(f"DELETE FROM records WHERE kind IN {_PER_CONVERSATION} AND time < ?", (old,))


def note_given(
    session: Session, conversation: str, moment: str, text: str, why: Mapping[str, str], prompt: str = ""
) -> None:
    """Record a text word for word as the agent gets it, with the reason for each id and a checksum of the prompt."""
    from ..conversations.held import is_opt_out
    from ..conversations.record import record_id

    parent, _, agent = conversation.partition("/")
    if text and parent and not (records.is_off_record(parent) or is_opt_out(prompt)):
        given = {
            "time": f"{session.now:%Y-%m-%d %H:%M}",
            "moment": moment,
            "conversation": record_id(parent),
            "agent": bool(agent),
        }
        with suppress(OSError):
            records.note_injection(
                session.workspace.state,
                given | {"why": why, "text": text, "prompt": prompt and key_of_turn("user", prompt)},
            )


class Injector:
    def __init__(self, session: Session, moment: str, conversation: str, budget: int | None) -> None:
        self._session, self._moment, self._conversation = session, moment, conversation
        self.room = validation.whole("budget", session.settings.recall_budget if budget is None else budget, 200)
        self.room -= len(f"{OPEN}\n{CLOSE}")
        self._before = given_to(session.workspace.state, conversation) if conversation else set()
        # A rule that the brief or a prompt gave is still worth a reminder at the call that it is about.
        self._mark = "" if moment == "prompt" else f"{moment}:"
        self.given = {key.removeprefix(self._mark) for key in self._before if key.startswith(self._mark)}
        self.feedback = Feedback(session)
        self._new: set[str] = set()
        self._lines: list[str] = []
        self._hits: list[Hit] = []

    def add(self, lines: Sequence[str], hits: Sequence[Hit], keys: Sequence[str] = ()) -> bool:
        if hits:
            self._lines += lines
            self._hits += hits
            self.room -= sum(len(line) + 1 for line in lines)
            self._new.update(keys or [hit.id for hit in hits])
            self.given |= self._new
        return bool(hits)

    def _is_wanted(self, unit: Unit) -> bool:
        """Whether the user has not called any line of the answer useless for such an occasion."""
        ids = {unit.lead.id, *unit.cued, *(entry.id for entry in unit.entries)}
        return not any(self.feedback.is_unwanted(entry_id, unit.why) for entry_id in ids)

    def add_units(self, preamble: str, units: Sequence[Unit], share: float = 1) -> None:
        if not (units := [unit for unit in units if self._is_wanted(unit)]):
            return
        say = phrases_for(self._session, [unit.lead for unit in units])
        room = int(self.room * share) - len(say(preamble)) - 1
        shown = chosen(self._session.view, units, room, say, self.given)
        hits = [Hit.of(unit.lead, unit.score) for unit in shown]
        for hit, unit in zip(hits, shown, strict=True):
            hit.explain = {"why": unit.why}
        keys = [piece.key for unit in shown for piece in unit.pieces if piece.shown]
        keys += [unit.pointer for unit in shown]
        self.add([say(preamble), *(unit.text(say) for unit in shown)], hits, keys)

    def finish(self, prompt: str = "") -> Context:
        text = "\n".join([OPEN, *self._lines, CLOSE]) if self._hits else ""
        if self._hits and self._conversation:
            given = self._before | self._new | {self._mark + key for key in self._new}
            reasons = {hit.id: (hit.explain or {}).get("why", "") for hit in self._hits}
            with suppress(OSError), self._session.workspace.database.writing(durable=False):
                set_given(self._session.workspace.state, self._conversation, given)
                note_given(self._session, self._conversation, self._moment, text, reasons, prompt)
        return Context(text=text, hits=self._hits)
