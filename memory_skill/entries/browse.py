"""Reading entries by id or by page."""

from __future__ import annotations

from itertools import takewhile

from ..core import validation
from ..core.entry import LOG, RETIRED, Entry
from ..core.results import Hit, Result, plain
from ..core.scoring import score
from ..core.vocabulary import GENERIC_TITLES, SORTS
from ..index.filters import Filters
from ..index.queries import LIVE, PRESENT, Catalog

_SECTION_CHARS = 12_000
_NEWEST_FIRST = "ORDER BY day DESC, path DESC, line DESC"
_ORDERS = {
    "created_desc": _NEWEST_FIRST,
    "created_asc": "ORDER BY day, path, line",
    "relevance": "ORDER BY importance DESC, day DESC, path, line",
}


def as_hit(catalog: Catalog, entry: Entry) -> Hit:
    return Hit.of(entry, score(entry, catalog.today))


def list_entries(
    catalog: Catalog, filters: Filters, topic: str | None, limit: int, offset: int, sort: str, history: bool
) -> Result:
    validation.whole("limit", limit, 1)
    validation.whole("offset", offset, 0)
    where, values = filters.sql()
    where += f" AND {PRESENT if history else LIVE}"
    if topic is not None:
        where += " AND instr(lower(heading || char(10) || substr(path, -length(:topic) - 3)), lower(:topic))"
        values["topic"] = validation.text("topic", topic, 200).rstrip("…")
    tail = f"{_ORDERS[validation.choice('sort', sort, SORTS)]} LIMIT {limit} OFFSET {offset}"
    total = catalog.count(where, **values)
    entries = [as_hit(catalog, entry) for entry in catalog.select(where, tail, **values)]
    return Result(entries=entries, total=total, has_more=offset + len(entries) < total)


def _section_of(catalog: Catalog, entry: Entry) -> list[Entry]:
    """The unbroken run of entries under the same task or topic heading."""
    if entry.kind == RETIRED:
        return [entry]
    depth = 1 if entry.kind == LOG or entry.shape == "summary" else len(entry.heading) or 1
    siblings = catalog.select("path = :path AND state NOT IN ('forgotten', 'merged')", "ORDER BY line", path=entry.path)
    position = next(n for n, other in enumerate(siblings) if other.line == entry.line)

    def belongs(other: Entry) -> bool:
        return entry.shape == "summary" or other.heading[:depth] == entry.heading[:depth]

    before = list(takewhile(belongs, reversed(siblings[:position])))
    return before[::-1] + list(takewhile(belongs, siblings[position:]))


def _section_text(section: list[Entry], entry: Entry) -> str:
    nearest = sorted(section, key=lambda other: abs(other.line - entry.line))
    room, kept = _SECTION_CHARS + len(entry.content), set()
    for other in nearest:
        if (room := room - len(other.content) - 14) >= 0 or other is nearest[0]:
            kept.add(other.line)
    lines: list[str] = []
    heading: tuple[str, ...] = ()
    for other in section:
        if other.line in kept:
            if other.heading != heading:
                lines += [
                    f"{'#' * (level + 2)} {title}"
                    for level, title in enumerate(other.heading)
                    if heading[: level + 1] != other.heading[: level + 1]
                ]
                heading = other.heading
            note = f", {other.state}" if other.state else "" if other.trusted else ", untrusted"
            lines.append(f"- {other.content.replace(chr(10), chr(10) + '  ')} [{other.id}{note}]")
    if len(kept) < len(section):
        day_or_topic = (
            f"--date {entry.date}" if entry.kind == LOG and (entry.heading or [""])[0] in GENERIC_TITLES else "--topic"
        )
        lines.append(f"… {len(section) - len(kept)} more entries; `list {day_or_topic}` pages through them.")
    return "\n".join(lines)


def fetch(catalog: Catalog, entry: Entry) -> Result:
    from ..search.graph import edge_json, graph_of

    edges = graph_of(catalog).touching.get(entry.id, []) if catalog.index.totals["links"] else []
    return Result(
        plain(as_hit(catalog, entry)),
        confidence=entry.confidence,
        keywords=entry.labels("keywords"),
        visibility=entry.visibility,
        expires=entry.meta.get("expires"),
        pinned=entry.pinned,
        agent=entry.meta.get("agent"),
        source_type=entry.meta.get("source"),
        last_seen=entry.last_seen,
        artifacts=[] if catalog.shared else entry.labels("artifacts"),
        relations=[edge_json(edge) for edge in edges],
        section=_section_text(_section_of(catalog, entry), entry),
    )
