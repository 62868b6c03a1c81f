"""A query as weighted terms and named periods."""

import re
from collections import Counter
from datetime import date
from math import log

from ..index.database import Index
from ..text import lexicon
from ..text.dates import RELATIVE, day_terms, find_periods
from ..text.terms import FRAMING, STOP_WORDS, concepts_in, fold, is_ideographic, mainland_words, run_terms, runs, terms
from . import tuning

_ASKS_WHEN = lexicon.pattern("ASKS_WHEN", re.IGNORECASE)


def _one_edit_apart(a: str, b: str) -> bool:
    start = next((n for n, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), min(len(a), len(b)))
    a, b = a[start:], b[start:]
    return a[1:] == b[1:] or a[1:] == b or a == b[1:] or (a[:2] == b[1::-1] and a[2:] == b[2:])


def _is_typo(word: str, term: str) -> bool:
    """One slip; or two letters swapped, which can keep the stemmer from taking the ending off."""
    start = word[: len(term)]
    return _one_edit_apart(word, term) or (
        len(term) >= 5 and start != term and sorted(start) == sorted(term) and _one_edit_apart(start, term)
    )


class Query:
    def __init__(self, text: str, index: Index, today: date) -> None:
        self.text = text
        self._index = index
        first, last = (index.totals[key] or today.toordinal() for key in ("first_day", "last_day"))
        last_year = min(date.fromordinal(last), today).year
        years = range(max(min(date.fromordinal(first).year, last_year), last_year - 10), last_year + 1)
        self.periods, undated = find_periods(fold(text), today, years)
        self.asks_when = bool(_ASKS_WHEN.search(text))
        for own, other in mainland_words(text).items():
            # Entries with Taiwan's word are indexed by the mainland's too, so asking for both would count them twice.
            if not (holding := self._holding(own)):
                undated = undated.replace(own, other)
            elif self._holding(other) > holding:
                undated += f" {other}"
        counts = Counter(terms(undated))
        self.weights = {term: self._weight(term, count) for term, count in counts.items()}
        """Term, and how much it counts before its rarity is considered."""
        self.own_terms = dict(self.weights)
        """The terms that were typed, without those derived from them."""
        if self.periods:
            # A note's "tomorrow" is another day than the query's, so it is found by its date.
            for term in terms(RELATIVE.sub(lambda match: " " if match[1] else match[0], text)):
                self.weights.setdefault(term, tuning.DATE_WORD * self._weight(term, 1))
            self.weights |= dict.fromkeys(day_terms(self.periods), tuning.NAMED_DAY)
        words = [run for run in dict.fromkeys(runs(undated)) if run_terms(run)]
        self.words = sum(len(run) / 3 if is_ideographic(run) else 1 for run in words)
        """About how many different words it has, stop words apart."""
        self.corrections: dict[str, str] = {}
        self._add_near_spellings()
        for concept, named in sorted(concepts_in(set(counts)).items()):
            # Asking for "redis" is not asking for every cache.
            if named or self.words >= 4:
                self.weights[concept] = tuning.CONCEPT_NAMED if named else tuning.CONCEPT_TOUCHED

    def _holding(self, word: str) -> int:
        """At most how many entries have it."""
        counts = self._index.frequencies(wanted := terms(word))
        return min((counts.get(term, 0) for term in wanted), default=0)

    @staticmethod
    def _weight(term: str, count: int) -> float:
        weight = tuning.FRAMING_WORD if term in FRAMING else 1.0
        if is_ideographic(term):
            weight *= tuning.CHARACTER if len(term) == 1 else tuning.BIGRAM
        return weight * (1 + tuning.QUERY_REPEAT * log(count))

    def _add_near_spellings(self) -> None:
        """A word that no entry holds may be mistyped or cut short."""
        words = [
            term
            for term in self.own_terms
            if len(term) >= 4 and term.isascii() and term.isalpha() and term not in FRAMING
        ]
        for word in words[:12]:
            key = ("near", word)
            if key not in self._index.memo:
                self._index.memo[key] = self._near(word)
            for term, weight in self._index.memo[key]:
                if term not in self.weights:
                    self.weights[term], self.corrections[term] = weight, word

    def _near(self, word: str) -> list[tuple[str, float]]:
        longer = list(filter(str.isalpha, self._index.completions(word)))
        if word in longer:
            return [(term, tuning.LONGER_FORM) for term in longer if len(word) >= 5]
        found = [(term, tuning.COMPLETION) for term in longer]
        if len(word) >= 5:
            close = [term for term in self._index.possible_typos(word) if term.isalpha() and _is_typo(word, term)]
            found += [(term, tuning.TYPO) for term in close[:3] if term not in STOP_WORDS]
        return found
