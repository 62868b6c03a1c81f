"""Where the last conversation stopped."""

from ..conversations.record import Exchange, Record, exchanges, record_id
from ..conversations.search import withdrawal_test
from ..core.wrappers import quoted
from ..session import Session
from ..text.prose import sentences, shorten
from ..text.resuming import says_only
from .bullets import Phrases


def last_exchange(session: Session, conversation: str) -> Exchange:
    """Of the latest conversation but this one. Empty if it no longer holds, since an earlier one would mislead."""
    if not session.settings.keep_conversations:
        return []
    # A sub-agent's id is its parent's, a slash and its own.
    record, current = Record(session), {record_id(own) for own in (conversation, conversation.partition("/")[0]) if own}
    for name in (name for name in record.files() if name not in current):
        for exchange in reversed(exchanges(record.read(name))):
            if not says_only(exchange[0].text, "leaving"):
                outdated = {e.meta["turn"] for e in session.view.from_conversation(name) if e.outdated_by}
                holds = outdated.isdisjoint(turn.id for turn in exchange) and not withdrawal_test(session)(exchange)
                return exchange if holds else []
    return []


def _ends(text: str, room: int) -> str:
    """A turn opens with its point, and closes with what is next."""
    if len(text) <= room:
        return shorten(text, room)
    *opening, last = sentences(text)
    last = shorten(last, room // 2 if opening else room)
    return f"{shorten(' '.join(opening), room - len(last) - 1)} {last}".lstrip()


def quotation(exchange: Exchange, say: Phrases, room: int) -> str:
    """In about `room` characters, of which the reply gets most."""
    first, last = exchange[0], exchange[-1]
    said = [(first, _ends(first.text, room if first is last else room // 3))]
    said += [(last, _ends(last.text, room - len(said[0][1])))] if last is not first else []
    lines = [f"- {last.time} [{first.id}]", *(f"  {say(f'{turn.role}_said')}{text}" for turn, text in said)]
    return quoted("\n".join(lines))
