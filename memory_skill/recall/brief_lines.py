"""The lines of a brief, and how a section takes those that fit and say something new."""

from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

from ..core.entry import Entry
from ..core.wrappers import quoted
from ..index.queries import View
from ..text import lexicon
from ..text.patterns import lazy, simplified
from .bullets import Phrases, bullet, given_before, may_be_given, newer_than, topic_of

_STANDS_ALONE = 30
"""In bytes. A shorter text may mean something else under another heading."""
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
    ahead: int = 0
    """For a later twin, which has the order of the earlier entry: how many lines before that one it stands."""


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
    """What the brief has said so far."""

    def __init__(self, view: View, say: Phrases, given: Iterable[Entry] = ()) -> None:
        self._view, self._say = view, say
        self.named = {entry.id: entry for entry in given}
        self.whole = set(self.named)
        self._said = [(_stems(e.content), e.content) for e in self.named.values() if "when" not in e.meta]
        self._files: dict[str, list[Entry]] = {}
        self.sections: list[Section] = []
        """In the order in which they are printed."""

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
        shown = [entry for entry in listed if may_be_given(entry)]
        lines = [item(e, self._say, None, dated and e is shown[0]) if e in shown else f"{e.step}. …" for e in listed]
        return "\n".join(lines), shown

    def lines_before(self, line: Line, with_own_notes: bool) -> list[Line]:
        """What has to stand before a line, in full: whatever overturned its entries, and their later twins.

        Without `with_own_notes`, the assistant's own notes come only if the judge says that they overturn it.
        """
        later = {each.id: each for entry in line.entries for each in given_before(self._view, entry)}
        overturning = {each.id for entry in line.entries if (each := newer_than(self._view, entry))}
        wanted = [e for e in later.values() if with_own_notes or e.origin != "assistant" or e.id in overturning]
        wanted = [entry for entry in wanted if entry not in line.entries]
        lines = []
        for place, entry in enumerate(wanted):
            topic = topic_of(entry.heading)
            text = bullet(entry, self._say, prefix=f"{topic}: " if topic not in ("", line.group) else "")
            lines.append(Line(text, line.group, line.order, [entry], True, ahead=len(wanted) - place))
        return lines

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
        self.named |= {entry.id: entry for entry in line.entries}
        for entry in line.entries if line.whole else ():
            self.whole.add(entry.id)
            self._said += [] if "when" in entry.meta else [(_stems(entry.content), entry.content)]


class Section:
    """Offered lines in order of priority, of which those that fit are kept."""

    def __init__(
        self, title: str, offers: Iterable[Line], shown: Shown, most_misses: int = 40, is_users: bool = False
    ) -> None:
        """With `is_users` it holds only the user's word."""
        self._title, self._most_misses, self._is_users = f"## {title}", most_misses, is_users
        self._offers = iter(offers)
        self._passed_over: list[Line] = []
        self._shown = shown
        self._earlier = list(shown.sections)
        shown.sections.append(self)
        self.groups: dict[str, tuple[object, ...]] = {}
        """Each label, with what puts it in its place."""
        self.lines: list[Line] = []

    def _cost(self, line: Line) -> int:
        heading = 0 if self.lines else len(self._title) + 2
        label = len(quoted(line.group)) + 2 if line.group and line.group not in self.groups else 0
        return len(line.text) + 1 + heading + label

    def _place(self, line: Line) -> tuple[object, ...]:
        """Where a line is printed. Those without a label come first, or they would seem to stand under another's."""
        return bool(line.group), self._place_of_group(line), line.order, -line.ahead

    def _place_of_group(self, line: Line) -> tuple[object, ...]:
        """Rules keep the order of their files, and other groups that in which they were offered."""
        if not line.group:
            return ()
        return self.groups.get(line.group, line.order if self._is_users else (len(self.groups),))

    def _missing_twins(self, line: Line) -> list[Line]:
        """The lines of its later twins, but for those that are printed before it as it is."""
        twins = self._shown.lines_before(line, not self._is_users)
        before = [kept for section in self._earlier for kept in section.lines] if twins else []
        before += [kept for kept in self.lines if twins and self._place(kept) < self._place(line)]
        printed = {entry.id for kept in before if kept.whole for entry in kept.entries}
        return [twin for twin in twins if twin.entries[0].id not in printed]

    def _moved(self, twins: list[Line]) -> list[tuple["Section", Line]]:
        """The lines further down that show nothing but one of these twins."""
        ids = [[twin.entries[0].id] for twin in twins]
        lines = ((section, kept) for section in self._shown.sections for kept in section.lines) if ids else ()
        return [(section, kept) for section, kept in lines if [entry.id for entry in kept.entries] in ids]

    def fill(self, room: int) -> int:
        """Take what fits in `room`, and return what was used. Calling it again reconsiders what was passed over."""
        used, misses, shown = 0, 0, self._shown
        waiting, self._passed_over = self._passed_over[::-1], []
        while misses < self._most_misses and (line := waiting.pop() if waiting else next(self._offers, None)):
            summary = next((kept for kept in self.lines if kept.key == line.key), None) if line.key else None
            if summary.whole if summary else line.entries and all(e.id in shown.named for e in line.entries):
                continue
            twins = self._missing_twins(line)
            replaced = self._moved(twins) + ([(self, summary)] if summary else [])
            cost = self._cost(line) + sum(len(twin.text) + 1 for twin in twins)
            cost -= sum(len(old.text) + 1 for _, old in replaced)
            if used + cost > room:
                self._passed_over.append(line)
                misses += 1
            elif summary or len(line.entries) != 1 or not shown.repeats(line.entries[0]):
                for section, old in replaced:
                    section.lines.remove(old)
                self.groups[line.group] = self._place_of_group(line)
                used += cost
                for new in (*twins, line):
                    self.lines.append(new)
                    shown.add(new)
        self._passed_over += waiting[::-1]
        return used

    def render(self) -> list[str]:
        rendered = ["", self._title] if self.lines else []
        for group, lines in groupby(sorted(self.lines, key=self._place), key=lambda line: line.group):
            rendered += [quoted(f"{group}:")] if group else []
            header = ""
            for line in lines:
                rendered.append(line.text.removeprefix(header))
                # Each row of a table holds its header.
                header = line.text.partition("\n")[0] + "\n" if line.text.startswith("- |") else ""
        return rendered
