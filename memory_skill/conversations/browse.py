"""Conversations as `recall` and `fetch` give them: summaries, threads cut down to quotations, and runs of turns."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from math import sqrt

from ..core.entry import PROJECT
from ..core.errors import NotFound
from ..index.filters import Filters
from ..messages import SPEAKERS, tr, user_language
from ..results import Fetched, Hit, plain
from ..session import Session
from ..text.patterns import lazy
from ..text.prose import language, sentences, shorten
from ..text.terms import search_terms
from .catalogue import catalogue_of
from .notation import Conversation, Said, Summary, as_markdown
from .record import Record, conversation_of
from .search import Match, find
from .summaries import Summaries

_MARKUP = lazy(r"(?m)^\s*(?:```\w*|#{1,6} |[-*_|: ]{3,}$)|\*\*")
_NUMBERED = lazy(r"(?m)^\s*(\d{1,2})\. ")
_CLAUSE_END = lazy(r"(?<=; )|(?<=；)")
_LONGEST_PART = 300
_LABEL, _GAP = 16, 3
_SHORT_TURN = 60
"""In bytes. Such a turn answers the reply before it, and its words alone do not show its weight."""
_SUMS_UP = 0.5
_EARLIER_REPLY = 0.35
_REPEATED = 0.3


@dataclass(frozen=True, eq=False)
class _Part:
    turn: Said
    text: str
    terms: set[str]


def _parts(turn: Said) -> list[_Part]:
    found = sentences(_NUMBERED.sub(r"(\1) ", _MARKUP.sub("", turn.text)))
    texts = [shorten(clause, _LONGEST_PART) for sentence in found for clause in _CLAUSE_END.split(sentence) if clause]
    return [_Part(turn, text, set(search_terms(text))) for text in texts]


def _chosen(match: Match, parts: list[_Part], room: int) -> set[_Part]:
    """Those that say the most for their length. What is in already counts for less."""
    turns = [turn for exchange in match.thread for turn in exchange]
    typed = {term for part in parts if part.turn.role == "user" for term in part.terms}
    # A word that the user typed and the assistant took up is what they settled on.
    echoed = typed & {term for part in parts if part.turn.role != "user" for term in part.terms}
    weights = {term: weight * (2 if term in echoed else 1) for term, weight in match.weights.items()}
    last_reply = next((turn for turn in reversed(turns) if turn.role != "user"), None)
    standing = {
        turn.id: (1 if turn.role == "user" or turn is last_reply else _EARLIER_REPLY) * (1 + n / len(turns))
        for n, turn in enumerate(turns)
    }
    chosen: set[_Part] = set()
    labelled: set[str] = set()

    def take(part: _Part) -> None:
        nonlocal room
        if (cost := len(part.text) + _GAP + _LABEL * (part.turn.id not in labelled)) <= room:
            room -= cost
            chosen.add(part)
            labelled.add(part.turn.id)
            weights.update({term: weights.get(term, 0) * _REPEATED for term in part.terms})

    def value(part: _Part) -> float:
        return standing[part.turn.id] * sum(weights.get(term, 0) for term in part.terms) / sqrt(len(part.text) + 40)

    closing = [part for part in parts if part.turn is last_reply]
    recalled = sum(weights.get(term, 0) for term in typed & {term for part in closing for term in part.terms})
    is_recap = len(match.thread) > 1 and recalled >= _SUMS_UP * sum(weights.get(term, 0) for term in echoed)
    short = [
        part for part in reversed(parts) if part.turn.role == "user" and len(part.turn.text.encode()) <= _SHORT_TURN
    ]
    first = [*(closing if is_recap and sum(len(part.text) + _GAP for part in closing) < room else ()), *short]
    for part in first:
        take(part)
    waiting = [part for part in parts if part not in first]
    while waiting and room > _GAP:
        waiting.remove(best := max(waiting, key=value))
        take(best)
        waiting = [part for part in waiting if len(part.text) < room]
    return chosen


def quote(match: Match, room: int, say: Callable[[str], str]) -> list[str]:
    """A line for each turn that is quoted, with an ellipsis where words are left out."""
    by_turn = [_parts(turn) for exchange in match.thread for turn in exchange]
    chosen, lines = _chosen(match, [part for parts in by_turn for part in parts], room), []
    for parts in (parts for parts in by_turn if chosen.intersection(parts)):
        shown = [part.text if part in chosen else "…" for part in parts]
        kept = [text for n, text in enumerate(shown) if text != "…" or not n or shown[n - 1] != "…"]
        lines.append(say(SPEAKERS[parts[0].turn.role]) + " ".join(kept))
    return lines


_QUOTED_CHARS = 1500
_SECTION_CHARS = 12_000
ASKED_FOR = 0.02
"""How clear a summary or a commit must be when conversations were asked for."""


def turn_hit(session: Session, turn: Said, content: str, heading: str, score: float) -> Hit:
    path = str(Record(session).path(conversation_of(turn.id)))
    return Hit(
        turn.id, content, turn.time[:10], path, turn.line, round(score, 4), "conversation", 0.0,
        shorten(heading, 60), PROJECT, turn.role, [], status="summary" if turn.role == "summary" else "quotation",
    )  # fmt: skip


def summary_hit(session: Session, summary: Summary, score: float) -> Hit:
    return turn_hit(session, summary.as_turn(), summary.text, "", score)


def as_hit(session: Session, match: Match, lines: list[str]) -> Hit:
    """It has the id and the date of the exchange in which the thread ended."""
    return turn_hit(session, match.ending, "\n".join(lines), match.thread[0][0].text, match.score)


def recall(session: Session, query: str, limit: int, filters: Filters) -> list[Hit]:
    record, first, last = Record(session), filters.start or "", filters.end or "9999"

    def is_in_period(name: str) -> bool:
        return any(first <= turn.time[:10] <= last for turn in record.read(name))

    say = partial(tr, language=user_language() if query.isascii() else language(query))
    with catalogue_of(record) as catalogue:
        if not catalogue:
            return []
        names = list(filter(is_in_period, catalogue.names)) if filters.start or filters.end else catalogue.names
        summaries = Summaries(session, catalogue).answering(query, names, ASKED_FOR)[: (limit + 1) // 2]
        matches = find(session, catalogue, query, names, limit)
    hits = [summary_hit(session, summary, 1.0) for summary in summaries if first <= summary.time[:10] <= last]
    return [*hits, *(as_hit(session, match, quote(match, _QUOTED_CHARS, say)) for match in matches)][:limit]


def fetch(session: Session, wanted: str) -> Fetched:
    """A turn or a summary with the turns around it. A conversation's own id gives its end."""
    record, name = Record(session), conversation_of(wanted)
    kept = record.open(name) if name in record.files() else Conversation()
    turns, summary = kept.turns, next((summary for summary in kept.summaries if summary.id == wanted), None)
    place = next(
        (n for n in reversed(range(len(turns))) if (summary.turn if summary else wanted) in (turns[n].id, name)), None
    )
    if place is None:
        raise NotFound(tr("No kept conversation has the id {!r}. `recall --conversations` shows ids.", wanted))
    room, turn = _SECTION_CHARS + len(turns[place].text), turns[place]
    nearest = sorted(range(len(turns)), key=lambda n: abs(n - place))
    shown = sorted(n for n in nearest if (room := room - len(turns[n].text)) >= 0)
    beside = [turns[n].id for n in (shown[0] - 1, shown[-1] + 1) if 0 <= n < len(turns)]
    more = (
        tr("\n… {} more turns; fetch {} for them.", len(turns) - len(shown), tr(" or ").join(beside)) if beside else ""
    )
    hit = summary_hit(session, summary, 0) if summary else turn_hit(session, turn, turn.text, turns[0].text, 0)
    return fetched(hit, (f"{summary.text}\n\n" if summary else "") + as_markdown(turns[n] for n in shown) + more)


def fetched(hit: Hit, section: str) -> Fetched:
    """What `fetch` gives for a hit that is not an entry."""
    return Fetched(
        **plain(hit), confidence=1.0, keywords=[], turn=None, expires=None, pinned=False, agent=None, source_type=None,
        last_seen=None, artifacts=[], relations=[], visibility="private", paths=[], commands=[], guard=None,
        contains=[], section=section,
    )  # fmt: skip
