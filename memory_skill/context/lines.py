"""Filling a budget of characters with lines that stand under headings."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

_MOST_MISSES = 40


class Line(NamedTuple):
    text: str
    group: str = ""
    """A label that is printed once above the lines that share it."""
    order: tuple[object, ...] = ()
    names: tuple[str, ...] = ()
    """The ids that it shows or names."""
    whole: bool = False
    """It shows its one entry in full."""
    replaces: str = ""
    """The id whose summary it takes the place of."""


class Section:
    """Offered lines in order of priority, of which those that fit are kept."""

    def __init__(self, title: str, offers: Iterable[Line], shown: set[str]) -> None:
        self._title = f"## {title}"
        self._offers: Iterator[Line] = iter(offers)
        self._passed_over: list[Line] = []
        self._shown = shown
        self._groups: dict[str, None] = {}
        self.lines: list[Line] = []

    def _cost(self, line: Line) -> int:
        heading = 0 if self.lines else len(self._title) + 2
        return (
            len(line.text) + 1 + heading + (len(line.group) + 1 if line.group and line.group not in self._groups else 0)
        )

    def fill(self, room: int) -> int:
        """Take what fits in `room`, and return what was used. Calling it again reconsiders what was passed over."""
        used, misses = 0, 0
        waiting, self._passed_over = self._passed_over[::-1], []
        while misses < _MOST_MISSES and (line := waiting.pop() if waiting else next(self._offers, None)):
            if line.whole and line.names[0] in self._shown:
                continue
            summary = (
                next((kept for kept in self.lines if kept.names == (line.replaces,)), None) if line.replaces else None
            )
            cost = self._cost(line) - (len(summary.text) + 1 if summary else 0)
            if used + cost > room:
                self._passed_over.append(line)
                misses += 1
                continue
            if summary:
                self.lines.remove(summary)
            used += cost
            self.lines.append(line)
            self._groups[line.group] = None
            self._shown.update(line.names if line.whole else ())
        self._passed_over += waiting[::-1]
        return used

    def render(self) -> list[str]:
        rendered = ["", self._title] if self.lines else []
        # Lines without a label come first, or they would seem to stand under another's.
        for group in sorted(self._groups, key=bool):
            rendered += [group] if group else []
            rendered += [
                line.text
                for line in sorted((line for line in self.lines if line.group == group), key=lambda line: line.order)
            ]
        return rendered
