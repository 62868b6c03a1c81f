"""What the agent was told, as the page shows it: by conversation, each text whole and split at its items."""

import re
from collections.abc import Iterator

from ..conversations.record import Record
from ..conversations.turns import Turns
from ..entries.feedback import Feedback
from ..files import records
from ..recall.reasons import in_words, pieces_of
from ..results import Json
from ..session import Session

_ID = re.compile(r"[\[; ]([\w-]{3,40})\]")
_RATED = ("prompt", "call", "error")


def pieces(session: Session, text: str, moment: str = "", reasons: Json | None = None) -> Iterator[Json]:
    """A text in pieces. One that shows something has its id, and why it was given."""
    reasons, feedback = reasons or {}, Feedback(session)
    for piece in pieces_of(text):
        named = _ID.findall(piece) if piece.startswith("- ") else []
        key = next((each for each in named if each in reasons), named[-1] if named else "")
        entry, why = session.view.find(key) if key else None, reasons.get(key, "")
        yield {
            "text": piece, "id": key if entry or key in reasons else "", "is_entry": bool(entry),
            "why": why if moment in _RATED else "", "words": in_words(session, entry, moment, why, piece),
            "is_unwanted": bool(why) and feedback.is_unwanted(key, why),
        }  # fmt: skip


def _opening(record: Record, name: str) -> str:
    return next((turn.text for turn in record.read(name) if turn.role == "user"), "")


def conversations(session: Session, start: int, count: int) -> tuple[list[Json], int]:
    """The conversations in which the agent was told anything, the latest first, and how many there are."""
    found: dict[str, Json] = {}
    for name, time, moment in records.injection_times(session.workspace.state):
        own = found.setdefault(name, {"id": name, "time": time, "count": 0, "held": 0})
        own["count"], own["held"] = own["count"] + 1, own["held"] + (moment == "held")
    shown, record = list(found.values())[start : start + count], Record(session)
    return [each | {"opening": _opening(record, each["id"])} for each in shown], len(found)


def moments(session: Session, name: str) -> list[Json]:
    """All that one conversation was given, in order, each with the prompt that it answered if that is kept."""
    given = [each for each in records.read_injections(session.workspace.state, name) if each.get("text")][::-1]
    turns = Turns(session)
    prompts = {
        turn.key: turn.text for turn in turns.with_text([turn for turn in turns.of(name) if turn.role == "user"])
    }
    return [
        {
            "time": each["time"], "moment": each["moment"], "agent": each.get("agent"), "size": len(each["text"]),
            "prompt": prompts.get(each.get("prompt", "")),
            "pieces": list(pieces(session, each["text"], each["moment"], each["why"])),
        }
        for each in given
    ]  # fmt: skip
