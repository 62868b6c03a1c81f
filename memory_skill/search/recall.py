"""A search from end to end: rank, add the graph, put history in its place, collapse twins."""

from __future__ import annotations

from collections.abc import Mapping

from ..core.entry import Entry
from ..core.results import Hit
from ..index.filters import Filters, Weights
from ..index.queries import Catalog
from . import tuning
from .ranking import Ranking, best

Found = tuple[Entry, float, int]
"""An entry, its score and its number."""

_PUNCTUATION = str.maketrans("", "", " \n\t*`,;，。；、!！")


def _twin_key(entry: Entry) -> tuple[str, tuple[str, ...]]:
    # "Tests pass" under two tasks is two facts.
    text = entry.content.translate(_PUNCTUATION).rstrip(".")
    return text[:1].lower() + text[1:], entry.heading if len(text) < 16 else ()


def rank(
    catalog: Catalog,
    query: str,
    limit: int,
    filters: Filters | None = None,
    weights: Weights | None = None,
    similarities: Mapping[str, float] | None = None,
) -> tuple[list[Found], Ranking]:
    """`similarities` are cosines by entry id from a resident process; without them the embedder is asked."""
    filters, weights, index = filters or Filters(), weights or Weights(), catalog.index
    by_number: Mapping[int, float] = {}
    generation = index.generation
    if similarities is None and weights.vector and catalog.has_embedder:
        from .vectors import similarities_to

        by_number = similarities_to(catalog, query)
    with index.snapshot():
        if similarities:
            import json

            rows = catalog.rows(
                "n, id", "id IN (SELECT value FROM json_each(:ids))", ids=json.dumps(list(similarities))
            )
            by_number = {number: similarities[entry_id] for number, entry_id in rows if index.columns.flags[number]}
        elif by_number and index.generation != generation:
            flags = index.columns.flags
            by_number = {number: value for number, value in by_number.items() if number < len(flags) and flags[number]}
        depth = 2 * limit + 20
        while True:
            ranking = Ranking(catalog, query, filters, weights, depth, by_number)
            if weights.graph and index.totals["links"]:
                from .graph import spread

                spread(catalog, ranking, weights.graph)
            found = _distinct(catalog, ranking, limit)
            # Copies of one text can fill the whole candidate list.
            if len(found) >= limit or depth >= len(ranking.direct) or depth > 5000:
                return found[:limit], ranking
            depth *= 8


def _distinct(catalog: Catalog, ranking: Ranking, limit: int) -> list[Found]:
    found = _load(catalog, ranking, best(ranking.scores, limit + 8))
    return (
        found
        if len(found) >= limit or len(ranking.scores) <= limit + 8
        else _load(catalog, ranking, list(ranking.scores))
    )


def _load(catalog: Catalog, ranking: Ranking, numbers: list[int]) -> list[Found]:
    by_id: dict[str, Found] = {}
    shadows = catalog.index.totals["shadows"]
    for number, line in catalog.index.numbered(numbers).items():
        entry = catalog.find(line.id) if shadows else catalog.settle(line)
        if entry:
            score = ranking.scores[number] * (1 + 0.03 * min(entry.repeats, 4))
            score *= (tuning.HISTORY if entry.state else 1) * (1 if entry.trusted else tuning.UNTRUSTED)
            if entry.id not in by_id or score > by_id[entry.id][1]:
                by_id[entry.id] = (entry, score, number)
    _put_newer_first(catalog, ranking, by_id)
    ordered = sorted(by_id.values(), key=lambda item: (item[0].path, item[0].line), reverse=True)
    ordered.sort(key=lambda item: -round(item[1], 9))
    distinct: dict[object, Found] = {}
    for item in ordered:
        distinct.setdefault(_twin_key(item[0]), item)
    return list(distinct.values())


def _put_newer_first(catalog: Catalog, ranking: Ranking, by_id: dict[str, Found]) -> None:
    """What replaced a hit ranks above it, even if only the old words were asked for."""
    for entry, score, _ in sorted(by_id.values(), key=lambda item: (item[1], item[0].id)):
        older = entry
        for _ in range(10):
            newer_id = older.replaced_by or older.outdated_by
            rows = catalog.rows("n", "id = :id AND NOT shadow", id=newer_id) if newer_id else []
            newer = catalog.find(newer_id) if newer_id and rows else None
            if not newer or (ranking.passes and not ranking.passes(rows[0][0])):
                break
            score *= 1.01
            if newer.id not in by_id or by_id[newer.id][1] < score:
                by_id[newer.id] = (newer, score, rows[0][0])
            older = newer


def hits(found: list[Found], ranking: Ranking, explain: bool = False) -> list[Hit]:
    results = [Hit.of(entry, score) for entry, score, _ in found]
    if explain:
        for hit, (_, _, number) in zip(results, found, strict=True):
            hit.explain = ranking.explain(number)
    return results
