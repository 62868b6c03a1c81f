"""Relations between entries, as written in metadata and as [[wikilinks]]."""

import os
from collections.abc import Sequence
from copy import copy

from ..core import limits, validation
from ..core.entry import Entry
from ..core.vocabulary import RELATIONS
from ..index.queries import View
from ..messages import tr
from ..results import Edge, Node, Walk
from ..text.prose import shorten
from .ranking import Ranking, best

_SEEDS = 5
_MOST_NODES = 500
_SPREAD = 3.5
"""At the default weights, a hit passes a little over half its score along an edge of the default strength."""


class Graph:
    """Edges between the ids that stand for entries now, whatever was merged or moved since."""

    def __init__(self, view: View) -> None:
        self.dangling: list[tuple[str, int, str, str]] = []
        """(path, line, relation, target) where the target does not exist."""
        self.touching: dict[str, list[Edge]] = {}
        self._view = view
        self._names: dict[str, str] | None = None
        links = view.links()
        self._merged = {source: target for _, _, source, relation, target, _ in links if relation == "into"}
        self._known = view.linked_ids()
        edges = {}
        for path, line, source, relation, target, strength in links:
            start, end = self._current(source), self._current(target)
            if relation == "wikilink":
                relation, end = "references", end or self._named(target)
            if strength and start and not end:
                self.dangling.append((path, line, relation, target))
            elif strength and start and end and start != end:
                edges[start, relation, end] = Edge(from_=start, to=end, type=relation, strength=strength)
        self.edges = list(edges.values())
        for edge in self.edges:
            self.touching.setdefault(edge.from_, []).append(edge)
            self.touching.setdefault(edge.to, []).append(edge)

    def _current(self, entry_id: str) -> str | None:
        for _ in range(20):
            if entry_id in self._known:
                return entry_id
            entry_id = self._merged.get(entry_id, "")
        return None

    def _named(self, name: str) -> str | None:
        """The first entry of the file, or else under the heading, that a wikilink names."""
        if self._names is None:
            rows = self._view.section_starts()
            names = [(os.path.splitext(os.path.basename(path))[0], entry_id) for entry_id, path, _ in rows]
            names += [(title, entry_id) for entry_id, _, heading in rows for title in heading.split("\n")]
            self._names = {_loosely(title): entry_id for title, entry_id in reversed(names)}
        return self._names.get(_loosely(name.rpartition("/")[2].removesuffix(".md")) or "?")


def _loosely(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold()))


def graph_of(view: View) -> Graph:
    graph: Graph = view.cached("graph", lambda: Graph(view))
    return graph


def spread(view: View, ranking: Ranking, weight: float) -> None:
    """Pass part of the best hits' scores along their edges, two steps at most."""
    seeds = best(ranking.scores, _SEEDS)[: 10 * _SEEDS]
    frontier = {entry.id: ranking.scores[number] for number, entry in view.numbered(seeds).items()}
    graph = graph_of(view)
    gains: dict[str, float] = {}
    visited = set(frontier)
    for _ in range(2):
        reached: dict[str, float] = {}
        for entry_id, score in frontier.items():
            for edge in graph.touching.get(entry_id, ()):
                other = edge.to if edge.from_ == entry_id else edge.from_
                if edge.type != "supersedes" and (other not in visited or not gains):
                    reached[other] = max(reached.get(other, 0), score * min(0.95, edge.strength * weight * _SPREAD))
        gains |= {entry_id: gain for entry_id, gain in reached.items() if gain > gains.get(entry_id, 0)}
        frontier = {entry_id: gain for entry_id, gain in reached.items() if entry_id not in visited}
        visited.update(reached)
    for entry_id, gain in gains.items():
        number = view.number_of(entry_id)
        if number is not None and (not ranking.passes or ranking.passes(number)):
            own = ranking.scores.get(number, 0.0)
            ranking.scores[number] = max(own, gain) + 0.1 * min(own, gain)
            ranking.graph[number] = ranking.scores[number] - own


def contradictions(view: View) -> list[tuple[Entry, Entry]]:
    """Pairs of live entries that disagree, the older first."""
    pairs = [(entry.id, str(entry.outdated_by)) for entry in view.possibly_outdated()]
    pairs += [(edge.to, edge.from_) for edge in graph_of(view).edges if edge.type in ("contradicts", "disputes")]
    found = [view.many(pair) for pair in dict.fromkeys(pairs)]
    return [(pair[0], pair[1]) for pair in found if len(pair) == 2 and not pair[0].state and not pair[1].state]


def explore(
    view: View, start: Entry, max_depth: int, relationship_types: Sequence[str] | None, min_strength: float
) -> Walk:
    validation.whole("max_depth", max_depth, 1, limits.GRAPH_DEPTH)
    validation.number("min_strength", min_strength)
    relations = validation.choices(tr("relationship type"), relationship_types, RELATIONS) or RELATIONS
    graph = graph_of(view)
    depths, order, truncated = {start.id: 0}, [start.id], False
    edges: dict[int, Edge] = {}
    for entry_id in order:
        for edge in graph.touching.get(entry_id, ()) if depths[entry_id] < max_depth else ():
            if edge.type in relations and edge.strength >= min_strength:
                other = edge.to if edge.from_ == entry_id else edge.from_
                if other not in depths:
                    if len(order) == _MOST_NODES:
                        truncated = True
                        continue
                    depths[other] = depths[entry_id] + 1
                    order.append(other)
                edges[id(edge)] = edge
    nodes = [
        Node(id=e.id, type=e.type, depth=depths[e.id], preview=shorten(e.content, 120), status=e.state or "active")
        for e in view.many(order)
    ]
    return Walk(start=start.id, nodes=nodes, edges=list(map(copy, edges.values())), truncated=truncated)
