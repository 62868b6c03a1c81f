"""BM25 for entries, and for the sections and days that hold them."""

from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from math import log

from ..index.columns import COUNT_BITS, COUNT_MASK, LABEL_MARK
from ..index.database import Index
from ..text.terms import is_ideographic, terms
from . import tuning
from .query import Query

_MEMO_SIZE = 600


class Term:
    """One term's weighted score in each entry that has it, and its count in each group."""

    def __init__(self, index: Index, term: str, weight: float) -> None:
        postings, columns, totals = index.postings(term), index.columns, index.totals
        self.rarity = rarity(len(postings), totals["entries"])
        k, b = 2 * tuning.SATURATION, tuning.LENGTH_NORMALISATION
        fixed, per_term = k * (1 - b), k * b * totals["entries"] / (totals["terms"] or 1)
        top, length = weight * self.rarity * (1 + k / 2), columns.length
        self.entries = {
            (number := posting >> COUNT_BITS): top
            * (count := posting & COUNT_MASK)
            / (count + fixed + per_term * length[number])
            for posting in postings
        }
        self._weight, self._group_of, self._groups = weight, columns.group, totals["groups"]

    @cached_property
    def groups(self) -> Counter[int]:
        return Counter(map(self._group_of.__getitem__, self.entries))

    @property
    def group_weight(self) -> float:
        return self._weight * rarity(len(self.groups), self._groups)


def total_of(found: Iterable[Term]) -> dict[int, float]:
    """Each entry's sum. Python code runs only for entries that hold several of the terms."""
    scores: dict[int, float] = {}
    for term in found:
        entries = term.entries
        both = {number: scores[number] + entries[number] for number in entries.keys() & scores.keys()}
        scores.update(entries)
        scores.update(both)
    return scores


def rarity(having: int, total: int) -> float:
    return log(1 + (total - having + 0.5) / (having + 0.5))


def lookup(index: Index, term: str, weight: float = 1.0) -> Term:
    found: Term | None = index.memo.get((term, weight))
    if found is None:
        if len(index.memo) > _MEMO_SIZE:
            index.memo.clear()
        found = index.memo[term, weight] = Term(index, term, weight)
    return found


class Matches:
    """A query's words against the whole index."""

    def __init__(self, index: Index, query: Query) -> None:
        self._index = index
        wanted = [*query.weights, *(LABEL_MARK + term for term in query.own_terms)]
        self.frequency = index.frequencies(wanted)
        worth = {
            term: weight * self.rarity_of(term) for term, weight in query.weights.items() if term in self.frequency
        }
        # A character that thousands of entries have is slow to score, and says little beside a word that it is in.
        paired = {character for term in worth if len(term) == 2 and is_ideographic(term) for character in term}
        worth = {t: v for t, v in worth.items() if t not in paired or self.frequency[t] <= tuning.COMMON_CHARACTER}
        # A long prompt is reduced to its rarest words.
        chosen = sorted(worth, key=lambda term: (-worth[term], term))[: tuning.MOST_TERMS]
        chosen.sort(key=lambda term: (-self.frequency[term], term))
        self.terms = {term: lookup(index, term, query.weights[term]) for term in chosen}
        self.scores = total_of(self.terms.values())
        labels = [
            LABEL_MARK + term for term in query.own_terms if LABEL_MARK + term in self.frequency and (len(term) > 1)
        ]
        self.labelled = {label[1:]: lookup(index, label).entries for label in labels[:8]}
        """For each query word that is some entry's leading label, those entries."""
        self.asked = sum(weight * self.rarity_of(term) for term, weight in query.own_terms.items())
        """About what an entry that held every word would score."""

    def feedback(self, examples: list[str]) -> dict[int, float]:
        """Scores for the rarest terms that the examples share."""
        counts = Counter(term for text in examples for term in set(terms(text[:1000])))
        shared = [lookup(self._index, term) for term in sorted(counts) if counts[term] > 1 and len(term) > 1]
        return total_of(sorted(shared, key=lambda found: -found.rarity)[: tuning.FEEDBACK_TERMS])

    def group_scores(self, groups: set[int]) -> dict[int, float]:
        totals, length = self._index.totals, self._index.columns.group_length
        k, b = tuning.GROUP_SATURATION, tuning.GROUP_LENGTH_NORMALISATION
        per_term = k * b * totals["groups"] / (totals["terms"] or 1)
        damping = {group: k * (1 - b) + per_term * length[group] for group in groups}
        scores = dict.fromkeys(groups, 0.0)
        for found in self.terms.values():
            factor, counts = found.group_weight, found.groups
            for group in counts.keys() & groups:
                count = counts[group]
                scores[group] += factor * count / (count + damping[group])
        return scores

    def terms_of(self, number: int) -> dict[str, float]:
        return {term: found.entries[number] for term, found in self.terms.items() if number in found.entries}

    def rarity_of(self, term: str) -> float:
        return rarity(self.frequency.get(term, 0), self._index.totals["entries"])
