"""Reading entries by id or by page."""

from copy import copy
from itertools import takewhile

from ..bans.ban import Ban
from ..core import validation
from ..core.entry import LOG, RETIRED, Entry, score
from ..core.vocabulary import GENERIC_TITLES, SORTS
from ..index.filters import Filters
from ..index.queries import View
from ..messages import named, tr
from ..results import EntryPage, Fetched, Hit, plain
from ..search.graph import graph_of

_SECTION_CHARS = 12_000


def as_hit(view: View, entry: Entry) -> Hit:
    return Hit.of(entry, score(entry, view.today))


def list_entries(
    view: View, filters: Filters, topic: str | None, limit: int, offset: int, sort: str, history: bool
) -> EntryPage:
    validation.whole("limit", limit, 1)
    validation.whole("offset", offset, 0)
    topic = None if topic is None else validation.text("topic", topic, 200).rstrip("…")
    entries, total = view.page(filters, topic, history, validation.choice("sort", sort, SORTS), limit, offset)
    return EntryPage(entries=[as_hit(view, entry) for entry in entries], total=total, has_more=offset + limit < total)


def _section_of(view: View, entry: Entry) -> list[Entry]:
    """The unbroken run of entries under the same task or topic heading."""
    if entry.kind == RETIRED or entry.draft:
        return [entry]
    depth = 1 if entry.kind == LOG or entry.shape == "summary" else len(entry.heading) or 1
    siblings = view.in_file(entry.path)
    position = next(n for n, other in enumerate(siblings) if other.line == entry.line)

    def belongs(other: Entry) -> bool:
        return entry.shape == "summary" or other.heading[:depth] == entry.heading[:depth]

    before = list(takewhile(belongs, reversed(siblings[:position])))
    return before[::-1] + list(takewhile(belongs, siblings[position:]))


def _bullet(entry: Entry) -> str:
    """An entry as a list item, with its id and any reason to doubt it."""
    text = entry.content.replace("\n", "\n  ")
    if entry.state:
        return f"- {text} [{entry.id}, {named(entry.state)}]"
    if entry.trusted:
        return f"- {text} [{entry.id}]"
    doubt = named("unconfirmed") if entry.draft else named("untrusted")
    return f"- {text} [{entry.id}, {doubt}]"


def _section_text(section: list[Entry], entry: Entry) -> str:
    nearest = sorted(section, key=lambda other: abs(other.line - entry.line))
    room, kept = _SECTION_CHARS + len(entry.content), set()
    for other in nearest:
        room -= len(other.content) + 14
        if room >= 0 or other is nearest[0]:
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
            lines.append(_bullet(other))
    if len(kept) < len(section):
        has_no_topic = entry.kind == LOG and (entry.heading or [""])[0] in GENERIC_TITLES
        day_or_topic = f"--date {entry.date}" if has_no_topic else "--topic"
        lines.append(tr("… {} more entries; `list {}` pages through them.", len(section) - len(kept), day_or_topic))
    return "\n".join(lines)


def fetch(view: View, entry: Entry) -> Fetched:
    edges = graph_of(view).touching.get(entry.id, []) if view.index.totals["links"] else []
    return Fetched(
        **plain(as_hit(view, entry)),
        confidence=entry.confidence,
        keywords=entry.labels("keywords"),
        paths=entry.labels("paths"),
        commands=entry.labels("commands"),
        guard=entry.guard or None,
        contains=Ban(entry.meta).texts,
        visibility=entry.visibility,
        expires=entry.meta.get("expires"),
        pinned=entry.pinned,
        agent=entry.meta.get("agent"),
        source_type=entry.meta.get("source"),
        last_seen=entry.last_seen,
        artifacts=entry.labels("artifacts") if view.sees_files else [],
        relations=list(map(copy, edges)),
        turn=entry.meta.get("turn") if view.sees_files else None,
        section=_section_text(_section_of(view, entry), entry),
    )
