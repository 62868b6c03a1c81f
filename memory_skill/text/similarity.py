"""How alike texts are. A score only nominates a pair; sameness.py, a model or a person decides."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from heapq import nlargest
from math import log, sqrt

from rapidfuzz import fuzz

from . import lexicon
from .sameness import one_word_swapped
from .statements import filler_terms
from .terms import STOP_CHARACTERS, fold, is_ideographic, stems, terms
from .thesaurus import loose_concept

Pair = tuple[int, int]
"""Two positions in a list of texts, the lower first."""

LOOSE, CLOSE = 0.13, 0.45
"""A lesson's best match counts from LOOSE, and any other match from CLOSE."""
_PARAPHRASE = 0.8
_LOOSE_WITH_MEANING = 0.57
"""What LOOSE is for the sum of two cosines, of words and of meaning."""
_LONG_TEXT = 300
_MOST_COMPARED = 60
_MOST_PARTNERS = 10
_PRIOR = 30
"""Among few texts every word looks rare, so rarity is measured as if there were this many more."""
_COMMON = stems("COMMON_WORDS")
_FILLER_CHARACTERS = STOP_CHARACTERS | frozenset(lexicon.characters("ADVICE_CHARACTERS"))


def spelling(first: str, second: str) -> float:
    """How alike two texts are letter by letter, from 0 to 1, whatever the order of their words."""
    return fuzz.token_sort_ratio(fold(first).casefold(), fold(second).casefold()) / 100


def _features(text: str) -> dict[str, float]:
    """A text's concepts, words, characters and bigrams, each with a weight."""
    concepts = {term: loose_concept(term) for term in set(terms(text)) - filler_terms()}
    known = {term for term, concept in concepts.items() if concept != term}
    found = {concepts[term]: 1.0 for term in known}
    covered = set("".join(filter(is_ideographic, known)))
    for term in sorted(concepts.keys() - known):
        if not is_ideographic(term):
            # A word's first five letters join forms that the stemmer leaves apart.
            found[term[:5] if term.isalpha() else term] = 0.6 if term in _COMMON else 1.0
        elif _FILLER_CHARACTERS.isdisjoint(term) and not covered.issuperset(term):
            found[term] = 0.7 if len(term) == 1 else 0.5
    return found


def _word_cosines(texts: Sequence[str], least: float, least_shared: int) -> dict[Pair, float]:
    """The pairs that share that many words, with a cosine of at least `least`. Rare words count for most."""
    features = [_features(text) for text in texts]
    counts = Counter(name for found in features for name in found)
    holders: defaultdict[str, list[tuple[int, float]]] = defaultdict(list)
    pairs = {}
    for position, found in enumerate(features):
        # A shared word is in at least two texts, so no word counts as rarer than that.
        vector = {name: weight * log((len(texts) + _PRIOR) / max(counts[name], 2)) for name, weight in found.items()}
        length = sqrt(sum(value**2 for value in vector.values()))
        cosines: defaultdict[int, float] = defaultdict(float)
        for name, value in vector.items():
            for other, share in holders[name][-_MOST_COMPARED:]:
                cosines[other] += share * value / length
            holders[name].append((position, value / length))
        for other, cosine in nlargest(_MOST_PARTNERS, cosines.items(), key=lambda item: item[1]):
            if cosine >= least and _shared_words(found, features[other]) >= least_shared:
                pairs[other, position] = cosine
    return pairs


def _shared_words(first: dict[str, float], second: dict[str, float]) -> float:
    """A Chinese word gives three features, two characters and their bigram, so each counts for less."""
    return sum(0.4 if is_ideographic(name) else 1 for name in first.keys() & second.keys())


def recurrences(texts: Sequence[str], meanings: Mapping[Pair, float]) -> dict[Pair, float]:
    """Scores of the pairs that may teach one lesson. `meanings` holds an embedder's cosines, if there is one."""
    # One shared word is only a shared subject.
    scores = _word_cosines(texts, CLOSE if meanings else LOOSE, least_shared=2)
    if meanings:
        weak = _word_cosines(texts, LOOSE / 2, least_shared=0)
        scores |= {pair: cosine + weak.get(pair, 0) + LOOSE - _LOOSE_WITH_MEANING for pair, cosine in meanings.items()}
    # Any two long texts share something, so they need a close match.
    bars = [CLOSE if len(text.encode()) > _LONG_TEXT else LOOSE for text in texts]
    return {(a, b): score for (a, b), score in scores.items() if score >= max(bars[a], bars[b])}


def paraphrases(texts: Sequence[str], meanings: Mapping[Pair, float]) -> list[Pair]:
    """The pairs that are nearly the same in words or are in `meanings`, the closest first."""
    by_words = _word_cosines(texts, _PARAPHRASE, least_shared=2)
    scores = {(a, b): cosine for (a, b), cosine in by_words.items() if not one_word_swapped(texts[a], texts[b])}
    scores |= {pair: max(cosine, scores.get(pair, 0)) for pair, cosine in meanings.items()}
    return sorted(scores, key=lambda pair: (-scores[pair], pair))
