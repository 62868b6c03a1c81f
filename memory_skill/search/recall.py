"""The `recall` operation: rank, add the graph, put newer entries above those they replace, and drop repeats."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from ..core import limits, validation
from ..core.entry import Entry
from ..core.errors import MemorySkillError, contained
from ..core.vocabulary import SORTS
from ..files.registry import resolve_projects
from ..index.filters import Filters
from ..index.queries import View
from ..messages import tr
from ..results import Hit
from ..session import Session
from ..text.dates import ordinal
from ..text.patterns import simplified
from ..text.similarity import each_after
from . import tuning
from .ranking import Ranking, Weights, best

if TYPE_CHECKING:
    T = TypeVar("T")


def read_project(session: Session, root: Path, read: Callable[[Session], list[T]]) -> list[T]:
    """What `read` finds in the project at `root`. If that fails, a notice names the project and nothing is found."""

    def report(error: Exception) -> list[T]:
        from ..files.errorlog import explain

        session.notify(tr("The project {} is left out. {}", root, explain(f"reading {root}", error)))
        return []

    def work() -> list[T]:
        with session.in_project(root) as there:
            return read(there)

    try:
        return contained(work, [], report)
    except (MemorySkillError, OSError) as error:
        return report(error)


Found = tuple[Entry, float, int]
"""An entry, its score and its number."""

_PUNCTUATION = str.maketrans("", "", " \n\t*`,;，。；、!！")


@lru_cache(maxsize=4096)
def _text_key(content: str, heading: tuple[str, ...]) -> tuple[str, tuple[str, ...]]:
    # "Tests pass" under two tasks is two facts.
    text = simplified(content).translate(_PUNCTUATION).rstrip(".")
    return text[:1].lower() + text[1:], heading if len(text) < 16 else ()


def rank(
    session: Session,
    query: str,
    limit: int,
    filters: Filters | None = None,
    weights: Weights | None = None,
    similarities: Mapping[str, float] | None = None,
) -> tuple[list[Found], Ranking]:
    """`similarities` are cosines by entry id from a resident process; without them the embedder is asked."""
    filters, weights, view, index = filters or Filters(), weights or Weights(), session.view, session.index
    by_number: dict[int, float] = {}
    generation = index.generation
    if similarities is None and weights.vector and session.has_embedder:
        from .vectors import similarities_to

        by_number = similarities_to(session, query)
    with index.snapshot():
        if similarities:
            ids = view.ids_by_number(similarities)
            by_number = {number: similarities[ids[number]] for number in ids if index.columns.flags[number]}
        elif by_number and index.generation != generation:
            flags = index.columns.flags
            by_number = {number: value for number, value in by_number.items() if number < len(flags) and flags[number]}
        depth = 2 * limit + 20
        while True:
            ranking = Ranking(view, query, filters, weights, depth, by_number)
            if weights.graph and index.totals["links"]:
                from .graph import spread

                spread(view, ranking, weights.graph)
            found = _distinct(view, ranking, limit)
            # Copies of one text can fill the whole candidate list.
            if len(found) >= limit or depth >= len(ranking.direct) or depth > 5000:
                return found[:limit], ranking
            depth *= 8


def _distinct(view: View, ranking: Ranking, limit: int) -> list[Found]:
    found = _load(view, ranking, best(ranking.scores, limit + 8))
    if len(found) >= limit or len(ranking.scores) <= limit + 8:
        return found
    return _load(view, ranking, list(ranking.scores))


def _load(view: View, ranking: Ranking, numbers: list[int]) -> list[Found]:
    by_id: dict[str, Found] = {}
    shadows = view.index.totals["shadows"]
    for number, line in view.numbered(numbers).items():
        entry = view.find(line.id) if shadows else line
        if entry and not (entry.draft and entry.state):
            score = ranking.scores[number] * (1 + 0.03 * min(entry.repeats, 4))
            score *= (tuning.HISTORY if entry.state else 1) * (1 if entry.trusted else tuning.UNTRUSTED)
            if entry.id not in by_id or score > by_id[entry.id][1]:
                by_id[entry.id] = (entry, score, number)
    _put_newer_first(view, ranking, by_id)
    ordered = sorted(by_id.values(), key=lambda item: (item[0].path, item[0].line), reverse=True)
    ordered.sort(key=lambda item: -round(item[1], 9))
    distinct: dict[object, Found] = {}
    for item in ordered:
        first, score, _ = distinct.setdefault(key := _text_key(item[0].content, item[0].heading), item)
        if first.host and not (item[0].host or item[0].state or item[0].draft):  # our entry stands for a host's note
            distinct[key] = item[0], score, item[2]
    return list(distinct.values())


def _put_newer_first(view: View, ranking: Ranking, by_id: dict[str, Found]) -> None:
    """What replaced a hit ranks above it, even if only the old words were asked for."""
    for entry, score, _ in sorted(by_id.values(), key=lambda item: (item[1], item[0].id)):
        older = entry
        for _ in range(10):
            newer_id = older.replaced_by or older.outdated_by
            number = view.number_of(newer_id) if newer_id else None
            newer = view.find(newer_id) if newer_id else None
            if number is None or not newer or (ranking.passes and not ranking.passes(number)):
                break
            score *= 1.01
            if newer.id not in by_id or by_id[newer.id][1] < score:
                by_id[newer.id] = (newer, score, number)
            older = newer


def _may_precede(view: View, ranking: Ranking, twin: Entry) -> bool:
    """Whether a twin passes the filters, and lies in any period that the query names."""
    if ranking.query.periods and ranking.period_fit(ordinal(twin.date)) < 1:
        return False
    return not ranking.passes or ranking.passes(view.number_of(twin.id) or 0)


def _with_later_twins(view: View, ranking: Ranking, found: list[Found]) -> list[Found]:
    """Put each hit's later twins before it, with its score."""
    items = {entry.id: (entry, score, number) for entry, score, number in found}
    ahead: dict[str, list[str]] = {}
    for entry, score, _ in found:
        for twin in [] if entry.state else view.later_twins(entry):
            if twin.id not in items and _may_precede(view, ranking, twin):
                items[twin.id] = twin, score, view.number_of(twin.id) or 0
    for entry, _, _ in items.values():
        twins = [] if entry.state else view.later_twins(entry)
        ahead[entry.id] = [twin.id for twin in twins if twin.id in items and _may_precede(view, ranking, twin)]
    ordered, best_after = [], 0.0
    for entry, score, number in reversed([items[entry_id] for entry_id in each_after(ahead)]):
        best_after = max(best_after, score)
        ordered.append((entry, best_after, number))
    return ordered[::-1]


def _hits(session: Session, query: str, limit: int, filters: Filters, weights: Weights, explain: bool) -> list[Hit]:
    found, ranking = rank(session, query, limit, filters, weights)
    found = _with_later_twins(session.view, ranking, found)[:limit]
    hits = [Hit.of(entry, score) for entry, score, _ in found]
    for hit, (_, _, number) in zip(hits, found, strict=True):
        hit.explain = ranking.explain(number) if explain else None
    return hits


def recall(
    session: Session,
    query: str,
    limit: int,
    filters: Filters,
    weights: Weights,
    sort: str,
    max_content_length: int | None,
    projects: Sequence[str] | None,
    explain: bool,
) -> list[Hit]:
    query = validation.text("query", query, limits.QUERY_CHARS, tr("Search with the words that matter."))
    validation.whole("limit", limit, 1, limits.RECALL_HITS)
    validation.choice("sort", sort, SORTS)
    longest = None if max_content_length is None else validation.whole("max_content_length", max_content_length, 1)
    found = _hits(session, query, limit, filters, weights, explain)
    if projects:
        session.caller.require_local(tr("Searching other projects"))
        filters.project_only = True  # the global space was searched above
        for root in resolve_projects(projects):
            if root != session.workspace.project.root:
                hits = read_project(session, root, lambda other: _hits(other, query, limit, filters, weights, explain))
                for hit in hits:
                    hit.project = str(root)
                found += hits
        found = sorted(found, key=lambda hit: -hit.score)[:limit]
    if sort != "relevance":
        found.sort(key=lambda hit: (hit.date or "", hit.path, hit.line), reverse=sort == "created_desc")
    for hit in found:
        if longest and len(hit.content) > longest:
            hit.content = tr("{}… [fetch {} for the rest]", hit.content[:longest], hit.id)
    return found
