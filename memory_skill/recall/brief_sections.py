"""The lines that the brief has for what lasts: the rules, the identity, the overview and the long-term notes."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from itertools import takewhile
from pathlib import Path

from ..core.entry import LOG, LONG_TERM, PROJECT, TOPIC, Entry, score
from ..core.vocabulary import IDENTITY_TYPES, STANDING_TYPES
from ..core.wrappers import quoted
from ..index.queries import View
from ..text import lexicon, structure
from ..text.patterns import lazy, simplified
from ..text.prose import shorten, size
from .brief_lines import Line, Shown, item
from .bullets import Phrases, given_before, is_overturned, newer_than, notes_on, topic_of
from .identity import identity_texts

IDENTITY_SHARE = 0.15
_LINK = lazy(r"\[([^\]\n]{1,200})\]\(([^):\n]{1,200}\.md)\)[\s—–:：-]*(.*)")
_OVERVIEW_TITLES = {title.replace(" ", "") for title in lexicon.words("OVERVIEW_TITLES")}
_CUED = 1.3
"""How much a note gains if the judge found it worth a cue."""
_LONGEST_LIST_TITLE = 5
"""In words. A longer title is that of a task, whatever words it has."""
_SMALL_FILE = 10
_OVERVIEW_ENTRIES = 8
_LONGEST_OVERVIEW = 400


def _last_line_within(text: str, characters: int) -> int:
    return text.count("\n", 0, characters) + (len(text) <= characters)


def _link_in(entry: Entry) -> re.Match[str] | None:
    return _LINK.match(entry.content) if entry.kind == LONG_TERM and entry.content.startswith("[") else None


def _is_detail(entry: Entry) -> bool:
    """Part of a long topic file that a person wrote, as opposed to the file's summary."""
    return entry.kind == TOPIC and entry.shape not in ("file", "summary") and "id" not in entry.meta


def _is_aside(entry: Entry) -> bool:
    """Whether it is a line in the log of a task, which only its wording or a subheading makes look like a rule."""
    if entry.kind != LOG or not entry.in_task or entry.pinned or "type" in entry.meta:
        return False
    title = entry.heading[0]
    return not (size(title) <= _LONGEST_LIST_TITLE and structure.heading_type(title))


def _is_label(entry: Entry) -> bool:
    """It only leads in what follows it in a topic file."""
    return _is_detail(entry) and entry.content.partition("\n")[0].rstrip("*").endswith(":")


def is_rule(entry: Entry) -> bool:
    """Whether it is a standing rule of the user's. What the assistant concluded by itself never is."""
    is_standing = entry.type in STANDING_TYPES and not _is_aside(entry)
    may_be_rule = entry.origin != "assistant" and not _is_label(entry) and entry.type not in IDENTITY_TYPES
    return (is_standing or entry.pinned) and may_be_rule


def _was_told(entry: Entry) -> bool:
    """Whether the user had it remembered for good, though it is no rule."""
    return entry.origin == "user" and "id" in entry.meta and (entry.kind == LONG_TERM or entry.importance >= 0.8)


def _names_overview(title: str) -> bool:
    """Such as "Project overview", and not "Billing overview"."""
    letters = "".join(filter(str.isalpha, simplified(title).casefold()))
    for word in lexicon.words("PROJECT_WORDS"):
        letters = letters if letters in _OVERVIEW_TITLES else letters.replace(word, "")
    return letters in _OVERVIEW_TITLES


class Lasting:
    """The overview, identity, rules and long-term notes."""

    def __init__(self, view: View, budget: int, injected: Mapping[Path, int]) -> None:
        self.view, self.budget, self.injected = view, budget, injected
        reach = {str(path): _last_line_within(view.read_text(path), length) for path, length in injected.items()}
        found = view.lasting(budget // 30 + 20)
        # The host does not show our marks.
        given = {entry.id: entry for entry in found if entry.end_line <= reach.get(entry.path, 0) and not entry.marks}
        # One whose correction the host leaves out is shown again, with the correction.
        self.given = {
            key: entry for key, entry in given.items() if all(newer.id in given for newer in given_before(view, entry))
        }
        """What the host injects itself."""
        self._to_correct = given.keys() - self.given.keys()
        self._cued = view.cues_of(found)
        links = [(entry, match) for entry in sorted(found, key=lambda entry: entry.line) if (match := _link_in(entry))]
        self._captions = {os.path.basename(match[2]): match[3] and f"{match[1]}: {match[3]}" for _, match in links}
        """What MEMORY.md says of each file that it links to, in its order."""
        self._links = {os.path.basename(match[2]): entry for entry, match in links}
        self._link_order = {name: place for place, name in enumerate(self._captions)}
        # A MEMORY.md that is mostly links is a table of contents, and its prose is only about itself.
        self._is_contents = 2 * len(links) > sum(entry.kind == LONG_TERM for entry in found) > 4
        topics: dict[tuple[str, tuple[str, ...]], list[Entry]] = {}
        found.sort(key=lambda entry: (entry.path, entry.line))
        self._overview = self._overview_in([e for e in found if e.scope == PROJECT and e.kind != LOG])
        for entry in found:
            if entry.id not in self.given and not _link_in(entry):
                topics.setdefault((entry.path, entry.heading), []).append(entry)
        opening = dict(reversed(topics))
        ranked = [
            (self._priority(entry, 0 if opening[path] == heading else place + 1, _is_detail(entry) and place), entry)
            for (path, heading), entries in topics.items()
            for place, entry in enumerate(entries)
        ]
        self.entries = [entry for _, entry in sorted(ranked, key=lambda item: item[0])]

    def _overview_in(self, entries: list[Entry]) -> dict[str, Entry]:
        """The one that compaction wrote, and a section or file with such a title; or else the opening of MEMORY.md."""
        main = [entry for entry in entries if entry.kind == LONG_TERM and not _link_in(entry)]
        titles = set(filter(_names_overview, {title for entry in main for title in entry.heading[:1]}))
        files = {path for path in {entry.path for entry in entries} if _names_overview(os.path.basename(path)[:-3])}
        found = [e for e in main if titles.intersection(e.heading[:1])] or [e for e in entries if e.path in files]
        found = [entry for entry in entries if entry.meta.get("source") == "overview"] + found
        if not (found or self._is_contents):
            opening = takewhile(lambda entry: entry.heading == main[0].heading, main)
            found = [e for e in opening if e.type == "fact" and "id" not in e.meta and not e.step]
        found = [entry for entry in found if not is_rule(entry) and entry.type not in IDENTITY_TYPES]
        return {entry.id: entry for entry in found[:_OVERVIEW_ENTRIES]}

    def _priority(self, entry: Entry, place: int, is_further_detail: int) -> tuple[object, ...]:
        """A file opens with its overview; after that, each topic's first lines come before any topic's last."""
        linked = self._link_order.get(os.path.basename(entry.path), len(self._link_order))
        if is_rule(entry):  # whatever the day, so that the same rules fit
            detail = _is_detail(entry) and 1 + is_further_detail
            place_in_time = -int((entry.date or "0").replace("-", "")), linked, entry.path
            return (
                0,
                not entry.pinned,
                detail,
                -entry.importance - 0.05 * min(entry.repeats, 4),
                *place_in_time,
                -entry.line if entry.date else entry.line,
            )
        value = score(entry, self.view.today) * (0.95 if entry.scope == "global" else 1)
        if _is_detail(entry):
            value *= 0.25 if is_further_detail or _is_label(entry) else 0.6
        elif entry.kind == LONG_TERM and "id" not in entry.meta:
            value *= 0.3 if self._is_contents and entry.shape == "paragraph" else 0.9 ** min(place, 10)
        value *= _CUED if entry.id in self._cued else 1
        return 1, entry.id not in self._to_correct, -round(value, 2), linked, entry.path, entry.line

    def identity(self, say: Phrases, shown: Shown) -> Iterator[Line]:
        texts = [(path, text) for path, text in identity_texts(self.view) if path not in self.injected]
        room = int(self.budget * IDENTITY_SHARE * 0.8 / (len(texts) or 1)) - 12
        longer = []
        for number, (path, text) in enumerate(texts):
            if len(text) <= room:
                yield Line(text, order=(0, number))
                continue
            pointer = f"… ({path.name}: `memory-skill awaken`)"
            summary = shorten(text, max(room - len(pointer), 20)).rstrip("…") + pointer
            yield Line(summary, order=(0, number), key=path.name)
            if len(text) <= self.budget * 0.3:
                longer.append(Line(text, order=(0, number), whole=True, key=path.name))
        yield from self._lines([entry for entry in self.entries if entry.type in IDENTITY_TYPES], say, shown)
        yield from longer

    def _summary(self, entry: Entry, say: Phrases, dated: bool) -> str:
        """What stands for an entry that is long, or a whole file. Empty for any other."""
        name, longest = (
            os.path.basename(entry.path),
            max(self.budget // 8, 160) if is_rule(entry) else _LONGEST_OVERVIEW,
        )
        if entry.id in self._overview and entry.shape != "summary":
            return item(entry, say, min(longest, _LONGEST_OVERVIEW), dated) if len(entry.content) > longest else ""
        if entry.shape in ("file", "summary") and (caption := self._captions.get(name)):
            # The caption is the link's text, so the link's marks count too.
            notes = "; ".join(dict.fromkeys([*notes_on(entry, say), *notes_on(self._links[name], say), entry.id]))
            return quoted(f"- {shorten(caption, 170).rstrip('…')}… [{notes}]")
        return item(entry, say, min(longest, 170), dated) if len(entry.content) > longest else ""

    def _lines(self, entries: Iterable[Entry], say: Phrases, shown: Shown, are_rules: bool = False) -> Iterator[Line]:
        seen: set[object] = set()
        fuller = []
        for entry in entries:
            topic = "" if entry.shape in ("file", "summary") else topic_of(entry.heading)
            if entry.id in seen or (words := (entry.content, len(entry.content) < 30 and topic)) in seen:
                continue
            seen.add(words)
            dated = entry.date is not None and entry.date not in topic
            order = (1, entry.scope == "global", entry.kind == LOG, entry.path, entry.line)
            line = Line(item(entry, say, dated=dated), topic, order, [entry], True)
            summary = self._summary(entry, say, dated)
            if entry.step:
                text, steps = shown.in_full([entry], dated)
                is_long = len(text) > self.budget // 4
                # A long list of nothing but rules is no procedure: each holds without the others.
                if not (is_long and all(map(is_rule, steps))):
                    seen.update(step.id for step in steps)
                    line = Line(text, topic, (*order[:-1], steps[0].line), steps, True)
                    summary = ""
            if summary:
                yield line._replace(text=summary, entries=[entry], whole=False, key=entry.id)
                fuller += [line._replace(key=entry.id)] if entry.shape != "summary" and are_rules else []
            else:
                yield line
        yield from fuller

    def _holds(self, entry: Entry) -> bool:
        """Whether a note may be shown. One that is overturned only is if the host gives it, and then corrected."""
        return not is_overturned(self.view, entry) or entry.id in self._to_correct

    def overview(self, say: Phrases, shown: Shown) -> Iterator[Line]:
        return self._lines(filter(self._holds, self._overview.values()), say, shown)

    def _as_it_stands(self, rule: Entry) -> Entry:
        """A rule; or what the user said in its place, if that makes all of it false."""
        newer = newer_than(self.view, rule) if rule.refuted and rule.id not in self._to_correct else None
        return newer if newer and newer.origin == "user" else rule

    @cached_property
    def every_rule(self) -> list[Entry]:
        """The rules that the host does not give itself, the most important first."""
        ranked = {*self.given, *(entry.id for entry in self.entries)}
        is_cut = self.view.index.totals["standing"] > self.budget // 30  # then only the likeliest were ranked
        others = [entry for entry in self.view.standing(STANDING_TYPES) if entry.id not in ranked] if is_cut else []
        return [self._as_it_stands(entry) for entry in self.entries + others if is_rule(entry) and not _link_in(entry)]

    def rules(self, say: Phrases, shown: Shown) -> Iterator[Line]:
        return self._lines(self.every_rule, say, shown, are_rules=True)

    def notes(self, say: Phrases, shown: Shown) -> Iterator[Line]:
        """The other lasting entries: first what the user told the agent to remember, then the working commands."""
        others = [e for e in self.entries if not (is_rule(e) or e.type in IDENTITY_TYPES or e.id in self._overview)]
        others = [entry for entry in others if self._holds(entry) and not (_is_aside(entry) or _is_label(entry))]
        # The index names a long file, of which a few lines would say nothing.
        sizes = Counter(entry.path for entry in self.entries)
        others = [entry for entry in others if not _is_detail(entry) or sizes[entry.path] <= _SMALL_FILE]
        others.sort(key=lambda e: (not (_was_told(e) or e.id in self._to_correct), not e.is_recipe))
        return self._lines(others, say, shown)

    @property
    def told_chars(self) -> int:
        """About the room that the notes take which the user told the agent to remember."""
        return sum(len(entry.content) + 60 for entry in self.entries if _was_told(entry) and not is_rule(entry))
