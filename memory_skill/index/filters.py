"""What a search is limited to, and how its signals are weighed."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from ..core import limits, validation
from ..core.errors import InvalidInput
from ..core.vocabulary import TYPES
from ..language.dates import ordinal
from .columns import GLOBAL_SCOPE, PRESENT, SHAREABLE
from .queries import Catalog


class Filters:
    def __init__(
        self,
        start_date: object = None,
        end_date: object = None,
        memory_types: Sequence[str] | None = None,
        importance_threshold: float | None = None,
        tags: Sequence[str] | None = None,
        project_only: bool = False,
    ) -> None:
        self.start, self.end = validation.period(start_date, end_date)
        self.types = validation.choices("memory type", memory_types, TYPES)
        self.importance = (
            0.0 if importance_threshold is None else validation.number("importance_threshold", importance_threshold)
        )
        self.tags = validation.labels("tags", tags, limits.TAGS)
        self.project_only = project_only

    def sql(self) -> tuple[str, dict[str, object]]:
        """An entry with no date was known by any end date, but happened in no period."""
        clauses = ["importance >= :importance"]
        values: dict[str, object] = {"importance": self.importance, "start": self.start, "end": self.end}
        clauses += ["day >= :start"] if self.start else []
        clauses += ["(day IS NULL OR day <= :end)"] if self.end else []
        clauses += ["scope = 'project'"] if self.project_only else []
        if self.types:
            clauses.append(f"type IN ({', '.join(map(repr, self.types))})")
        if self.tags:
            values |= {f"tag{n}": f",{tag}," for n, tag in enumerate(self.tags)}
            written = "lower(',' || json_extract(nullif(meta, ''), '$.tags') || ',')"
            clauses.append(f"({' OR '.join(f'instr({written}, lower(:tag{n}))' for n in range(len(self.tags)))})")
        return " AND ".join(clauses), values

    def test(self, catalog: Catalog) -> Callable[[int], bool] | None:
        """Whether an entry, by number, passes; None when all do."""
        columns = catalog.index.columns
        if self.types or self.tags or self.importance:
            where, values = self.sql()
            return {
                number for (number,) in catalog.rows("n", where, "", **values) if columns.flags[number]
            }.__contains__
        if not (self.start or self.end or self.project_only or catalog.shared):
            return None
        first, last, day, flags = ordinal(self.start), ordinal(self.end) or 10**7, columns.day, columns.flags
        wanted = PRESENT | SHAREABLE * catalog.shared
        mask = wanted | GLOBAL_SCOPE * self.project_only
        return lambda number: first <= day[number] <= last and flags[number] & mask == wanted


class Weights:
    """Words, vectors and graph, scaled to total 1."""

    def __init__(self, bm25: float = 0.4, vector: float = 0.4, graph: float = 0.2) -> None:
        named = {"bm25_weight": bm25, "vector_weight": vector, "graph_weight": graph}
        values = [validation.number(name, value, 0, 100) for name, value in named.items()]
        if not any(values):
            raise InvalidInput("All three weights are 0. Make bm25_weight, vector_weight or graph_weight positive.")
        self.words, self.vector, self.graph = (value / sum(values) for value in values)
