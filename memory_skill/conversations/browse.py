"""Conversations as `recall` and `fetch` give them."""

from functools import partial

from ..core.entry import PROJECT
from ..core.errors import NotFound
from ..index.filters import Filters
from ..messages import tr, user_language
from ..results import Fetched, Hit, plain
from ..session import Session
from ..text.prose import language, shorten
from .quotation import quote
from .record import Record, Said, as_markdown, conversation_of
from .search import Match, find

_QUOTED_CHARS = 1500
_SECTION_CHARS = 12_000


def turn_hit(session: Session, turn: Said, content: str, heading: str, score: float) -> Hit:
    path = str(Record(session).path(conversation_of(turn.id)))
    return Hit(
        turn.id, content, turn.time[:10], path, turn.line, round(score, 4), "conversation", 0.0,
        shorten(heading, 60), PROJECT, turn.role, [], status="quotation",
    )  # fmt: skip


def as_hit(session: Session, match: Match, lines: list[str]) -> Hit:
    """It has the id and the date of the exchange in which the thread ended."""
    return turn_hit(session, match.ending, "\n".join(lines), match.thread[0][0].text, match.score)


def recall(session: Session, query: str, limit: int, filters: Filters) -> list[Hit]:
    record, first, last = Record(session), filters.start or "", filters.end or "9999"

    def is_in_period(name: str) -> bool:
        return any(first <= turn.time[:10] <= last for turn in record.read(name))

    say = partial(tr, language=user_language() if query.isascii() else language(query))
    matches = find(session, query, limit, is_in_period if filters.start or filters.end else None)
    return [as_hit(session, match, quote(match, _QUOTED_CHARS, say)) for match in matches]


def fetch(session: Session, wanted: str) -> Fetched:
    """A turn with those around it. A conversation's own id gives its end."""
    record, name = Record(session), conversation_of(wanted)
    turns = record.read(name) if name in record.files() else []
    place = next((n for n in reversed(range(len(turns))) if wanted in (turns[n].id, name)), None)
    if place is None:
        raise NotFound(tr("No kept conversation has the id {!r}. `recall --conversations` shows ids.", wanted))
    room, turn = _SECTION_CHARS + len(turns[place].text), turns[place]
    nearest = sorted(range(len(turns)), key=lambda n: abs(n - place))
    shown = sorted(n for n in nearest if (room := room - len(turns[n].text)) >= 0)
    beside = [turns[n].id for n in (shown[0] - 1, shown[-1] + 1) if 0 <= n < len(turns)]
    more = (
        tr("\n… {} more turns; fetch {} for them.", len(turns) - len(shown), tr(" or ").join(beside)) if beside else ""
    )
    return Fetched(
        **plain(turn_hit(session, turn, turn.text, turns[0].text, 0)), confidence=1.0, keywords=[], turn=None,
        expires=None, pinned=False, agent=None, source_type=None, last_seen=None, artifacts=[], relations=[],
        visibility="private", paths=[], commands=[], section=as_markdown(turns[n] for n in shown) + more,
    )  # fmt: skip
