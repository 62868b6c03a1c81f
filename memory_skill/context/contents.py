"""The brief's index: every topic and day, with counts and ids, in as much detail as there is room for."""

from __future__ import annotations

import os
from collections import Counter
from itertools import groupby

from ..index.queries import LIVE, Catalog
from ..language.prose import quoted, shorten
from .phrases import Phrases

_DETAILS = ((200, 14), (24, 7), (14, 5), (8, 3), (4, 2), (2, 1), (0, 0))
"""How many topics and days are named one by one, from the most detailed index to the least."""


class Contents:
    def __init__(self, catalog: Catalog, say: Phrases) -> None:
        self._say = say
        memo, key = catalog.index.memo, ("contents", catalog.today, catalog.shared)
        if key not in memo:
            topics = catalog.rows(
                "path, scope, heading, count(*), id, min(line), count(*) = sum(content LIKE '[%](%.md)%')",
                f"kind != 'log' AND {LIVE}",
                "GROUP BY path, heading ORDER BY scope DESC, kind, path, 6",
            )
            memo[key] = topics, self._count_days(catalog)
        rows, self._days = memo[key]
        self.total = sum(row[3] for row in rows) + sum(count for _, count in self._days)
        self._months = {
            month: sum(count for _, count in days) for month, days in groupby(self._days, key=lambda row: row[0][:7])
        }
        self._topics: dict[tuple[str, str], tuple[int, str]] = {}
        for path, scope, heading, count, entry_id, _, only_links in rows:
            if only_links and len(rows) > 8:
                continue  # the files that they link to are listed
            name = os.path.splitext(os.path.basename(path))[0]
            place = "MEMORY.md" if name.upper() == "MEMORY" else "*.md"
            topic = (
                f"{say('global')} {place}" if scope == "global" else place,
                heading.partition("\n")[0] or name if place == "MEMORY.md" else name,
            )
            known = self._topics.get(topic, (0, entry_id))
            self._topics[topic] = (known[0] + count, known[1])

    @staticmethod
    def _count_days(catalog: Catalog) -> list[tuple[str, int]]:
        return catalog.rows("day, count(*)", f"kind = 'log' AND {LIVE}", "GROUP BY day ORDER BY day DESC")

    def _day_items(self, named: int) -> list[str]:
        items = [f"{day} ({count})" for day, count in self._days[:named]]
        months = dict(self._months)
        for day, count in self._days[:named]:
            months[day[:7]] -= count
        listed = [(month, count) for month, count in months.items() if count]
        items += [f"{month} ({count})" for month, count in listed[: named // 2]]
        if rest := listed[named // 2 :]:
            items.append(
                f"{rest[-1][0]}{f'…{rest[0][0]}' if len(rest) > 1 else ''} ({sum(count for _, count in rest)})"
            )
        return items

    def _lines(self, topics: int, days: int) -> tuple[list[str], list[str]]:
        places: dict[str, list[str]] = {}
        hidden: Counter[str] = Counter()
        ids = []
        for position, ((place, name), (count, entry_id)) in enumerate(self._topics.items()):
            items = places.setdefault(place, [])
            if position < topics:
                items.append(f"{shorten(name, 48)} ({count}, {entry_id})")
                ids.append(entry_id)
            else:
                hidden[place] += count
        lines = [
            f"- {place}: {'; '.join(items + ([f'… ({hidden[place]})'] if hidden[place] else []))}"
            for place, items in places.items()
        ]
        lines += [f"- {self._say('days')}: {'; '.join(self._day_items(days))}"] if self._days else []
        return ["", f"## {self._say('index')}", *map(quoted, lines)], ids

    def within(self, room: int) -> tuple[list[str], list[str]]:
        """The most detailed lines that fit, and the ids that they name."""
        for topics, days in _DETAILS:
            lines, ids = self._lines(topics, days)
            if sum(len(line) + 1 for line in lines) <= room:
                return lines, ids
        return [], []
