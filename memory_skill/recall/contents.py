"""The brief's index: the topics and days that it does not show."""

import os
from collections import Counter
from collections.abc import Collection
from itertools import groupby

from ..core.entry import Entry
from ..core.vocabulary import SECTION_TITLES
from ..core.wrappers import quoted
from ..index.queries import View
from ..text.prose import shorten
from .bullets import Phrases

_DETAILS = ((60, 3), (24, 3), (16, 2), (12, 2), (8, 2), (6, 1), (4, 1), (2, 1), (0, 0))
"""How many topics and days are named one by one, from the most detailed index to the least."""


class Contents:
    """The index: the days, and the topics that the brief has not named, as far as there is room."""

    def __init__(self, view: View, say: Phrases) -> None:
        self._say = say
        rows, self._days = view.cached("contents", lambda: (view.topic_counts(), view.day_counts()))
        self.total = sum(row[3] for row in rows) + sum(count for _, count in self._days)
        self._months = {
            month: sum(count for _, count in days) for month, days in groupby(self._days, key=lambda row: row[0][:7])
        }
        self._rows = rows
        self.leave_out(())

    def leave_out(self, named: Collection[Entry]) -> None:
        """Drop the topics that the brief has shown whole."""
        counts = Counter((entry.path, "\n".join(entry.heading)) for entry in named)
        files = {entry.path for entry in named if entry.shape == "summary"}
        self._topics: dict[tuple[str, str], tuple[int, str]] = {}
        for path, scope, heading, count, entry_id, only_links in self._rows:
            is_links = only_links and (len(self._rows) > 8 or heading in SECTION_TITLES["more"])
            if counts[path, heading] >= count or path in files or is_links:
                continue  # the files that links lead to are listed
            name = os.path.splitext(os.path.basename(path))[0]
            place = "MEMORY.md" if name.upper() == "MEMORY" else "*.md"
            topic = (
                f"{self._say('global')} {place}" if scope == "global" else place,
                heading.partition("\n")[0] or name if place == "MEMORY.md" else name,
            )
            known = self._topics.get(topic, (0, entry_id))
            self._topics[topic] = (known[0] + count, known[1])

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
        lines += [f"- {self._say('Days')}: {'; '.join(self._day_items(days))}"] if self._days else []
        return ["", f"## {self._say('Index (entries, id)')}", *map(quoted, lines)] if lines else [], ids

    def within(self, room: int) -> tuple[list[str], list[str]]:
        """The most detailed lines that fit, and the ids that they name."""
        for topics, days in _DETAILS:
            lines, ids = self._lines(topics, days)
            if sum(len(line) + 1 for line in lines) <= room:
                return lines, ids
        return [], []
