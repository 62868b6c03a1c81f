"""A user's orders about memory itself: not to remember, not to record, and to forget."""

from ..conversations.user_text import own_lines
from ..text.cues import Sentence, asks, size, split, whole
from ..text.standing import substance, under_condition, without_lead_in

_LONGEST_CONFIDENCE = 60  # words


def _orders(text: str) -> list[Sentence]:
    return [without_lead_in(part) for part in split(own_lines(text)) if not asks(part)]


def _orders_now(sentence: Sentence, cue: str) -> bool:
    """After an "if" or a "when", the same words describe a program."""
    match = sentence.find(cue)
    return bool(match and not under_condition(sentence, match.start()))


def off_the_record(text: str) -> bool:
    """The user asks that the whole conversation not be recorded."""
    return any(_orders_now(part, "OFF_THE_RECORD") and not part.listed for part in _orders(text))


def refuses(text: str) -> bool:
    """The user asks that this message, or the last exchange, not be remembered."""
    return any(_orders_now(part, "DO_NOT_REMEMBER") for part in _orders(text)) or off_the_record(text)


def refuses_plainly(text: str) -> bool:
    """The user asks it in words that can only mean the agent's memory. "Don't log that" may be about a program."""
    return any(_orders_now(part, "PLAIN_PLEA") for part in _orders(text))


def confides(text: str) -> bool:
    """The user speaks of themselves, and seems to ask that it go no further. Too loose to remove anything by."""
    if size(own := own_lines(text)) > _LONGEST_CONFIDENCE:
        return False
    said = whole(own)
    return said.has("FIRST_PERSON") and _orders_now(said, "CONFIDES") and not said.has("FROM_NOW_ON")


def to_forget(text: str) -> str:
    """The words that name what the user orders to be forgotten, if anything."""
    for part in _orders(text):
        if (match := part.find("FORGET")) and match.lastindex:
            start, end = match.span(match.lastindex)
            if not part.after(start).has("TEMPORARY") and substance(
                Sentence(part.text[start:end], part.plain[start:end])
            ):
                return part.text[start:end].strip()
    return ""
