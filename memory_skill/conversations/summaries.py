"""Finding the summaries that a prompt or an error is about, each with the later ones that amend it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property

from ..core.entry import Entry
from ..search.overlap import Overlap
from ..session import Session
from ..text.terms import Subjects, key_terms
from .catalogue import Catalogue
from .notation import Summary
from .record import conversation_of
from .text_index import Text, telling_terms

_CANDIDATES = 12
_SAME_SUBJECT, _LEAST_SHARED = 0.3, 1.5
"""Two on one subject share this part of the shorter one's weight, and this many rare words."""
_TELLS_OF = 1 / 3
"""The share of an entry's key terms that a summary which tells of it has."""


def _summary(text: Text) -> Summary:
    return Summary(**text.data["summary"])


class Validity:
    """Tells whether a summary still holds, going by what has become of the entries."""

    def __init__(self, session: Session) -> None:
        self._view = session.view

    @cached_property
    def _forgotten(self) -> Subjects:
        return Subjects(entry.content for entry in self._view.forgotten())

    def _is_overturned(self, entry: Entry, summary: Summary) -> bool:
        """Whether an entry no longer holds, for a reason that the summary's judge did not read."""
        later = self._view.find(entry.replaced_by or entry.outdated_by or "")
        if later and conversation_of(later.meta.get("turn", "")) == conversation_of(summary.id):
            return not Subjects([later.content]).found_in(summary.text)
        return bool(entry.state or entry.outdated_by or self._view.later_twins(entry))

    def holds(self, summary: Summary) -> bool:
        words = key_terms(summary.text)
        made = (entry for entry in self._view.from_conversation(conversation_of(summary.id)) if not entry.draft)
        told = (e for e in made if len(key_terms(e.content) & words) >= _TELLS_OF * len(key_terms(e.content)))
        return not (
            any(self._is_overturned(entry, summary) for entry in told) or self._forgotten.found_in(summary.text)
        )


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
        """Those that it amends, and those that amend it."""
        near = self._texts.naming(summary.id) + self._texts.of(map(conversation_of, summary.amends))
        return [other for other in map(_summary, near) if summary.id in other.amends or other.id in summary.amends]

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
        return list(filter(self._validity.holds, ordered)) if self._validity.holds(ordered[0]) else []

    def answering(self, prompt: str, names: Iterable[str], bar: float) -> list[Summary]:
        """The summary that clearly answers a prompt, with its amendments. Most prompts have none."""
        overlap = self._texts.overlap(prompt)
        if not (ranked := self._ranked(overlap, names, _CANDIDATES)):
            return []
        score, best = ranked[0]
        is_clear = overlap.clearness(score, [each for each, _ in ranked]) >= bar
        return self._with_amendments(best) if is_clear else []

    def explaining(self, output: str, names: Iterable[str]) -> list[Summary]:
        """The latest summary that names an error which a program has printed again, with its amendments."""
        from ..text.failures import message_in, prints

        ranked = self._ranked(self._texts.overlap(message_in(output)), names, _CANDIDATES)
        found = [text for _, text in ranked if any(prints(output, error) for error in text.data["errors"])]
        return self._with_amendments(max(found, key=lambda text: self._order(_summary(text)))) if found else []
