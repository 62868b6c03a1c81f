"""How likely each unit that a search found is to help: the signs of that, and the models that weigh them."""

from collections.abc import Mapping, Sequence
from math import exp, log

from ..core.vocabulary import STANDING_TYPES
from ..index.queries import View
from ..search.overlap import Overlap
from ..search.ranking import Ranking
from ..text import lexicon, structure
from ..text.prose import has_cue
from ..text.terms import is_category, is_ideographic, terms, worth
from .excerpts import Unit

Signs = dict[str, float]

# As benchmarks/fit_relevance.py prints them. "order" chooses among the units, and the others are logistic models of
# whether to give the best: one that the judge has read, one that it has not, or one for an error. "vectors" is added.
WEIGHTS: dict[str, Signs] = {
    "order": {"rank": 2.13, "words": 2.35, "covered": 2.07, "explains": 0.72, "of_an_ask": 2.28, "characters": 2.97},
    "studied": {
        "base": -3.1, "words": 1.45, "shared": 1.98, "covered_by_cues": 1.54, "of_an_ask": 1.77, "characters": 3.59,
        "unknown": -2.32, "short": -0.81, "long": -2.78, "entries": -1.39, "new": -0.91, "general": -1.95,
    },
    "unstudied": {
        "base": -0.19, "words": 1.33, "shared": 1.76, "covered": 0.19, "unknown": -3.09, "category": 0.27,
        "short": -0.47, "long": -3.83, "entries": -0.46, "new": -1.16, "general": -2.2, "trouble": 0.53,
    },
    "error": {
        "has_cue": -1.2, "base": -2.26, "words": 1.4, "in_a_line": 0.74, "covered": 1.42, "of_an_ask": 1.8,
        "lead": 0.67, "explains": 0.62,
    },
    "vectors": {"words": -0.29, "in_a_line": -0.23, "unknown": -0.58, "base": -0.54, "cosine": 2.85, "close": 0.2},
}  # fmt: skip
_LONG_PROMPT, _USUAL_ENTRIES, _UNSEEN_ENTRIES, _CLOSE = 12, 300, 30, 0.3
_SAME_MEANING = 0.85
"""A cosine that is enough by itself. Too few examples share no word with their answer for the fit to learn this."""
_SLACK = 0.3
"""Added to what a share is taken of, so that all of very little is not much."""


def _newness(term: str) -> float:
    """How much it says that no entry has a term. A pair of Chinese characters may be the seam between two words."""
    return 0.1 if is_ideographic(term) else worth(term)


def _sum(weights: Mapping[str, float], signs: Signs) -> float:
    return sum(weight * signs[name] for name, weight in weights.items())


class Evidence:
    """What a query shares with each of the units that were found for it."""

    def __init__(self, view: View, ranking: Ranking, units: Sequence[Unit]) -> None:
        self._ranking, self._view = ranking, view
        query, totals = ranking.query, view.index.totals
        mistyped = set(query.corrections.values())
        typed = [*(term for term in query.own_terms if term not in mistyped), *query.corrections]
        self._overlap = Overlap(
            typed, ranking.matches.frequencies, totals["entries"], totals["terms"] / totals["entries"]
        )
        self._phrases = {
            unit: [set(terms(text)) for cue in unit.cues for text in (*cue.asks, *cue.errors)] for unit in units
        }
        self._found_by = {term: query.weights[term] * found.rarity for term, found in ranking.matches.terms.items()}
        self._scores = {unit: self._overlap.score(self._words(unit)) for unit in units}
        self._top = max(unit.score for unit in units) or 1
        of_prompt = self._signs_of_prompt()
        self.signs = {unit: of_prompt | self._signs_of(unit) for unit in units}
        odds = {unit: exp(_sum(WEIGHTS["order"], self.signs[unit])) for unit in units}
        for unit in units:
            unit.score = odds[unit] / sum(odds.values())
            unit.weigh(self._hinted(unit) | self._found_by)
            own = unit.terms.union(*self._phrases[unit])
            words = own & self._overlap.held.keys() or own & self._found_by.keys()
            unit.why = ", ".join(sorted(words, key=lambda term: (-self._found_by.get(term, 0), term))[:6])
        self.units = sorted(units, key=lambda unit: -unit.score)
        """The best first. Each one's score is the likelihood that it is the answer, if any is."""
        self.is_studied = bool(self.units[0].cues) or view.was_studied(self.units[0].lead)
        # The vector of a single word is close to too much.
        self.has_vectors = bool(ranking.similarities) and query.words >= 2

    def _words(self, unit: Unit) -> list[str]:
        own = [term for piece in unit.pieces if piece.entry is unit.lead for term in piece.terms]
        return [*own, *unit.title_terms, *(term for phrase in self._phrases[unit] for term in phrase)]

    def _hinted(self, unit: Unit) -> dict[str, float]:
        """The words of the cue that fits best. They point to its line in a long entry."""
        if len(unit.cues) < 2:
            return {}
        own = (set(terms("\n".join([*cue.asks, *cue.errors]))) for cue in unit.cues)
        return self._overlap.weigh(max(own, key=self._overlap.shared))

    def _signs_of_prompt(self) -> Signs:
        query, size = self._ranking.query, self._view.index.totals["entries"] + _UNSEEN_ENTRIES
        return {
            "base": 1.0,
            "unknown": sum(map(_newness, self._overlap.asked.keys() - self._overlap.held.keys())) / (query.words + 0.5),
            "short": 1 / (0.5 + self._overlap.total),
            "long": max(log((1 + query.words) / _LONG_PROMPT), 0),
            # The larger the memory, the more words match by chance. The fit says nothing of sizes far from its own.
            "entries": log(min(max(size / _USUAL_ENTRIES, 0.5), 3)),
            **{mood: has_cue(query.text, "MOODS", mood) for mood in lexicon.table("MOODS")},
        }

    def _signs_of(self, unit: Unit) -> Signs:
        ranking, overlap, phrases = self._ranking, self._overlap, self._phrases[unit]
        total, cued = overlap.total + _SLACK, set[str]().union(*phrases)
        lines = [p.terms | unit.title_terms for p in unit.pieces if not unit.cues or p.entry.id in unit.cued]
        own = set[str]().union(*lines)
        matched = (phrase for phrase in phrases if overlap.shared(phrase))
        shares = [overlap.shared(phrase) / (sum(overlap.weigh(phrase).values()) + _SLACK) for phrase in matched]
        # Chinese puts the same thing in many ways, with the same characters.
        characters = {term for term in ranking.query.own_terms if len(term) == 1 and is_ideographic(term)}
        words = log(0.1 + ranking.matches.rare_words_in(unit.number, _UNSEEN_ENTRIES))
        both = own | cued
        cosine = ranking.similarities.get(unit.number, 0.0)
        return {
            "rank": unit.score / self._top,
            "words": words,
            "lead": min(self._scores[unit] - overlap.chance(list(self._scores.values())), 3),
            "in_a_line": log(0.2 + max(map(overlap.shared, lines))),
            "shared": log(1 + sum(worth(term) for term in overlap.held if term in both)),
            "covered": overlap.shared(both) / total,
            "covered_by_cues": overlap.shared(cued) / total,
            "of_an_ask": max(shares, default=0),
            "characters": len(characters & cued) / (len(characters) + 2),
            "explains": unit.has(*structure.TROUBLE),
            "category": unit.lead.type in STANDING_TYPES and any(map(is_category, own & self._found_by.keys())),
            "has_cue": bool(unit.cues),
            "cosine": cosine,
            # A text that is close in meaning needs no shared word.
            "close": max(cosine - _CLOSE, 0) * max(-words, 0),
        }

    def likelihood(self, of_error: bool = False) -> float:
        """That the query has an answer among the units."""
        signs = self.signs[self.units[0]]
        odds = _sum(WEIGHTS["error" if of_error else "studied" if self.is_studied else "unstudied"], signs)
        if not self.has_vectors:
            return 1 / (1 + exp(-odds))
        fitted = 1 / (1 + exp(-odds - _sum(WEIGHTS["vectors"], signs)))
        return max(fitted, signs["cosine"]) if signs["cosine"] >= _SAME_MEANING else fitted
