"""Finding the conversations that a query is about, and in each the exchanges on that subject."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from ..search.overlap import Overlap
from ..session import Session
from ..text.patterns import lazy
from ..text.terms import Subjects, search_terms, terms
from .catalogue import PASSAGE, Catalogue, terms_of
from .notation import Said
from .record import Exchange, by_exchange
from .text_index import Texts

_FIGURE = lazy(r"\d\d+")
_CANDIDATES = 40
_ABOUT_THE_QUERY = 0.5
_SAME_SUBJECT = 0.12
_ASIDE = 0.4
_BEHIND, _AHEAD = 3, 14
_REOPENS, _REOPENING_WORDS = 0.35, 1.5
_REVISITS, _NEARLY_AS_GOOD = 0.3, 0.75


@dataclass(eq=False, repr=False)
class Match:
    """A conversation that a query found, with its exchanges on that subject."""

    conversation: str
    score: float
    """About the number of rare words that it shares with the query."""
    lead: float
    """Its score less what chance gives."""
    thread: list[Exchange]
    ending: Said
    """It opens the last exchange that is plainly on the subject."""
    weights: Mapping[str, float]
    """How much each of the thread's terms says."""
    revisits: bool = False
    """It was found by the best match's words, not by the query's."""

    @property
    def id(self) -> str:
        return self.ending.id

    @property
    def time(self) -> str:
        return self.ending.time

    @property
    def text(self) -> str:
        """What the user typed in the thread."""
        return "\n".join(turn.text for exchange in self.thread for turn in exchange if turn.role == "user")

    def goes_with(self, best: Match) -> bool:
        """It is on the best match's subject, or may as well be the one that is meant."""
        shared = sum(weight for term, weight in self.weights.items() if term in best.weights)
        least = min(sum(self.weights.values()), sum(best.weights.values()))
        revisits = shared >= _REVISITS * least and self.score >= _REVISITS * best.score
        return revisits or self.revisits or self.score >= _NEARLY_AS_GOOD * best.score


class _Search(Overlap):
    def __init__(self, index: Texts, query: str) -> None:
        super().__init__(search_terms(query), index.frequencies, *index.totals())

    def apart(self, scored: list[tuple[float, str, int]]) -> list[float]:
        """The scores of some passages, where those that overlap count as one place."""
        places: list[tuple[float, str, int]] = []
        for score, name, first in scored:
            if all(name != other or abs(first - start) >= PASSAGE for _, other, start in places):
                places.append((score, name, first))
        return [score for score, _, _ in places]

    def match(self, name: str, score: float, chance: float, talk: list[Exchange], passage: range) -> Match:
        """From the exchange that is most about the query, outwards through those that belong with it."""
        each = [self.weigh(terms_of(exchange)) for exchange in talk]
        about = [sum(self.asked.get(term, 0) for term in own) for own in each]
        start = max(passage, key=about.__getitem__)
        figures = {figure for turn in talk[start] for figure in _FIGURE.findall(turn.text)}
        subject, chosen = {*self.asked, *each[start]}, {start}
        for n in [*range(start - 1, -1, -1), *range(start + 1, len(talk))]:
            shared = sum(weight for term, weight in each[n].items() if term in subject) / (sum(each[n].values()) or 1)
            # "Make that 30 a 10" has nothing but a number to tie it to its subject.
            recalls = n > start and not figures.isdisjoint(_FIGURE.findall(talk[n][0].text))
            follows = recalls or (n - 1 in chosen and (_asks(talk[n - 1]) or not each[n]))
            is_near = not chosen.isdisjoint(range(n - 2, n + 3))
            if follows or about[n] >= _ABOUT_THE_QUERY * about[start] or shared >= _SAME_SUBJECT * (2 - is_near):
                subject.update(each[n])
                chosen.add(n)
        weights = {term: weight * (2 if term in self.asked else 1) for n in chosen for term, weight in each[n].items()}
        # A correction may share no word with what it corrects, and a thread without it would mislead.
        thread = [talk[n] for n in range(len(talk)) if n in chosen or n - 1 in chosen]
        weights = {t: _ASIDE * w for n in chosen for t, w in each[min(n + 1, len(talk) - 1)].items()} | weights
        return Match(name, score, score - chance, thread, talk[max(chosen)][0], weights)


def _asks(exchange: Exchange) -> bool:
    """Then the user's next turn is the answer."""
    return exchange[-1].role == "assistant" and not {"?", "？"}.isdisjoint(exchange[-1].text[-150:])


def withdrawal_test(session: Session) -> Callable[[Exchange], bool]:
    """An exchange is not quoted if it gave an entry that no longer holds, or speaks of one that was forgotten."""
    sources, forgotten = session.view.turns_of_retired(), session.view.forgotten()
    if not forgotten:
        return lambda exchange: any(turn.id in sources for turn in exchange)
    subjects = Subjects(entry.content for entry in forgotten)
    return lambda exchange: any(turn.id in sources or subjects.found_in(turn.text) for turn in exchange)


def _matches(
    session: Session, catalogue: Catalogue, query: str, names: list[str], limit: int, unasked: bool, bar: float = 0
) -> list[Match]:
    if unasked and catalogue.passages.leading_sources().isdisjoint(names):
        return []
    search = _Search(catalogue.passages, query)
    if not search.may_be_clear(bar):
        return []
    rows = catalogue.passages.matching(search.asked, _CANDIDATES + 4 * limit, names)
    scored = sorted(((search.score(row.terms), row.source, row.data) for row in rows), key=lambda row: -row[0])
    scores, closed = search.apart(scored), {(row.source, row.data) for row in rows if unasked and not row.may_lead}
    scored = [row for row in scored if row[1:] not in closed]
    # Reading the conversations is most of the work.
    if not scored or (bar and search.clearness(scored[0][0], scores) < bar):
        return []
    is_withdrawn = withdrawal_test(session)

    def may_quote(exchange: Exchange) -> bool:
        return not (unasked and exchange[-1].is_summarised) and not is_withdrawn(exchange)

    found: dict[str, Match] = {}
    for _, name, first in scored:
        if name in found or len(found) == limit:
            continue
        talk = by_exchange(catalogue.record.read(name))
        before, inside, after = (
            [exchange for exchange in talk[max(first + start, 0) : first + end] if may_quote(exchange)]
            for start, end in ((-_BEHIND, 0), (0, PASSAGE), (PASSAGE, _AHEAD))
        )
        if score := search.score([term for exchange in inside for term in terms_of(exchange)]):
            passage = range(len(before), len(before + inside))
            found[name] = search.match(name, score, search.chance(scores), before + inside + after, passage)
    ranked = sorted(found.values(), key=lambda match: -match.score)
    return [] if bar and ranked and search.clearness(ranked[0].score, scores) < bar else ranked


def _reopens(later: Match, subject: str) -> bool:
    """The user opens it with words from an earlier subject."""
    typed = set(terms(subject))
    opening = {term: later.weights.get(term, 0) for term in terms(later.thread[0][0].text)}
    shared = sum(weight for term, weight in opening.items() if term in typed)
    return shared >= max(_REOPENS * sum(opening.values()), _REOPENING_WORDS)


def reopening(session: Session, catalogue: Catalogue, subject: str, names: list[str], unasked: bool) -> Match | None:
    """The thread in one of some conversations in which the user takes a subject up again."""
    if unasked:
        leading = catalogue.passages.leading_sources()
        names = [name for name in names if name in leading]
    found = (match for match in _matches(session, catalogue, subject, names, 2, unasked) if _reopens(match, subject))
    return next((replace(match, score=0, lead=0, revisits=True) for match in found), None) if names else None


def find(
    session: Session, catalogue: Catalogue, query: str, names: list[str], limit: int, bar: float | None = None
) -> list[Match]:
    """The best threads of some conversations and those that go with it, the latest first; then the rest.

    With a `bar` nobody has asked for them: summarised turns are left out, and the best must be that clear.
    """
    ranked = _matches(session, catalogue, query, names, limit, bar is not None, bar or 0)
    later = names[: names.index(ranked[0].conversation)] if ranked and ranked[0].lead > 1 else []
    if later and (match := reopening(session, catalogue, ranked[0].text, later, bar is not None)):
        others = [other for other in ranked[1:] if other.conversation != match.conversation]
        ranked = [ranked[0], match, *others][: max(limit, 2)]
    together = [match for match in ranked if match.goes_with(ranked[0])]
    together.sort(key=lambda match: (match.ending.time, -names.index(match.conversation)), reverse=True)
    return together + [match for match in ranked if match not in together]
