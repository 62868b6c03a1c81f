"""The summaries in the gate's request and answer: which earlier ones the judge is shown, and keeping the new ones."""

from collections.abc import Collection, Iterator, Sequence
from datetime import datetime

from ..conversations.catalogue import catalogue_of, update_index
from ..conversations.notation import Conversation, Summary
from ..conversations.record import Record, conversation_of
from ..conversations.summaries import Summaries
from ..conversations.turns import Turn
from ..core.entry import digest
from ..files.cues import read_words, words_in, written_words
from ..results import Json, JsonLike
from ..session import Session
from ..text.numbers import small_numbers
from ..text.prose import sentences, shorten
from ..text.sameness import added_specifics, restates
from ..text.secrets import masked
from . import checks

_LONGEST = 1200
_MOST_NEW, _MOST_OWN, _MOST_NEAREST, _MOST_LATEST = 8, 2, 4, 2
_BRIEFLY = 200
_OVERHEAD = 40


def shown_with(session: Session, turns: Sequence[Turn], room: int) -> list[Json]:
    """The summaries that some turns may amend: their conversation's latest in full, then briefly the nearest others."""
    with catalogue_of(Record(session)) as catalogue:
        if not catalogue:
            return []
        summaries, name = Summaries(session, catalogue), turns[0].conversation
        own = summaries.of([name])[:_MOST_OWN]
        each = [summaries.nearest(turn.text, None, 2) for turn in turns]
        whole = summaries.nearest("\n".join(turn.text for turn in turns), None, 2)
        near = whole + sorted((pair for pairs in each for pair in pairs), key=lambda pair: -pair[0])
        others = list({summary.id: summary for _, summary in near}.values())[:_MOST_NEAREST]
        # "Make that ten after all" shares no word with what it changes.
        latest = summaries.of([other for other in catalogue.names if other != name][:_MOST_LATEST])[:_MOST_LATEST]
    shown: dict[str, Json] = {}
    for summary in own + others + latest:
        is_own = conversation_of(summary.id) == name
        text = summary.text if is_own else shorten(summary.text, _BRIEFLY)
        if summary.id not in shown and (size := len(text.encode()) + _OVERHEAD) <= (room if shown else max(room, size)):
            shown[summary.id] = {"id": summary.id, "text": text} | ({"own": True} if is_own else {})
            room -= size
    return list(shown.values())


def shown_again(session: Session, ids: Collection[str]) -> list[Json]:
    """The summaries with some ids, as a request has them."""
    kept = (summary for name in set(map(conversation_of, ids)) for summary in Record(session).open(name).summaries)
    return [{"id": summary.id, "text": summary.text} for summary in kept if summary.id in ids]


def _items(answer: object) -> list[JsonLike]:
    """The subjects of an answer's `summary`, which is a list of them, or only one, or only its text."""
    given = [
        {"text": item} if isinstance(item, str) else item for item in (answer if isinstance(answer, list) else [answer])
    ]
    return [
        item for item in given if isinstance(item, dict) and isinstance(item.get("text"), str) and item["text"].strip()
    ]


def _amended(item: JsonLike, shown: Sequence[Json]) -> list[Json]:
    ids = item.get("amends")
    return [each for each in shown if each["id"] in (ids if isinstance(ids, list) else [ids])]


def _adds_a_value(text: str, sources: Sequence[str]) -> bool:
    """Whether a text has a number, a path or an identifier that its sources lack. A summary may bring its own words."""
    added = added_specifics(text, "\n".join(sources))
    return any(each in small_numbers() or not each.replace("-", "").isalpha() for each in added)


def _verified(text: str, sources: Sequence[str], talk: Sequence[Turn]) -> str:
    """A text with an ellipsis for each sentence that adds a value, or has an address from a tool's output."""
    if _adds_a_value(text, sources) or checks.printed_address(text, talk):
        for part in sentences(text):
            text = (
                text.replace(part, "…") if _adds_a_value(part, sources) or checks.printed_address(part, talk) else text
            )
    return text


def _checked(
    items: Sequence[JsonLike], turns: Sequence[Turn], earlier: Sequence[Turn], shown: Sequence[Json]
) -> Iterator[tuple[str, Summary | None]]:
    """Each subject's conversation, and its summary. None for one of which most fails a check."""
    for item in items[:_MOST_NEW]:
        own = [turn for turn in turns if turn.conversation == turns[0].conversation]
        turn = next((turn for n, turn in enumerate(turns, 1) if str(n) == str(item.get("turn"))), own[-1])
        talk = [each for each in [*earlier, *turns] if each.conversation == turn.conversation]
        text = shorten(masked(item["text"][: 4 * _LONGEST].encode(errors="replace").decode()), _LONGEST)
        sources = [*(f"{each.text}\n{each.work}" for each in talk), *(each["text"] for each in shown)]
        kept = _verified(text, sources, talk)
        if 2 * len(kept) < len(text):
            yield turn.conversation, None
            continue
        name, time = (
            f"{turn.conversation}-{digest(turn.id, text, length=6)}",
            f"{datetime.fromtimestamp(turn.time):%Y-%m-%d %H:%M}",
        )
        cue = written_words(words_in({key: item.get(key) for key in ("asks", "errors")}))
        amends = [each["id"] for each in _amended(item, shown)]
        yield turn.conversation, Summary(name, time, kept, turn.id, talk[-1].id, amends, cue)


def _add(conversation: Conversation, new: Summary) -> None:
    """Add a summary in place of those of its conversation that it amends or repeats. It takes over their links."""
    old = [each for each in conversation.summaries if each.id in new.amends or restates(each.text, new.text)]
    cues = [read_words(each.cue) for each in [new, *old]]
    new.cue = written_words(
        words_in({key: [text for cue in cues for text in cue.get(key, ())] for key in ("asks", "errors")})
    )
    links = (link for each in [new, *old] for link in each.amends)
    new.amends = [link for link in dict.fromkeys(links) if conversation_of(link) != conversation_of(new.id)]
    new.id = old[0].id if old else new.id
    places = {turn.id: n for n, turn in enumerate(conversation.turns)}
    kept = [*(each for each in conversation.summaries if each not in old), new]
    conversation.summaries = sorted(kept, key=lambda each: places.get(each.turn, -1))


def keep(
    session: Session, answer: object, turns: Sequence[Turn], earlier: Sequence[Turn], shown: Sequence[Json]
) -> None:
    """Write an answer's summaries into their conversations' files. The caller holds the write lock.

    The turns are no longer quoted, unless a summary failed its check.
    """
    record, items, ids = Record(session), _items(answer), {turn.id for turn in turns}
    if not (items or answer == []) or turns[0].speaker.shared:
        return
    found = list(_checked(items, turns, earlier, shown))
    for name in {turn.conversation for turn in turns} & record.files().keys():
        conversation, own = record.open(name), [summary for other, summary in found if other == name]
        for summary in filter(None, own):
            _add(conversation, summary)
        for said in conversation.turns:
            said.is_summarised |= said.id in ids and all(own)
        record.write(name, conversation)
    update_index(record)
