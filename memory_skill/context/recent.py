"""The brief's account of today and the last days that have a log."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby

from ..core.entry import Entry
from ..core.vocabulary import GENERIC_TITLES
from ..index.queries import Catalog
from ..language.prose import quoted, shorten
from .lines import Line
from .phrases import Phrases, bullet, topic_of
from .selection import USABLE

_DAYS = 7
_LEAD_OF_A_DAY = 4
"""A day gets this many lines before the day before it gets its first."""
_LONGEST = 240
_TASKS_WITH_GIST = 5


def recent_entries(catalog: Catalog, budget: int) -> list[Entry]:
    """Newest first."""
    where = f"day BETWEEN :first AND :today AND kind = 'log' AND {USABLE}"
    days = catalog.rows("DISTINCT day", where, f"ORDER BY day DESC LIMIT {_DAYS}", first="")
    order = f"ORDER BY day DESC, path DESC, line DESC LIMIT {budget // 8 + 50}"
    return catalog.select(where, order, first=days[-1][0]) if days else []


def _units(entries: Iterator[Entry]) -> Iterator[list[Entry]]:
    """A task's entries together, since its bullets mean little alone; any other entry by itself."""
    for (_, heading), run in groupby(entries, key=lambda entry: (entry.path, entry.heading[:1])):
        if heading and heading[0] not in GENERIC_TITLES:
            yield list(run)[::-1]
        else:
            yield from ([entry] for entry in run)


def lately(recent: list[Entry], today: str, budget: int, say: Phrases, named: set[str]) -> Iterator[Line]:
    """Summaries first, then fuller lines to take their place. Entries in `named` are in the brief already."""
    offers = [
        (position + _LEAD_OF_A_DAY * age, f"{day} ({say('today')}):" if day == today else f"{day}:", unit)
        for age, (day, entries) in enumerate(groupby(recent, key=lambda entry: entry.date))
        for position, unit in enumerate(_units(entries))
        if len(unit) > 1 or unit[0].id not in named
    ]
    offers.sort(key=lambda offer: offer[0])
    all_fits = sum(len(entry.content) + 30 for entry in recent) < budget * 0.5
    fuller = []
    for rank, (_, group, unit) in enumerate(offers):
        first = unit[0]
        order, topic = (first.path, first.line), topic_of(first.heading[:1], 80)
        if len(unit) > 1:
            gist = (
                f": {shorten(first.content, 90).rstrip('…。.:：')}…" if rank < _TASKS_WITH_GIST and not all_fits else ""
            )
            yield Line(quoted(f"- {topic}{gist} [{say('entries', len(unit))}; {first.id}]"), group, order, (first.id,))
            for entry in unit if all_fits else ():
                text = bullet(entry, say, None, False, f"{entry.heading[-1]}: " if len(entry.heading) > 1 else "")
                nested = "  " + text.replace("\n", "\n  ")
                fuller.append(Line(nested, group, (entry.path, entry.line + 0.5), (entry.id,), True))
            continue
        prefix = f"{topic}: " if topic else ""
        whole = Line(bullet(first, say, None, False, prefix), group, order, (first.id,), True)
        if len(first.content) <= _LONGEST:
            yield whole
        else:
            yield Line(bullet(first, say, 160, False, prefix), group, order, (first.id,))
            fuller.append(whole._replace(replaces=first.id))
    yield from fuller
