"""The filters of `recall` and `list`, checked and as SQL."""

from collections.abc import Sequence

from ..core import limits, validation
from ..core.vocabulary import TYPES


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
