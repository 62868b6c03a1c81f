"""Where the last conversation stopped: its last summary, or until there is one its last exchange."""

from ..conversations.held import was_resumed
from ..conversations.notation import Conversation, Summary
from ..conversations.record import Exchange, Record, by_exchange, conversation_of, record_id
from ..conversations.search import withdrawal_test
from ..conversations.summaries import Validity
from ..core.wrappers import quoted
from ..messages import SPEAKERS
from ..session import Session
from ..text.prose import INTRODUCES, says_only, sentences, shorten, size
from .bullets import Phrases

_GREETING_WORDS = 2


def stopping_point(session: Session, conversation: str) -> Summary | Exchange | None:
    """None if it no longer holds, since an earlier one would mislead.

    A conversation that was resumed or compacted gets its own. Any other gets that of the latest conversation which
    stopped before its own work began, and in which the judge found anything to tell of.
    """
    if not session.settings.keep_conversations:
        return None
    parent = conversation.partition("/")[0]  # a sub-agent's id is its parent's, a slash and its own
    record, current = Record(session), record_id(parent) if parent else ""
    names = list(record.files())
    kept = record.open(current) if current in names else Conversation()
    own = list(filter(_is_work, by_exchange(kept.turns)))
    if was_resumed(session, parent):
        return _if_it_holds(session, kept, own[-1]) if own else None
    for other in (record.open(name) for name in names if name != current):
        talk = [each for each in by_exchange(other.turns) if not _is_empty(each[0].text)]
        is_told = bool(talk) and (bool(other.summaries) or not talk[-1][-1].is_summarised)
        if is_told and not (own and talk[-1][-1].time >= own[0][0].time):
            return _if_it_holds(session, other, talk[-1])
    return None


def _is_empty(typed: str) -> bool:
    """Whether the user only took leave, or only asked where the work stood."""
    return says_only(typed, "leaving") or (typed.endswith(("?", "？")) and says_only(typed, "work", "past"))


def _is_work(exchange: Exchange) -> bool:
    """Whether the user did more than greet, take leave, or ask to go on."""
    typed = exchange[0].text
    return size(typed) > _GREETING_WORDS and not (says_only(typed, "leaving") or says_only(typed, "work", "past"))


def _if_it_holds(session: Session, conversation: Conversation, exchange: Exchange) -> Summary | Exchange | None:
    if exchange[-1].is_summarised:
        return next(filter(Validity(session).holds, conversation.summaries[-1:]), None)
    made = session.view.from_conversation(conversation_of(exchange[0].id))
    outdated = {entry.meta["turn"] for entry in made if entry.outdated_by or session.view.later_twins(entry)}
    holds = outdated.isdisjoint(turn.id for turn in exchange) and not withdrawal_test(session)(exchange)
    return exchange if holds else None


def _ends(text: str, room: int) -> str:
    """A turn opens with its point, and closes with what is next."""
    if len(text) <= room:
        return shorten(text, room)
    *opening, last = sentences(text)
    last = shorten(last, room // 2 if opening else room)
    return f"{shorten(' '.join(opening), room - len(last) - 1)} {last}".lstrip()


def told(exchange: Summary | Exchange, say: Phrases, room: int) -> str:
    """A stopping point in about `room` characters. A reply gets most of them. What a colon introduces may be pasted."""
    if isinstance(exchange, Summary):
        return quoted(f"- {exchange.time} [{exchange.id}] {_ends(exchange.text, room)}")
    first, last = exchange[0], exchange[-1]
    colon = INTRODUCES.search(first.text)
    request = f"{first.text[: colon.end()]}…" if colon and first.role == "user" else first.text
    said = [(first, _ends(request, room if first is last else room // 3))]
    said += [(last, _ends(last.text, room - len(said[0][1])))] if last is not first else []
    lines = [f"- {last.time} [{first.id}]", *(f"  {say(SPEAKERS[turn.role])}{text}" for turn, text in said)]
    return quoted("\n".join(lines))
