"""Finding the summaries that a prompt or an error is about, each with the later ones that amend it."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from functools import cached_property, partial
from math import exp, log

from ..core.entry import Entry
from ..search.overlap import Overlap
from ..session import Session
from ..text.terms import Subjects, key_terms
from .catalogue import Catalogue
from .notation import Summary
from .record import conversation_of
from .text_index import Text, telling_terms

_CANDIDATES, _RATED = 12, 3
_WEIGHTS = {
    "base": -4.9, "lead": 1.8, "covered": 1.9, "cued": 1.0, "of_an_ask": 0.3, "long": 0.6, "pasted": -2.3,
    "favoured": 1.0,
}  # fmt: skip
"""A logistic model. docs/benchmarks.md says how it was fitted."""
_SLACK = 0.3
_NEARLY_ALL, _ASKED_AGAIN = 0.7, 0.9
_SAME_SUBJECT, _LEAST_SHARED = 0.3, 1.5
"""Two on one subject share this part of the shorter one's weight, and this many rare words."""
_TELLS_OF = 1 / 3
"""The share of an entry's key terms that a summary which tells of it has."""


def _summary(text: Text) -> Summary:
    return Summary(**text.data["summary"])


def _tells_of(summary: Summary, entry: Entry) -> bool:
    words = key_terms(entry.content)
    return len(words & key_terms(summary.text)) >= _TELLS_OF * len(words)


def _reports(summary: Summary, entry: Entry) -> bool:
    """Whether a summary was written with an entry's turn, or after it, and tells of the entry."""
    turn, said = entry.meta.get("turn", ""), f"{entry.date} {entry.meta.get('time', '')}"
    is_since = turn in (summary.turn, summary.through) or summary.time >= said
    return conversation_of(turn) == conversation_of(summary.id) and is_since and _tells_of(summary, entry)


def _pasted_share(prompt: str) -> float:
    """How much of a prompt is code or output, which shares paths and names with anything in the project."""
    if prompt.count("\n") < 2:
        return 0
    from .messages import prose_of  # slow to load

    return 1 - len(prose_of(prompt)) / len(prompt)


def _is_asked_again(overlap: Overlap, ask: set[str]) -> bool:
    """Whether a prompt is nearly the same as a cue or an earlier prompt. Its words may all be common ones."""
    own = sum(overlap.weigh(ask).values())
    return len(ask & overlap.held.keys()) > 1 and overlap.shared(ask) >= _NEARLY_ALL * max(own, overlap.total)


def _likelihood(overlap: Overlap, text: Text, score: float, scores: list[float], **others: float) -> float:
    """That a summary helps with a prompt. Its cues are the main sign; one without any must stand out by its words."""
    asks = list(map(set, text.data["asks"]))
    if any(_is_asked_again(overlap, ask) for ask in [*asks, set(text.data["opening"])]):
        return _ASKED_AGAIN
    if not asks:
        return min(overlap.clearness_of_short(score, scores) / 2, 1)
    signs = {
        "base": 1,
        "lead": log(_SLACK + max(score - overlap.chance(scores), 0)),
        "covered": overlap.shared(set(text.terms)) / (overlap.total + _SLACK),
        "cued": log(_SLACK + overlap.shared(set().union(*asks))),
        "of_an_ask": max(overlap.shared(ask) / (sum(overlap.weigh(ask).values()) + _SLACK) for ask in asks),
        "long": log(_SLACK + overlap.total),
        **others,
    }
    return 1 / (1 + exp(-sum(weight * signs[name] for name, weight in _WEIGHTS.items())))


class Validity:
    """Tells whether a summary still holds, going by what has become of the entries."""

    def __init__(self, session: Session) -> None:
        self._view = session.view

    @cached_property
    def _forgotten(self) -> Subjects:
        return Subjects(entry.content for entry in self._view.forgotten())

    def successors(self, summary: Summary) -> list[Entry | None]:
        """For each entry that a summary tells of and that no longer holds, the one that took its place, if any."""
        made = (entry for entry in self._view.from_conversation(conversation_of(summary.id)) if not entry.draft)
        told = (entry for entry in made if _tells_of(summary, entry))
        return [
            self._view.find(entry.replaced_by or entry.outdated_by or "") or next(iter(twins), None)
            for entry in told
            if (twins := self._view.later_twins(entry)) or entry.state or entry.outdated_by
        ]

    def holds(self, summary: Summary, later: Sequence[Summary] = ()) -> bool:
        """Whether nothing in a summary was forgotten, and it or some `later` ones tell of all that has changed."""
        changes = self.successors(summary)
        is_told = all(entry and any(_reports(each, entry) for each in [summary, *later]) for entry in changes)
        return is_told and not self._forgotten.found_in(summary.text)


class Summaries:
    """The summaries of a project's conversations."""

    def __init__(self, session: Session, catalogue: Catalogue) -> None:
        self._texts, self._names, self._validity = catalogue.summaries, catalogue.names, Validity(session)

    def _ranked(self, overlap: Overlap, names: Iterable[str] | None, limit: int) -> list[tuple[float, Text]]:
        found = self._texts.matching(overlap.held, limit, names)
        return sorted(((overlap.score(text.terms), text) for text in found), key=lambda pair: -pair[0])

    def nearest(self, query: str, names: Iterable[str] | None, limit: int) -> list[tuple[float, Summary]]:
        """Those that share most with a query and still hold, with their scores."""
        ranked = self._ranked(self._texts.overlap(query), names, 2 * limit)
        return [(score, summary) for score, text in ranked if self._validity.holds(summary := _summary(text))][:limit]

    def of(self, names: Sequence[str]) -> list[Summary]:
        """Those of some conversations that still hold, the latest first."""
        found = sorted(map(_summary, self._texts.of(names)), key=self._order, reverse=True)
        return list(filter(self._validity.holds, found))

    def _order(self, summary: Summary) -> tuple[str, int, int]:
        return summary.time, -self._names.index(conversation_of(summary.id)), summary.line

    def _linked(self, summary: Summary) -> list[Summary]:
        """Those that it amends, and those that amend it or report an entry that overturned one of its own."""
        entries = list(filter(None, self._validity.successors(summary)))
        named = [*summary.amends, *(entry.meta.get("turn", "") for entry in entries)]
        near = map(_summary, self._texts.naming(summary.id) + self._texts.of(map(conversation_of, named)))
        return [
            other
            for other in near
            if summary.id in other.amends or other.id in summary.amends or any(_reports(other, e) for e in entries)
        ]

    def _alike(self, terms: Sequence[str]) -> list[Text]:
        """Those whose words show them to be on a text's subject, in case the judge did not see that."""
        overlap = Overlap(terms, self._texts.frequencies, *self._texts.totals())
        return [
            other
            for _, other in self._ranked(overlap, None, _CANDIDATES)[:4]
            if overlap.shared(set(other.terms))
            >= max(_SAME_SUBJECT * min(overlap.total, sum(overlap.weigh(other.terms).values())), _LEAST_SHARED)
        ]

    def following(self, subject: str, time: str) -> list[Summary]:
        """The summaries on a subject from after a time, the latest first."""
        later = (text for text in self._alike(telling_terms(subject)) if _summary(text).time > time)
        return next(([each for each in self._with_amendments(text) if each.time > time] for text in later), [])

    def _with_amendments(self, text: Text) -> list[Summary]:
        """A summary, all that amend it and those that it amends, the latest first. Nothing if the latest is void."""
        first = _summary(text)
        found = {other.id: other for other in [first, *self._linked(first)]}
        found |= {
            other.id: other
            for other in map(_summary, self._alike(text.terms))
            if self._order(other) > self._order(first)
        }
        waiting = [other for other in found.values() if self._order(other) > self._order(first)]
        while waiting:
            earlier = waiting.pop()
            later = [s for s in self._linked(earlier) if s.id not in found and self._order(s) > self._order(earlier)]
            found |= {other.id: other for other in later}
            waiting += later
        ordered = sorted(found.values(), key=self._order, reverse=True)
        holding = (each for n, each in enumerate(ordered) if self._validity.holds(each, ordered[:n]))
        return list(holding) if self._validity.holds(ordered[0]) else []

    def answering(
        self, prompt: str, names: Iterable[str], threshold: float, favoured: Collection[str] = ()
    ) -> list[Summary]:
        """The summary that most likely answers a prompt, with its amendments. Most prompts have none.

        An entry that answers the prompt came of each `favoured` conversation.
        """
        overlap = self._texts.overlap(prompt)
        ranked = self._ranked(overlap, names, _CANDIDATES)
        if not ranked:
            return []
        rate = partial(_likelihood, overlap, scores=[score for score, _ in ranked], pasted=_pasted_share(prompt))
        rated = [(rate(text, score, favoured=text.source in favoured), text) for score, text in ranked[:_RATED]]
        likelihood, best = max(rated, key=lambda pair: pair[0])
        if likelihood < threshold:
            return []
        # What it amends is history, unless the prompt is about that too.
        wanted, hit = {_summary(text).id for own, text in rated if own >= threshold / 2}, self._order(_summary(best))
        return [each for each in self._with_amendments(best) if each.id in wanted or self._order(each) > hit]

    def explaining(self, output: str, names: Iterable[str]) -> list[Summary]:
        """The latest summary that names an error which a program has printed again, with its amendments."""
        from ..text.failures import first_errors, message_in, prints

        ranked = self._ranked(
            self._texts.overlap("\n".join([message_in(output), *first_errors(output)])), names, _CANDIDATES
        )
        found = [text for _, text in ranked if any(prints(output, error) for error in text.data["errors"])]
        return self._with_amendments(max(found, key=lambda text: self._order(_summary(text)))) if found else []
