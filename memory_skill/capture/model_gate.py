"""The gate that asks a model: requests that fit its context, and what comes of the answers."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from ..conversations.messages import Turn
from ..core.entry import Entry
from ..core.errors import ModelError
from ..entries.dedup import nearest
from ..entries.store import Note
from ..messages import tr
from ..models.chat import TooLong, room_in
from ..results import Json
from ..session import Session
from ..text.prose import shorten
from . import answers

_KNOWN_ENTRIES = 30
_MOST_NOTES = 30
_TURN_BYTES = 9000
_CONTEXT_TURNS = 4
_OVERHEAD = 50
"""The bytes of JSON around a turn or an entry."""


@dataclass(slots=True)
class Verdict:
    notes: list[tuple[Turn | None, Note]] = field(default_factory=list)
    """Each with the turn that the model cites for it."""
    retracted: list[Entry] = field(default_factory=list)
    doubted: list[Entry] = field(default_factory=list)
    """The model would retract them, but the user's words do not bear that out."""


def cut(text: str, most: int) -> str:
    """To about `most` bytes. People and agents put what matters at the start and the end."""
    data, half = text.encode(), most // 2
    return text if len(data) <= most else (data[:half] + "\n…\n".encode() + data[-half:]).decode(errors="ignore")


def count_fitting(texts: Iterable[str], room: int) -> int:
    return sum((room := room - len(text.encode()) - _OVERHEAD) >= 0 for text in texts)


def known_entries(session: Session, texts: Sequence[str], room: int) -> dict[str, Entry]:
    """What a model may be shown of the entries nearest to these texts: the best for each, then the second best."""
    ranked = [(rank, entry) for text in reversed(texts) for rank, entry in enumerate(nearest(session, text, 6))]
    near = {e.id: e for _, e in sorted(ranked, key=lambda item: item[0]) if not e.private and e.trusted}
    fitting = count_fitting((shorten(entry.content, 300) for entry in near.values()), room)
    return dict(list(near.items())[: min(fitting, _KNOWN_ENTRIES)])


def as_existing(known: dict[str, Entry]) -> list[Json]:
    return [{"id": entry.id, "content": shorten(entry.content, 300)} for entry in known.values()]


def _ask(session: Session, turns: list[Turn], context: list[Turn], day: str, verdict: Verdict) -> int:
    """Judge as many of the turns as fit one request, and return their number."""
    room = room_in(session.chat_model, "gate")
    earlier = [cut(turn.text, min(room // 8, _TURN_BYTES)) for turn in context[-_CONTEXT_TURNS:]]
    earlier = earlier[len(earlier) - count_fitting(reversed(earlier), room // 3) :]
    texts = [cut(turn.text, min(room // 4 - 2 * _OVERHEAD, _TURN_BYTES)) for turn in turns]
    turns = turns[: max(count_fitting(texts, room // 2), 1)]
    known = known_entries(session, [turn.text for turn in context[-1:] + turns], room // 6)
    roles = [turn.role for turn in context[len(context) - len(earlier) :]]
    data = {
        "today": day,
        "existing": as_existing(known),
        "earlier": [{"role": role, "content": text} for role, text in zip(roles, earlier, strict=True)],
        "conversation": [{"n": n + 1, "role": turn.role, "content": texts[n]} for n, turn in enumerate(turns)],
    }
    items = session.ask("gate", data, "memories")[:_MOST_NOTES]
    usable = [item for item in items if isinstance(item, dict) and (item.get("content") or item.get("action"))]
    if items and not usable:
        raise ModelError(tr("the model's answer has no usable item"))
    for item in usable:
        cited = next((turn for n, turn in enumerate(turns, 1) if str(n) == str(item.get("turn"))), None)
        if item.get("action") == "retract":
            for entry in answers.targets_of(item, known):
                (verdict.retracted if answers.is_taken_back(entry, context[-1:] + turns) else verdict.doubted).append(
                    entry
                )
        elif note := answers.checked(item, context + turns, cited, known, day):
            verdict.notes.append((cited, note))
    return len(turns)


def judge(session: Session, turns: list[Turn], context: list[Turn], day: str) -> Verdict:
    """Raises ModelError when the model gives no answer that can be read."""
    verdict, done = Verdict(), 0
    while done < len(turns):
        try:
            done += _ask(session, turns[done:], context + turns[:done], day, verdict)
        except TooLong:
            continue  # the model has lowered its estimate of its context
    return verdict
