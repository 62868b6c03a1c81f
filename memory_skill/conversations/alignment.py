"""Telling which of a host's messages are turns that are on record already.

A host sends its whole conversation again and again, or its last few messages, or only what is new. A resumed or
forked conversation starts with another's turns.
"""

from collections import defaultdict
from dataclasses import dataclass, field

from ..core.entry import key_of_turn
from .messages import USER, Message
from .record import by_exchange
from .turns import REMOVED, Turn, Turns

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
