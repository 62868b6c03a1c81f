"""Finding the units that answer a prompt or explain an error, and deciding whether any does."""

from collections.abc import Callable, Mapping, Sequence
from math import exp, log

from ..core.entry import LOG
from ..core.vocabulary import STANDING_TYPES
from ..index.database import Index
from ..search.ranking import Ranking, rarity
from ..search.recall import rank
from ..session import Session
from ..text import lexicon, structure
from ..text.patterns import lazy
from ..text.prose import has_cue
from ..text.terms import is_category, is_ideographic, worth
from .excerpts import Unit, units_of

# Logistic models, as benchmarks/fit_relevance.py prints them.
_WEIGHTS: dict[str, dict[str, float]] = {
    "words": {
        "base": 0.51, "score": 1.46, "in_a_line": 0.7, "covered": 0.22, "explains": 0.16, "unknown": -4.04,
        "long": -4.15, "entries": -0.52, "category": 1.06, "new": -1.71, "general": -2.79, "past": 1.11,
        "trouble": 0.74, "question": 0.62,
    },
    "vectors": {
        "base": -2.45, "score": 1.21, "in_a_line": 0.39, "covered": 0.66, "explains": 0.59, "unknown": -2.27,
        "long": -3.45, "entries": -0.62, "category": 1.06, "new": -1.83, "general": -2.86, "past": 0.93,
        "trouble": 0.49, "question": 1.01, "cosine": 5.58, "close": 1.25,
    },
    "error": {
        "base": -3.08, "in_a_line": 3.36, "covered": 1.07, "explains": 1.6,
    },
}  # fmt: skip
_JUDGED = 3
_UNSEEN_ENTRIES = 30
"""A small memory says little of which words are rare, so it counts as this much larger."""
_LONG_PROMPT, _CLOSE = 12, 0.3
_CLEAR, _BESIDE_CLEAR = 0.7, 0.5
# What moves a unit up or down, beside the 1 of the best hit.
_SHARED, _EXPLAINS = 0.25, 0.15


def _shared(terms: set[str], weights: Mapping[str, float]) -> float:
    return sum(weights[term] for term in sorted(terms & weights.keys()))


class Evidence:
    """What a query shares with the units that were found for it, which it puts in order as answers."""

    def __init__(self, index: Index, ranking: Ranking, units: Sequence[Unit]) -> None:
        self._entries, self._ranking, query = index.totals["entries"] + _UNSEEN_ENTRIES, ranking, ranking.query
        self.weights = {term: self._weight(term) for term in ranking.matches.terms}
        typed = {term: term for term in query.own_terms} | query.corrections
        self._telling = {t: weight for t, weight in self.weights.items() if t in typed and worth(typed[t]) > 0.5}
        best = max(unit.score for unit in units) or 1
        for unit in units:
            unit.weigh(self.weights)
            unit.score = unit.score / best + _SHARED * log(0.2 + _shared(unit.terms, self._telling))
            unit.score += _EXPLAINS * unit.has(*structure.TROUBLE)
            words = unit.terms & self._telling.keys() or unit.terms & self.weights.keys()
            unit.why = ", ".join(sorted(words, key=lambda term: (-self.weights[term], term))[:6])
        self.units = sorted(units, key=lambda unit: -unit.score)

    def answers(self) -> list[Unit]:
        """Beside one that has most of the query, those that have little of it are only noise."""
        shares = [_shared(unit.terms, self.weights) for unit in self.units]
        is_clear = self.signs()["covered"] >= _CLEAR and not self._ranking.similarities
        return [
            unit
            for unit, share in zip(self.units, shares, strict=True)
            if share >= is_clear * _BESIDE_CLEAR * shares[0]
        ]

    def _weight(self, term: str) -> float:
        """About 1 for a word that a single entry has."""
        having = self._ranking.matches.frequency.get(term, 0)
        return self._ranking.query.weights[term] * rarity(having, self._entries) / log(self._entries)

    def _score(self, number: int) -> float:
        """Its BM25, on that scale."""
        matches, weights = self._ranking.matches, self._ranking.query.weights
        parts = matches.terms_of(number).items()
        return sum(part * self.weights[term] / (weights[term] * matches.terms[term].rarity) for term, part in parts)

    def signs(self) -> dict[str, float]:
        ranking, units = self._ranking, self.units[:_JUDGED]
        query, matches = ranking.query, ranking.matches
        unknown = sorted(query.own_terms.keys() - matches.frequency.keys() - set(query.corrections.values()))
        # A pair of Chinese characters that no entry has is most often the seam between two words.
        seams = [term for term in unknown if is_ideographic(term) and len(term) > 1]
        new_words = sum(0.5 if is_ideographic(term) else worth(term) for term in unknown if term not in seams)
        asked = sum(map(self._weight, query.own_terms)) - 0.7 * sum(map(self._weight, seams))
        covered = max(_shared(unit.terms, self.weights) for unit in units) / (asked + 0.3)
        score = log(0.1 + max(self._score(unit.number) for unit in units))
        cosine = max(ranking.similarities.get(unit.number, 0.0) for unit in units)
        rules = [unit for unit in units if unit.lead.type in STANDING_TYPES]
        lines = [piece.terms | unit.title_terms for unit in units for piece in unit.pieces]
        return {
            "base": 1.0,
            "score": score,
            "in_a_line": log(0.2 + max(_shared(line, self._telling) for line in lines)),
            "covered": covered,
            "explains": units[0].has(*structure.TROUBLE),
            "unknown": new_words / (query.words + 0.5),
            "long": max(log((1 + query.words) / _LONG_PROMPT), 0),
            # The larger the memory, the more words match by chance.
            "entries": log(self._entries / 300),
            "category": any(is_category(term) for unit in rules for term in unit.terms & self.weights.keys()),
            **{mood: has_cue(query.text, "MOODS", mood) for mood in lexicon.table("MOODS")},
            "cosine": cosine,
            # A text that is close in meaning needs no shared word.
            "close": max(cosine - _CLOSE, 0) * max(-score, 0),
        }

    def likelihood(self, of_error: bool = False) -> float:
        # The vector of a single word is close to too much.
        has_vectors = self.units[0].number in self._ranking.similarities and self._ranking.query.words >= 2
        weights, signs = _WEIGHTS["error" if of_error else "vectors" if has_vectors else "words"], self.signs()
        return 1 / (1 + exp(-sum(weight * signs[name] for name, weight in weights.items())))


_PATH_OR_IDENTIFIER = lazy(r"(?a)(?<![\w./-])[\w.-]{2,60}(?:/[\w./-]{0,60}|_\w{1,60}|\.[a-z]{2,4}\b)")
LONGEST_REQUEST = 300
_NEARLY_AS_GOOD = 0.35
_ERROR_CANDIDATES, _EXPLANATIONS = 8, 3
_SPARE_UNITS, _HITS_PER_UNIT = 4, 3


def _evidence_for(
    session: Session,
    query: str,
    most: int,
    similarities: Mapping[str, float] | None,
    only: Callable[[Unit], bool] | None = None,
) -> Evidence | None:
    if not (query and session.index.totals["entries"]):
        return None
    found, ranking = rank(session, query, _HITS_PER_UNIT * (most + _SPARE_UNITS), similarities=similarities)
    units = list(filter(only, units_of(session.view, found, most + _SPARE_UNITS)))
    return Evidence(session.index, ranking, units) if units else None


def _tells(unit: Unit) -> bool:
    """A list of changes explains nothing, and nor does an open task."""
    is_told = unit.has(*structure.TROUBLE, structure.CAUTION) or any(
        entry.shape == "paragraph" for entry in unit.entries
    )
    is_lasting = unit.lead.kind != LOG or unit.lead.type in STANDING_TYPES
    return unit.lead.type != "task" and (is_told or is_lasting or not unit.lead.in_task)


def explanations(session: Session, output: str, threshold: float, only_failures: bool = False) -> list[Unit]:
    """Of the error in a program's output, if it was seen before."""
    from ..text.failures import message_in, quotes

    def is_quoted(unit: Unit) -> bool:
        return any(quotes(entry.content, output) for entry in unit.entries)

    def may_explain(unit: Unit) -> bool:
        return _tells(unit) or is_quoted(unit)

    message = message_in(output, only_failures)
    if not (evidence := _evidence_for(session, message, _ERROR_CANDIDATES, {}, may_explain)):
        return []
    quoting = list(filter(is_quoted, evidence.units))
    if quoting or evidence.likelihood(of_error=True) < threshold:
        return quoting[:_EXPLANATIONS]
    best = evidence.units[:_EXPLANATIONS]
    # A distilled note repeats its source's words, which then seem less rare. Found together, the two make up for that.
    found = {entry.id for unit in best for entry in unit.entries}
    least = best[0].score - _NEARLY_AS_GOOD
    return [unit for unit in best if unit.score >= least or found.intersection(unit.lead.labels("references"))]


def answers(session: Session, query: str, most: int, threshold: float, close: Mapping[str, float] | None) -> list[Unit]:
    evidence = _evidence_for(session, query, most, close)
    if not evidence or not threshold or evidence.likelihood() >= threshold:
        return evidence.answers() if evidence else []
    # What is pasted drowns the request, and may be an error that was seen before.
    if len(lines := query.split("\n")) > 2:
        if known := explanations(session, query, threshold, only_failures=True):
            return known
        for request in (line for line in (lines[-1], lines[0]) if len(line) <= LONGEST_REQUEST):
            if (own := _evidence_for(session, request, most, {})) and own.likelihood() >= threshold:
                return own.answers()
    # A rule about the very path or identifier that the prompt names matters, however little else they share.
    named, rules = _PATH_OR_IDENTIFIER.findall(query), [u for u in evidence.units if u.lead.type in STANDING_TYPES]
    return [unit for unit in rules if any(name in unit.lead.content for name in named)]
