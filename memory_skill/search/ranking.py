"""Scoring entries for a query: words and vectors, then what surrounds each entry, then what kind of entry it is."""

from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import date
from functools import cached_property
from heapq import nlargest
from itertools import compress
from math import exp, log

from ..core import validation
from ..core.errors import InvalidInput
from ..index.database import (
    ASKS,
    COUNT_BITS,
    COUNT_MASK,
    CURATED,
    FRAGMENT,
    GLOBAL_SCOPE,
    LABEL_MARK,
    SPOKEN,
    TELLS_TIME,
    Index,
)
from ..index.filters import Filters
from ..index.queries import View
from ..messages import tr
from ..text.dates import ordinal
from ..text.terms import is_ideographic, terms
from . import tuning
from .query import Query

_MEMO_SIZE = 600
_FEW_IN_A_GROUP = 3
_FEW_TO_SORT = 2000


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

    @cached_property
    def spread(self) -> int:
        """How many entries have it, counting only a few in each task or day: a title gives it to every line."""
        return sum(min(count, _FEW_IN_A_GROUP) * groups for count, groups in Counter(self.groups.values()).items())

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
        shared = [term for term in sorted(counts) if counts[term] > 1 and len(term) > 1]
        frequency = self._index.frequencies(shared)
        rarest = sorted(shared, key=lambda term: frequency.get(term, 0))[: tuning.FEEDBACK_TERMS]
        return total_of(lookup(self._index, term) for term in rarest)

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

    def rare_words_in(self, number: int, unseen: int) -> float:
        """An entry's score, with 1 for a word that no other has, as if there were `unseen` entries more."""
        size = self._index.totals["entries"] + unseen
        parts = self.terms_of(number).items()
        return sum(part * rarity(self.terms[t].spread, size) / self.terms[t].rarity for t, part in parts) / log(size)

    def frequencies(self, wanted: list[str]) -> dict[str, int]:
        """The spread of the query's terms, and the frequency of others."""
        spreads = {term: self.terms[term].spread for term in wanted if term in self.terms}
        others = [term for term in wanted if term not in spreads]
        return (self._index.frequencies(others) if others else {}) | spreads

    def rarity_of(self, term: str) -> float:
        return rarity(self.frequency.get(term, 0), self._index.totals["entries"])


class Weights:
    """Words, vectors and graph, scaled to total 1."""

    def __init__(self, bm25: float = 0.4, vector: float = 0.4, graph: float = 0.2) -> None:
        named = {"bm25_weight": bm25, "vector_weight": vector, "graph_weight": graph}
        values = [validation.number(name, value, 0, 100) for name, value in named.items()]
        if not any(values):
            raise InvalidInput(tr("All three weights are 0. Make bm25_weight, vector_weight or graph_weight positive."))
        self.words, self.vector, self.graph = (value / sum(values) for value in values)


def best(scores: dict[int, float], count: int) -> list[int]:
    """The top `count`, with whatever ties the last, so that the cut does not depend on the order of indexing."""
    if len(scores) <= count:
        return list(scores)
    bar = sorted(scores.values())[-count] if len(scores) < _FEW_TO_SORT else nlargest(count, scores.values())[-1]
    return list(compress(scores, map(bar.__le__, scores.values())))


class Ranking:
    """Scores by entry number. It reads several tables, so build it inside a snapshot of the index."""

    def __init__(
        self, view: View, text: str, filters: Filters, weights: Weights, depth: int, similarities: dict[int, float]
    ) -> None:
        self._view, index = view, view.index
        self.columns = index.columns
        self.today = min(view.today, filters.end or view.today)
        self.query = Query(text, index, date.fromisoformat(self.today))
        self.matches = Matches(index, self.query)
        self.passes = view.passing(filters)
        self.similarities = similarities
        self._newest = min(ordinal(self.today), index.totals["last_day"])
        self._mean_length = index.totals["terms"] / (index.totals["entries"] or 1) or 1
        self._period_fit: dict[int, float] = {}
        self.words = self._visible(self.matches.scores)
        self.direct = self._blend(weights) if self.similarities else self.words
        if self.words and not self.similarities and self.query.words >= tuning.LONG_PROMPT:
            self.direct = self._with_feedback()
        self._scale = 1 / (max(self.direct.values(), default=0) or 1)
        candidates = self._candidates(depth)
        groups = self.matches.group_scores(set(map(self.columns.group.__getitem__, candidates)))
        top_group = max(groups.values(), default=0) or 1
        self._groups = {group: tuning.GROUP * score / top_group for group, score in groups.items()}
        self.scores = {number: sum(self.evidence(number)) * self.factor(number) for number in candidates}
        self.graph: dict[int, float] = {}

    def _visible(self, scores: dict[int, float]) -> dict[int, float]:
        return {number: scores[number] for number in filter(self.passes, scores)} if self.passes else scores

    def _closeness(self, cosines: dict[int, float]) -> dict[int, float]:
        """From 0 for a typical entry to 1 for the closest."""
        close = self._visible(cosines)
        ordered = sorted(close.values())
        if not ordered:
            return {}
        typical = ordered[len(ordered) // 2] if len(ordered) >= 20 else tuning.VECTOR_FLOOR
        spread = max(ordered[-1] - typical, 0.1)
        return {number: (cosine - typical) / spread for number, cosine in close.items() if cosine > typical}

    def _blend(self, weights: Weights) -> dict[int, float]:
        top_words = max(self.words.values(), default=0) or 1
        # When even the best entry shares little of the query, words are mostly coincidence.
        trust = min(1.0, top_words / (self.matches.asked or 1) / tuning.WEAK_WORDS)
        blended = {
            number: weights.words * trust * score / top_words for number, score in self.words.items() if weights.words
        }
        for number, share in self._closeness(self.similarities).items():
            if number in blended or self.similarities[number] > tuning.VECTOR_FLOOR:
                blended[number] = blended.get(number, 0.0) + weights.vector * tuning.VECTOR_SCALE * share
        if blended and (around := getattr(self.similarities, "around", None)):
            # The best hits show what the query means in this memory's own words.
            weight = tuning.VECTOR_FEEDBACK * max(blended.values())
            for number, share in self._closeness(around(best(blended, tuning.FEEDBACK_HITS))).items():
                if number in blended:
                    blended[number] += weight * share
        # Words allow for length and cosines do not, though a long entry crowds out several others.
        length, flags = self.columns.length, self.columns.flags
        return {
            number: score
            if flags[number] & SPOKEN
            else score * max(length[number] / self._mean_length, 0.4) ** -tuning.LONG_ENTRY
            for number, score in blended.items()
        }

    def _with_feedback(self) -> dict[int, float]:
        """A long prompt is mostly beside the point. The words that its best hits share say what the point is."""
        examples = self._view.numbered(best(self.words, tuning.FEEDBACK_HITS)[:10]).values()
        extra = self.matches.feedback([entry.content for entry in examples])
        weight = tuning.WORD_FEEDBACK * max(self.words.values()) / (max(extra.values(), default=0) or 1)
        return {number: score + weight * extra.get(number, 0.0) for number, score in self.words.items()}

    def _candidates(self, depth: int) -> set[int]:
        seeds = best(self.direct, depth)
        if self.query.periods:
            day, get = self.columns.day, self.direct.get
            inside = filter(self.passes, self._near_periods()) if self.passes else self._near_periods()
            seeds += best({number: get(number, 0.0) + day[number] * 1e-12 for number in inside}, depth)
        found, bond = set(seeds), self.columns.bond
        for number in seeds:
            if bond[number]:
                found.add(number - 1)
            for following in range(number + 1, min(number + 3, len(bond))):
                if not bond[following]:
                    break
                found.add(following)
        return set(filter(self.passes, found)) if self.passes else found

    def _near_periods(self) -> Iterator[int]:
        for first, last in self.query.periods:
            days = [str(date.fromordinal(min(max(day, 1), date.max.toordinal()))) for day in (first - 1, last + 3)]
            yield from filter(self.columns.flags.__getitem__, self._view.numbers_between(*days))

    def period_fit(self, day: int) -> float:
        """1 inside a named period, fading outside it: things are planned before and written up after."""
        if day not in self._period_fit:
            self._period_fit[day] = max(
                exp((day - first) / tuning.PERIOD_DAYS_BEFORE)
                if day < first
                else exp(min(last - day, 0) / tuning.PERIOD_DAYS_AFTER)
                for first, last in self.query.periods
            )
        return self._period_fit[day]

    def evidence(self, number: int) -> tuple[float, float, float, float]:
        """From the entry itself, its neighbours, its section or day, and its date."""
        columns, get = self.columns, self.direct.get
        bond, around = columns.bond, 0.0
        if bond[number]:
            weight = tuning.PREVIOUS_QUESTION if columns.flags[number - 1] & ASKS else tuning.PREVIOUS
            around += bond[number] * weight * get(number - 1, 0.0) + bond[number - 1] * tuning.SECOND_NEIGHBOUR * get(
                number - 2, 0.0
            )
        if number + 1 < len(bond) and bond[number + 1]:
            around += bond[number + 1] * tuning.NEXT * get(number + 1, 0.0)
            if number + 2 < len(bond):
                around += bond[number + 2] * tuning.SECOND_NEIGHBOUR * get(number + 2, 0.0)
        dated = tuning.PERIOD_FLOOR * self.period_fit(columns.day[number]) if self.query.periods else 0.0
        return (
            get(number, 0.0) * self._scale,
            around * self._scale / 100,
            self._groups.get(columns.group[number], 0.0),
            dated,
        )

    def factor(self, number: int) -> float:
        columns = self.columns
        flags, day, length = columns.flags[number], columns.day[number], columns.length[number] / self._mean_length
        factor = 1 + tuning.IMPORTANCE * (columns.importance[number] / 100 - 0.5)
        factor *= 1 + tuning.FRESHNESS / (1 + max(self._newest - day, 0) / tuning.FRESHNESS_DAYS if day else 2)
        if self.query.periods:
            factor *= 1 + tuning.PERIOD * self.period_fit(day)
        if flags & SPOKEN:
            factor *= min(length + 0.05, 1) ** tuning.SHORT_TURN
            if any(number in entries for entries in self.matches.labelled.values()):
                factor *= 1 + tuning.SPEAKER
            if flags & ASKS:
                factor *= 1 - tuning.ASKS
        if flags & CURATED:
            factor *= 1 + tuning.CURATED
        elif flags & FRAGMENT:
            factor *= 1 - tuning.FRAGMENT
        if self.query.asks_when and flags & TELLS_TIME:
            factor *= 1 + tuning.TELLS_TIME
        return float(factor * tuning.GLOBAL_SCOPE if flags & GLOBAL_SCOPE else factor)

    def explain(self, number: int) -> dict[str, object]:
        parts = dict(zip(("match", "neighbours", "section", "date"), self.evidence(number), strict=True))
        parts |= {
            "factor": self.factor(number),
            "graph": self.graph.get(number, 0.0),
            "cosine": self.similarities.get(number, 0.0),
        }
        words = sorted(self.matches.terms_of(number).items(), key=lambda item: -item[1])[:8]
        return {"terms": {term: round(value, 2) for term, value in words}} | {
            name: round(value, 3) for name, value in parts.items() if value
        }
