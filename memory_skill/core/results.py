"""What operations return."""

from __future__ import annotations

from dataclasses import dataclass, field, fields, is_dataclass

from .entry import Entry

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

Json = dict[str, "Any"]


@dataclass(slots=True)
class Hit:
    """An entry as callers see it."""

    id: str
    content: str
    date: str | None
    path: str
    line: int
    score: float
    type: str
    importance: float
    heading: str
    scope: str
    origin: str
    tags: list[str]
    status: str = "active"
    """active, outdated (a guess), or why it no longer holds: superseded, expired, finished, struck or conflicted."""
    replaced_by: str | None = None
    condition: str | None = None
    repeats: int = 0
    project: str | None = None
    explain: dict[str, object] | None = None

    @classmethod
    def of(cls, entry: Entry, score: float) -> Hit:
        return cls(
            entry.id, entry.content, entry.date, entry.path, entry.line, round(score, 4), entry.type, entry.importance,
            " > ".join(entry.heading), entry.scope, entry.origin, entry.tags,
            entry.state or ("outdated" if entry.outdated_by else "active"),
            entry.replaced_by or entry.outdated_by, entry.meta.get("when"), entry.repeats,
        )  # fmt: skip


@dataclass(slots=True)
class Outcome:
    """What became of something offered to memory."""

    status: str
    """stored, duplicate, skipped or queued."""
    id: str | None = None
    content: str = ""
    path: str | None = None
    reason: str = ""
    similar: list[Hit] = field(default_factory=list)
    superseded: list[str] = field(default_factory=list)
    redacted: list[str] = field(default_factory=list)
    suggest_promotion: bool = False


class Result(Json):
    """A JSON object whose keys are also attributes."""

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(name) from None


def plain(value: Any) -> Any:
    """Any result as JSON types."""
    if is_dataclass(value):
        return {item.name: plain(getattr(value, item.name)) for item in fields(value)}
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return value
