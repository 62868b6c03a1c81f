"""Relations between entries, as written in metadata and as [[wikilinks]]."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import NamedTuple

from ..core import limits, validation
from ..core.entry import Entry
from ..core.results import Result
from ..core.vocabulary import RELATIONS
from ..index.queries import PRESENT, Catalog
from ..language.prose import shorten
from .ranking import Ranking, best

_SEEDS = 5
_MOST_NODES = 500
_SPREAD = 3.5
"""At the default weights, a hit passes a little over half its score along an edge of the default strength."""


class Edge(NamedTuple):
    source: str
    relation: str
    target: str
    strength: float


class Graph:
    """Edges between the ids that stand for entries now, whatever was merged or moved since."""

    def __init__(self, catalog: Catalog) -> None:
        self.edges: list[Edge] = []
        self.dangling: list[tuple[str, int, str, str]] = []
        """(path, line, relation, target) where the target does not exist."""
        self.touching: dict[str, list[Edge]] = {}
        self._catalog = catalog
        self._names: dict[str, str] | None = None
        db = catalog.index.db
        self._merged = dict(db.execute("SELECT source, target FROM links WHERE relation = 'into'"))
        linked = "id IN (SELECT source FROM links UNION SELECT target FROM links)"
        self._known = {entry_id for (entry_id,) in catalog.rows("id", f"{linked} AND {PRESENT}")}
        # An entry's copy in a log keeps old metadata; only the copy that stands for it counts.
        sql = """SELECT links.path, links.line, source, relation, target, strength FROM links JOIN entries
            ON id = source AND entries.path = links.path AND entries.line = links.line
            WHERE strength > 0 AND NOT shadow ORDER BY 1, 2, 4, 5"""
        edges = {}
        for path, line, source, relation, target, strength in db.execute(sql).fetchall():
            start, end = self._current(source), self._current(target)
            if relation == "wikilink":
                relation, end = "references", end or self._named(target)
            if start and not end:
                self.dangling.append((path, line, relation, target))
            elif start and end and start != end:
                edges[start, relation, end] = Edge(start, relation, end, strength)
        self.edges = list(edges.values())
        for edge in self.edges:
            self.touching.setdefault(edge.source, []).append(edge)
            self.touching.setdefault(edge.target, []).append(edge)

    def _current(self, entry_id: str) -> str | None:
        for _ in range(20):
            if entry_id in self._known:
                return entry_id
            entry_id = self._merged.get(entry_id, "")
        return None

    def _named(self, name: str) -> str | None:
        """The first entry of the file, or else under the heading, that a wikilink names."""
        if self._names is None:
            rows = self._catalog.rows(
                "id, path, heading, min(line)", PRESENT, "GROUP BY path, heading ORDER BY path, 4"
            )
            names = [(os.path.splitext(os.path.basename(path))[0], entry_id) for entry_id, path, _, _ in rows]
            names += [(title, entry_id) for entry_id, _, heading, _ in rows for title in heading.split("\n")]
            self._names = {_loosely(title): entry_id for title, entry_id in reversed(names)}
        return self._names.get(_loosely(name.rpartition("/")[2].removesuffix(".md")) or "?")


def _loosely(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold()))


def graph_of(catalog: Catalog) -> Graph:
    memo, key = catalog.index.memo, ("graph", catalog.shared)
    if key not in memo:
        memo[key] = Graph(catalog)
    graph: Graph = memo[key]
    return graph


def spread(catalog: Catalog, ranking: Ranking, weight: float) -> None:
    """Pass part of the best hits' scores along their edges, two steps at most."""
    seeds = best(ranking.scores, _SEEDS)[: 10 * _SEEDS]
    frontier = {entry.id: ranking.scores[number] for number, entry in catalog.index.numbered(seeds).items()}
    graph = graph_of(catalog)
    gains: dict[str, float] = {}
    visited = set(frontier)
    for _ in range(2):
        reached: dict[str, float] = {}
        for entry_id, score in frontier.items():
            for edge in graph.touching.get(entry_id, ()):
                other = edge.target if edge.source == entry_id else edge.source
                if edge.relation != "supersedes" and (other not in visited or not gains):
                    reached[other] = max(reached.get(other, 0), score * min(0.95, edge.strength * weight * _SPREAD))
        gains |= {entry_id: gain for entry_id, gain in reached.items() if gain > gains.get(entry_id, 0)}
        frontier = {entry_id: gain for entry_id, gain in reached.items() if entry_id not in visited}
        visited.update(reached)
    for entry_id, gain in gains.items():
        for (number,) in catalog.rows("n", "id = :id AND NOT shadow", id=entry_id):
            if not ranking.passes or ranking.passes(number):
                own = ranking.scores.get(number, 0.0)
                ranking.scores[number] = max(own, gain) + 0.1 * min(own, gain)
                ranking.graph[number] = ranking.scores[number] - own


def edge_json(edge: Edge) -> dict[str, object]:
    return {"from": edge.source, "to": edge.target, "type": edge.relation, "strength": edge.strength}


def explore(
    catalog: Catalog, start: Entry, max_depth: int, relationship_types: Sequence[str] | None, min_strength: float
) -> Result:
    validation.whole("max_depth", max_depth, 1, limits.GRAPH_DEPTH)
    validation.number("min_strength", min_strength)
    relations = validation.choices("relationship type", relationship_types, RELATIONS) or RELATIONS
    graph = graph_of(catalog)
    depths, order, truncated = {start.id: 0}, [start.id], False
    edges: dict[Edge, None] = {}
    for entry_id in order:
        for edge in graph.touching.get(entry_id, ()) if depths[entry_id] < max_depth else ():
            if edge.relation in relations and edge.strength >= min_strength:
                other = edge.target if edge.source == entry_id else edge.source
                if other not in depths:
                    if len(order) == _MOST_NODES:
                        truncated = True
                        continue
                    depths[other] = depths[entry_id] + 1
                    order.append(other)
                edges[edge] = None
    nodes = [
        {
            "id": entry.id,
            "type": entry.type,
            "depth": depths[entry.id],
            "preview": shorten(entry.content, 120),
            "status": entry.state or "active",
        }
        for entry in catalog.many(order)
    ]
    return Result(start=start.id, nodes=nodes, edges=[edge_json(edge) for edge in edges], truncated=truncated)
