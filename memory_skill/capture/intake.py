"""Taking a host's messages into the record of turns: what is new, what was rewound, and what must not be kept."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime
from functools import cached_property

from ..conversations.messages import USER, Message, cut, opts_out, plea_points, prose_of
from ..conversations.notation import Said
from ..conversations.record import Record, by_exchange, record_id
from ..conversations.trace import trace_of
from ..conversations.turns import (
    GONE,
    INHERITED,
    READ,
    REWOUND,
    WAITING,
    WITHHELD,
    Exchange,
    Speaker,
    Turn,
    Turns,
    align,
)
from ..core.entry import digest, key_of_turn
from ..models.client_logins import provider_of
from ..results import Outcome
from ..session import Session
from ..text.prose import INTRODUCES, size
from . import opt_out, orders
from .gate import CONTEXT_TURNS
from .notes import entries_from, withdraw
from .opt_out import remove_turns

_RECORDED_BYTES = 8000
_BARE_PLEA = 8
"""A message of fewer words says nothing itself, so it is about the exchange before."""


def _recorded(role: str, text: str) -> str:
    """A turn as the conversation's file has it."""
    return cut((prose_of(text) or "…") if role == USER else text, _RECORDED_BYTES)


def name_of(conversation: str, messages: Sequence[Message]) -> str:
    """A conversation's id in the record. One that the host gives no id is known by its first message."""
    return record_id(conversation or key_of_turn(messages[0].role, messages[0].text))


class Intake:
    """One call's messages of one conversation. The caller holds the write lock."""

    def __init__(self, session: Session, conversation: str, messages: Sequence[Message], is_ending: bool) -> None:
        self._session, self._conversation, self._is_ending = session, conversation, is_ending
        self._turns, self._record = Turns(session), Record(session)
        self.name = name_of(conversation, messages)
        self._exchanges = list(map(Exchange, by_exchange(messages)))
        self._own = self._turns.of(self.name)
        self._unsaved = self._without_rows()
        self._own = self._unsaved + self._own
        align(self._turns, self._own, self._exchanges, is_ending)
        self.new: list[Turn] = []
        """The turns that were not on record, and are kept."""
        self.outcomes: list[Outcome] = []

    @property
    def known(self) -> list[Turn]:
        return [turn for exchange in self._exchanges for turn in exchange.known]

    def _without_rows(self) -> list[Turn]:
        """The turns that only the conversation's file has, as when the state database was lost or is new."""
        ids = {turn.id for turn in self._own}
        missing = [said for said in self._record.read(self.name) if said.id not in ids]
        given = [message for exchange in self._exchanges for message in exchange.messages] if missing else []
        texts = {_recorded(message.role, message.text): message.text for message in given}
        turns = []
        for said in missing:
            key, when = key_of_turn(said.role, texts.get(said.text, said.text)), self._session.now.timestamp()
            turns.append(Turn(self.name, said.id, key, said.role, when, READ))
        return turns

    def forget_last(self) -> None:
        """Take the last exchange for a new one."""
        self._exchanges[-1].known = []

    @cached_property
    def pleas_for_all(self) -> list[str]:
        """The messages that take the conversation off the record."""
        prompts = (exchange.prompt.text for exchange in self._exchanges if exchange.prompt)
        return [text for text in prompts if opt_out.asks_for("OFF_THE_RECORD", self.name, text)]

    def take_in(self, expects_judge: bool, is_old: bool = False) -> None:
        """Record the new turns, and carry out what the user rewound or opted out of."""
        pleas = self.pleas_for_all
        if pleas or opt_out.is_off_the_record(self._conversation, self.name):
            ids = {turn.id for turn in self._own + self.known if turn.status not in GONE}
            self._turns.add(self._unsaved)
            self.outcomes.append(opt_out.take_off_the_record(self._session, self._conversation, self.name, pleas, ids))
            return
        before = [turn for turn in self.known if turn.status not in GONE]
        rewound = [turn for each in self._exchanges if each.messages[0].rewound for turn in each.known]
        rewound = [turn for turn in rewound if turn.status not in GONE]
        added = self._add_turns(WAITING if expects_judge else READ)
        withheld = self._withheld_spans(added, is_old)
        self._turns.add(self._unsaved)
        self.new = [turn for turn in added if turn.status not in GONE]
        if rewound:
            self.outcomes += withdraw(self._session, rewound)
            remove_turns(self._session, {turn.id for turn in rewound}, REWOUND)
        for plea, ids, spared in withheld:
            made = [entry for entry in entries_from(self._session, spared) if not entry.state]
            self.outcomes.append(opt_out.withhold(self._session, self.name, plea, ids, made))
        if self.new:
            self._keep_words(before, expects_judge)
        if self._is_ending and expects_judge:
            self._turns.end(turn.id for turn in self._own + self.known)

    def _add_turns(self, status: str) -> list[Turn]:
        """Give each new prompt and closing reply a turn, and a resumed conversation its copies of the inherited."""
        caller, own_ids = self._session.caller, {turn.id for turn in self._own}
        provider = provider_of(caller.author.get("agent", "")) if status == WAITING else None
        speaker = Speaker(dict(caller.author), caller.shared, provider)
        last_known = max((n for n, exchange in enumerate(self._exchanges) if exchange.known), default=-1)
        added: list[Turn] = []
        for number, exchange in enumerate(self._exchanges):
            for turn in (turn for turn in exchange.known if turn.id not in own_ids):
                kept = INHERITED if turn.status == WAITING else turn.status
                self._unsaved.append(replace(turn, conversation=self.name, status=kept))
            # A reply repeats what it answers, so it shares that turn's fate.
            gone = next((turn.status for turn in exchange.known if turn.status in GONE), "")
            for message in (unknown := self._unknown_in(exchange, may_go_on=number >= last_known)):
                turn = self._new_turn(message, gone or (REWOUND if message.rewound else status), speaker)
                is_just_said = exchange is self._exchanges[-1] or message.time is not None
                turn.fresh = is_just_said and not self._is_ending
                if turn.status == WAITING and message is unknown[-1] and not caller.shared:
                    turn.work = self._trace(exchange)
                exchange.known = [*exchange.known, turn]
                self._unsaved.append(turn)
                added.append(turn)
        return added

    def _trace(self, exchange: Exchange) -> str:
        steps = [step for message in exchange.messages for step in message.work]
        return trace_of(steps, self._session.workspace.project.root) if steps else ""

    def _unknown_in(self, exchange: Exchange, may_go_on: bool) -> list[Message]:
        """An exchange's prompt and closing reply, unless they are on record. Only the latest can get another reply."""
        if not exchange.known:
            ends = [exchange.prompt, exchange.reply if exchange.prompt or may_go_on else None]
            return [message for message in ends if message]
        is_latest = may_go_on and (not self._own or exchange.known[-1].id == self._own[-1].id)
        is_new = is_latest and all(turn.key != exchange.keys()[-1] for turn in exchange.known)
        return [exchange.reply] if exchange.reply and is_new else []

    def _new_turn(self, message: Message, status: str, speaker: Speaker) -> Turn:
        key, now = key_of_turn(message.role, message.text), self._session.now.timestamp()
        turn_id = f"{self.name}-{digest(self.name, key, len(self._own) + len(self._unsaved), length=6)}"
        said_at, stamp = min(message.time or now, now), min(message.time or time.time(), time.time())
        return Turn(self.name, turn_id, key, message.role, said_at, status, message.text, speaker, stamp)

    def _is_plea(self, exchange: Exchange) -> bool:
        return bool(exchange.prompt and opt_out.asks_for("DO_NOT_REMEMBER", self.name, exchange.prompt.text))

    def _withheld_spans(self, added: list[Turn], is_old: bool) -> list[tuple[str, set[str], set[str]]]:
        """Mark the turns that each new "don't remember this" covers.

        Returns each plea that has to be announced, with the ids that it covers and those that it might have meant.
        """
        new_ids, found = {turn.id for turn in added}, []
        for number, exchange in enumerate(self._exchanges):
            if not (exchange.prompt and exchange.known[0].id in new_ids):
                continue
            previous = self._exchanges[number - 1] if number else None
            if self._is_plea(exchange):
                plea = exchange.prompt.text
                says_what = INTRODUCES.search(plea.rstrip(" :：")) or plea_points(plea, "POINTS_AHEAD")
                is_bare = size(plea) < _BARE_PLEA and not says_what
                earlier = self._before(number) if is_bare or plea_points(plea, "POINTS_BACK") else []
            elif previous and self._is_plea(previous) and plea_points(previous.messages[0].text, "POINTS_AHEAD"):
                plea, earlier = previous.messages[0].text, []
            else:
                continue
            # "Don't log that" may be about a program, so it spares an exchange that gave a note.
            is_spared = self._gave_a_note(earlier) and not opts_out(plea, "PLAIN_PLEA")
            covered = exchange.known + ([] if is_spared else earlier)
            for turn in covered:
                turn.status = WITHHELD
            ids = {turn.id for turn in covered}
            if not (is_old and ids <= new_ids):  # of an old transcript that was never read, nothing needs taking back
                found.append((plea, ids, {turn.id for turn in earlier} - ids))
        return found

    def _before(self, number: int) -> list[Turn]:
        """The turns of the exchange before one, which the caller need not have sent again."""
        if number and self._exchanges[number - 1].known:
            return self._exchanges[number - 1].known
        start = max((n for n, turn in enumerate(self._own) if turn.role == USER), default=0)
        return self._own[start:]

    def _gave_a_note(self, turns: Iterable[Turn]) -> bool:
        prompts = [turn for turn in turns if turn.role == USER]
        is_noted = any(orders.notes_in(turn.text, with_drafts=True) for turn in prompts)
        return is_noted or bool(entries_from(self._session, (turn.id for turn in prompts)))

    def _keep_words(self, before: list[Turn], expects_judge: bool) -> None:
        """Append the new turns to the conversation's file. What others say in a group is not the owner's to keep."""
        session, settings = self._session, self._session.settings
        if not session.workspace.can_keep_state:
            return
        if settings.keep_conversations and settings.auto_capture and not session.caller.shared:
            said = [
                Said(
                    turn.id,
                    turn.role,
                    f"{datetime.fromtimestamp(turn.time):%Y-%m-%d %H:%M}",
                    _recorded(turn.role, turn.text),
                )
                for turn in self.new
            ]
            self._record.append(self.name, said, self.new[-1].time)
        elif expects_judge:  # "yes, do that" means nothing without the turns before it
            texts = {key_of_turn(m.role, m.text): m.text for exchange in self._exchanges for m in exchange.messages}
            context = [turn for turn in before[-CONTEXT_TURNS:] if turn.key in texts and turn.status not in GONE]
            self._turns.keep_as_context([replace(t, conversation=self.name, text=texts[t.key]) for t in context])
