"""The lines of a brief, and how a section takes those that fit and say something new."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from ..core.entry import Entry
from ..core.wrappers import quoted
from ..index.queries import View
from ..text import lexicon
from ..text.patterns import lazy, simplified
from .bullets import Phrases, bullet
from .newer import may_be_given, newer_than

_LONGEST_NEWER = 240
_STANDS_ALONE = 30
"""In bytes. A shorter text may mean something else under another heading."""
_COUNT_CHARS = len(" (+999)")
_STEM = lazy(r"\d+|(?<![a-z])[a-z]{4}|[^\W\x00-\x7f]")
_PARTICLES = frozenset(lexicon.characters("STOP_CHARACTERS"))


class Line(NamedTuple):
    text: str
    group: str = ""
    """A label that is printed once above the lines that share it."""
    order: tuple[object, ...] = ()
    entries: Sequence[Entry] = ()
    """Those that it shows or stands for."""
    whole: bool = False
    """It shows them in full."""
    key: str = ""
    """A later line with the same key takes its place."""


def _stems(text: str) -> set[str]:
    """Rough, and far cheaper than search terms. They only say which texts are worth comparing."""
    return set(_STEM.findall(simplified(text).lower())) - _PARTICLES


def indented(text: str) -> str:
    return "  " + text.replace("\n", "\n  ")


def item(entry: Entry, say: Phrases, limit: int | None = None, dated: bool = True, prefix: str = "") -> str:
    """A bullet, or a step with its number."""
    text = bullet(entry, say, limit, dated, prefix)
    return f"{entry.step}.{text[1:]}" if entry.step else text


class Shown:
    """What the brief has said so far. An entry that is possibly outdated brings the newer one with it."""

    def __init__(self, view: View, say: Phrases, given: Iterable[Entry] = ()) -> None:
        self._view, self._say = view, say
        self.named = {entry.id: entry for entry in given}
        self.whole = set(self.named)
        self._below_older: set[str] = set()
        self._said = [(_stems(e.content), e.content) for e in self.named.values() if "when" not in e.meta]
        self._files: dict[str, list[Entry]] = {}

    def procedure(self, step: Entry) -> list[Entry]:
        """The numbered list that this entry is in."""
        if step.path not in self._files:
            self._files[step.path] = self._view.in_file(step.path)
        steps: list[Entry] = []
        for entry in self._files[step.path]:
            if entry.step and steps and (entry.step < steps[-1].step or entry.heading != steps[-1].heading):
                if entry.line > step.line:
                    break
                steps = []
            steps += [entry] if entry.step else []
        return steps

    def in_full(self, entries: Sequence[Entry], dated: bool = False) -> tuple[str, list[Entry]]:
        """The text, and the entries that it shows. A step comes with all the others; one that may not is marked."""
        lists = (self.procedure(entry) if entry.step else [entry] for entry in entries)
        listed = {each.line: each for found in lists for each in found}.values()
        shown = [entry for entry in listed if may_be_given(entry) and not entry.draft]
        lines = [item(e, self._say, None, dated and e is shown[0]) if e in shown else f"{e.step}. …" for e in listed]
        return "\n".join(lines), shown

    def _newer(self, line: Line) -> list[Entry]:
        found = {newer.id: newer for entry in line.entries if (newer := newer_than(self._view, entry))}
        known = self.whole - self._below_older if found else set()
        return [newer for newer in found.values() if newer.id not in known and newer not in line.entries]

    def completed(self, line: Line) -> str:
        below = [indented(bullet(newer, self._say, _LONGEST_NEWER)) for newer in self._newer(line)]
        return "\n".join([line.text, *below])

    def repeats(self, entry: Entry) -> bool:
        """It only restates another that is shown."""
        if len((text := entry.content).encode()) < _STANDS_ALONE or "when" in entry.meta or entry.step:
            return False
        own = _stems(text)
        if not (alike := [known for said, known in self._said if own <= said]):
            return False
        from ..text.sameness import restates

        return any(restates(known, text) for known in alike)

    def add(self, line: Line) -> None:
        newer = [entry for entry in self._newer(line) if len(entry.content) <= _LONGEST_NEWER]
        self._below_older.update(entry.id for entry in newer)
        self.named |= {entry.id: entry for entry in (*line.entries, *newer)}
        for entry in (*line.entries, *newer) if line.whole else newer:
            self.whole.add(entry.id)
            self._said += [] if "when" in entry.meta else [(_stems(entry.content), entry.content)]


class Section:
    """Offered lines in order of priority, of which those that fit are kept."""

    def __init__(self, title: str, offers: Iterable[Line], shown: Shown, most_misses: int = 40) -> None:
        self._title, self._most_misses = f"## {title}", most_misses
        self._offers = iter(offers)
        self._passed_over: list[Line] = []
        self._shown = shown
        self.groups: dict[str, None] = {}
        self.lines: list[Line] = []

    def _cost(self, line: Line) -> int:
        heading = 0 if self.lines else len(self._title) + 2
        label = len(quoted(line.group)) + _COUNT_CHARS + 2 if line.group and line.group not in self.groups else 0
        return len(line.text) + 1 + heading + label

    def fill(self, room: int) -> int:
        """Take what fits in `room`, and return what was used. Calling it again reconsiders what was passed over."""
        used, misses, shown = 0, 0, self._shown
        waiting, self._passed_over = self._passed_over[::-1], []
        while misses < self._most_misses and (offer := waiting.pop() if waiting else next(self._offers, None)):
            summary = next((kept for kept in self.lines if kept.key == offer.key), None) if offer.key else None
            if summary.whole if summary else offer.entries and all(e.id in shown.named for e in offer.entries):
                continue
            line = offer._replace(text=shown.completed(offer))
            cost = self._cost(line) - (len(summary.text) + 1 if summary else 0)
            if used + cost > room:
                self._passed_over.append(offer)
                misses += 1
            elif summary or len(line.entries) != 1 or not shown.repeats(line.entries[0]):
                self.lines = [*(kept for kept in self.lines if kept is not summary), line]
                self.groups[line.group] = None
                used += cost
                shown.add(line)
        self._passed_over += waiting[::-1]
        return used

    def render(self, left_out: Mapping[str, int]) -> list[str]:
        """`left_out` counts, by label, the entries that the brief does not have."""
        rendered = ["", self._title] if self.lines else []
        # Lines without a label come first, or they would seem to stand under another's.
        for group in sorted(self.groups, key=bool):
            more = f" (+{min(left_out[group], 999)})" if left_out.get(group) else ""
            rendered += [quoted(f"{group}{more}:")] if group else []
            header = ""
            for line in sorted((line for line in self.lines if line.group == group), key=lambda line: line.order):
                rendered.append(line.text.removeprefix(header))
                # Each row of a table holds its header.
                header = line.text.partition("\n")[0] + "\n" if line.text.startswith("- |") else ""
        return rendered
