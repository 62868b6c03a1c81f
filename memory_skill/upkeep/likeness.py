"""Pairs of entries that are alike in words or, with an embedder, in meaning. This only nominates."""

from __future__ import annotations

from collections import Counter, defaultdict

from ..core.entry import Entry
from ..index.queries import Catalog
from ..language.sameness import one_word_swapped
from ..language.statements import key_terms
from ..language.thesaurus import synonyms_merged
from .recurrence import FILLER

_COMMON = 200


def alike_pairs(catalog: Catalog, entries: list[Entry], words: float, cosine: float) -> list[tuple[Entry, Entry]]:
    """The closest first."""
    term_sets = [synonyms_merged(set(key_terms(entry.content) - FILLER)) for entry in entries]
    holders: defaultdict[str, list[int]] = defaultdict(list)
    likeness: dict[tuple[int, int], float] = {}
    for position, found in enumerate(term_sets):
        shared = Counter(other for term in found for other in holders[term][-_COMMON:])
        for other, count in shared.items():
            # Bigrams break wherever Chinese is reworded, so fewer of them are shared.
            value = (
                2 * count / (len(found) + len(term_sets[other])) * (1 if entries[position].content.isascii() else 1.25)
            )
            if count > 1 and value >= words and not one_word_swapped(entries[other].content, entries[position].content):
                likeness[other, position] = value
        for term in found:
            holders[term].append(position)
    for pair, value in close_in_meaning(catalog, entries, cosine).items():
        likeness[pair] = max(value, likeness.get(pair, 0))
    return [(entries[a], entries[b]) for a, b in sorted(likeness, key=lambda pair: (-likeness[pair], pair))]


def close_in_meaning(catalog: Catalog, entries: list[Entry], least: float) -> dict[tuple[int, int], float]:
    """Cosines by pair of positions; none without an embedder."""
    if len(entries) < 2 or not catalog.has_embedder:
        return {}
    from ..search import vectors

    close: dict[tuple[int, int], float] = {}
    if embedder := vectors.working_embedder(catalog):
        with vectors.degrading(catalog, embedder):
            _, matrix = vectors.embed(catalog, embedder, [entry.content for entry in entries])
            for position in range(1, len(entries)):
                cosines = matrix[:position] @ matrix[position]
                close |= {(int(other), position): float(cosines[other]) for other in (cosines >= least).nonzero()[0]}
    return close
