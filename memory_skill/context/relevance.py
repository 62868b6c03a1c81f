"""Whether a prompt is about anything in memory. Ranking always has a best hit; this says if it is worth showing."""

from __future__ import annotations

from math import exp, log

from ..core.common_words import COMMON
from ..core.concepts import MARK
from ..core.terms import STOP_CHARACTERS, is_ideographic
from ..core.vocabulary import STANDING_TYPES
from ..search.catalog import Catalog
from ..search.query import FRAMING
from ..search.ranking import Ranking
from ..search.recall import Found

# A logistic model, fitted as docs/benchmarks.md describes. The larger the memory, the more words match by chance.
_WEIGHTS = {"base": 0.6, "shared": 1.5, "asked": 0.1, "known": 4.1, "concept": 1.6, "label": 2.3, "entries": -0.77}
_CLOSE_MEANING = 0.42
_MEANING_WEIGHT = 25.0
_SHARE_OF_BEST = 0.35


def _worth(term: str) -> float:
    if len(term) == 1 or term in FRAMING or (term.isdigit() and len(term) < 3):
        return 0.0
    if is_ideographic(term):
        return 0.15 if term in COMMON or not STOP_CHARACTERS.isdisjoint(term) else 0.7
    return 0.25 if term in COMMON else 1.0


def _signs(catalog: Catalog, found: list[Found], ranking: Ranking, are_rules: bool) -> dict[str, float]:
    query, matches = ranking.query, ranking.matches
    worth = {term: _worth(term) for term in query.own_terms}
    worth |= {term: 0.5 * worth[word] for term, word in query.corrections.items()}
    held = [matches.terms_of(number) for _, _, number in found]
    asked = sum(worth[term] for term in query.own_terms)
    return {
        "shared": log(0.3 + max(sum(worth.get(term, 0) for term in terms) for terms in held)),
        "asked": log(1 + asked),
        "known": sum(worth[term] for term in query.own_terms if term in matches.frequency) / (asked + 0.5),
        "concept": float(any(term[0] == MARK and term in query.named_concepts for terms in held for term in terms)),
        "label": float(
            any(
                number in entries
                for term, entries in matches.labelled.items()
                if _worth(term) > 0.5
                for _, _, number in found
            )
        ),
        "entries": log(max(catalog.index.totals["standing" if are_rules else "entries"], 10)),
    }


def _likelihood(catalog: Catalog, found: list[Found], ranking: Ranking, are_rules: bool) -> float:
    signs = _signs(catalog, found, ranking, are_rules)
    evidence = _WEIGHTS["base"] + sum(_WEIGHTS[name] * value for name, value in signs.items())
    if ranking.query.words >= 2:
        cosine = max(ranking.similarities.get(number, 0.0) for _, _, number in found)
        evidence += _MEANING_WEIGHT * max(cosine - _CLOSE_MEANING, 0)
    return 1 / (1 + exp(-evidence))


def relevant(catalog: Catalog, found: list[Found], ranking: Ranking, threshold: float) -> list[Found]:
    """The hits worth showing. A threshold of 0 keeps them all."""
    if not found or not threshold:
        return found
    if _likelihood(catalog, found, ranking, are_rules=False) < threshold:
        # A rule matters even when it shares one word with the prompt, and it has only the other rules for rivals.
        found = [
            item
            for item in found
            if item[0].type in STANDING_TYPES and _likelihood(catalog, [item], ranking, True) >= threshold
        ]
    return [item for item in found if item[1] >= _SHARE_OF_BEST * found[0][1]]
