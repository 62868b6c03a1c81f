"""Scoring what a text shares with a query. Entries, their cues and conversations are all scored here."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from math import log, sqrt

from ..text.terms import is_ideographic, worth

_QUERY_TERMS = 120
_SATURATION, _LENGTH = 1.2, 0.75
_UNSEEN_TEXTS = 20
"""A small collection says little of which words are rare, so it counts as this much larger."""
_CHANCE_RANK, _CHANCE_SHARE = 5, 0.2
_LEAST_LEAD, _LEAST_SHARE = 1.5, 0.2
_LEAD_BY_ROOT = 0.62
_SEAM = 0.3
"""A pair of Chinese characters that no text has is most often the seam between two words, and counts this much."""

Frequencies = Callable[[list[str]], Mapping[str, int]]
"""Gives the number of texts that have each term."""


class Overlap:
    """A query against a collection of texts. A word that only one text has weighs 1."""

    def __init__(self, query: Iterable[str], frequencies: Frequencies, texts: int, mean_length: float) -> None:
        self._look_up, self._size, self._mean_length = frequencies, texts + _UNSEEN_TEXTS, mean_length
        self._weights: dict[str, float] = {}
        self._frequencies: Counter[str] = Counter()
        self.asked = dict(Counter(self.weigh(filter(worth, query))).most_common(_QUERY_TERMS))
        self.held = {term: weight for term, weight in self.asked.items() if self._frequencies[term]}
        """The terms of the query that some text has."""
        self.total = sum(w * (_SEAM if is_ideographic(t) and t not in self.held else 1) for t, w in self.asked.items())

    def weigh(self, terms: Iterable[str]) -> dict[str, float]:
        wanted = sorted(set(terms))
        if new := [term for term in wanted if term not in self._weights]:
            self._frequencies.update(self._look_up(new))
            rarity = {term: log(self._size / (self._frequencies[term] or 1)) / log(self._size) for term in new}
            self._weights |= {term: worth(term) * rarity[term] for term in new}
        return {term: self._weights[term] for term in wanted}

    def shared(self, terms: Collection[str]) -> float:
        """About the number of rare words that a text shares with the query."""
        return sum(weight for term, weight in self.held.items() if term in terms)

    def score(self, words: Sequence[str]) -> float:
        """The same as BM25, which allows for repeats and for the text's length."""
        counts = Counter(filter(self.asked.__contains__, words))
        damping = _SATURATION * (1 - _LENGTH + _LENGTH * len(words) / self._mean_length)
        shared = ((w, counts[term]) for term, w in self.asked.items() if term in counts)
        return sum(weight * (_SATURATION + 1) * count / (count + damping) for weight, count in shared)

    def chance(self, scores: Sequence[float]) -> float:
        """What an unrelated text scores: as the fifth best does, or with fewer a share of the query."""
        return sorted(scores)[-_CHANCE_RANK] if len(scores) >= _CHANCE_RANK else _CHANCE_SHARE * self.total

    def clearness(self, score: float, scores: Sequence[float]) -> float:
        """1 for a lead over chance that is just enough, both in itself and as a part of the query."""
        lead = score - self.chance(scores)
        return min(lead / _LEAST_LEAD, lead / self.total / _LEAST_SHARE)

    def clearness_of_short(self, score: float, scores: Sequence[float]) -> float:
        """The same for a text of a few sentences, which cannot share a fixed part of a long query."""
        return (score - self.chance(scores)) / max(_LEAST_LEAD, _LEAD_BY_ROOT * sqrt(self.total))

    def may_be_clear(self, bar: float) -> bool:
        return sum(self.held.values()) * (_SATURATION + 1) >= bar * _LEAST_LEAD
