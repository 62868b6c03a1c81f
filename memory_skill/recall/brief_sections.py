"""The lines that the brief's sections offer, best first: what lasts, the last days' logs, and the index to the rest."""

import os
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import groupby, takewhile
from pathlib import Path

from ..core.entry import LOG, LONG_TERM, PROJECT, TOPIC, Entry, score
from ..core.vocabulary import GENERIC_TITLES, IDENTITY_TYPES, RULE_TYPES, STANDING_TYPES
from ..core.wrappers import quoted
from ..index.queries import View
from ..text import lexicon, structure
from ..text.patterns import lazy, simplified
from ..text.prose import has_cue, sentences, shorten
from .brief_lines import Line, Shown, indented, item
from .bullets import Phrases, dated_text, given_before, notes_on, topic_of
from .identity import identity_texts

_LEAD_OF_A_DAY = 4
"""A day gets this many lines before the day before it gets its first."""
_LONGEST_WHOLE, _LONGEST_OUTCOME = 240, 130
_BUDGET_PER_TASK = 400
_MOST_NOTES = 3
_TELLING = (
    structure.PROBLEM,
    structure.ROUTINE,
    "",
    structure.CAUSE,
    structure.CAUTION,
    structure.FIX,
    structure.OUTCOME,
)
"""The parts of a write-up, by how much they say of its end."""


def units(entries: Iterable[Entry]) -> Iterator[list[Entry]]:
    """From the newest first: a task's entries together, since they mean little alone; any other entry by itself."""
    for (_, heading), run in groupby(entries, key=lambda entry: (entry.path, entry.heading[:1])):
        if heading and heading[0] not in GENERIC_TITLES:
            yield list(run)[::-1]
        else:
            yield from ([entry] for entry in run)


def _outcome(task: Sequence[Entry], longest: int) -> tuple[Entry, str]:
    """The entry that best says how it ended, and its text from that point on."""
    found: list[tuple[tuple[int, ...], Entry, str]] = []
    sections = {heading: structure.role_of("", heading[1:]) for heading in {entry.heading for entry in task}}
    # What was tried and undone is not how it ended.
    undone = max((n for n, entry in enumerate(task) if structure.shows(entry.content, "undone")), default=-1)
    for entry in task[undone + 1 :] or task[-1:]:
        text = entry.content
        is_prose = entry.shape == "paragraph" and "\n" not in text
        parts = sentences(text) if is_prose and len(text) > longest else text.split("\n")
        section = structure.OUTCOME if entry.type == "decision" else sections[entry.heading]
        for n, part in enumerate(parts):
            label = structure.label_role(part) if ":" in part or "：" in part or "**" in part else ""
            if n and not (label or is_prose):
                continue
            rest = " ".join(parts[n:])
            warns = entry.type in RULE_TYPES or (is_prose and structure.warns(part))
            role = (
                label
                or section
                or (structure.CAUTION if warns else structure.FIX if structure.shows(part, "settled") else "")
            )
            says_something = entry.type != "task" and not rest.rstrip("* ").endswith((":", "："))
            # Prose tells things in order, so its end is the outcome.
            closes = entry is task[-1] and is_prose and len(rest) <= longest and not role
            # Of two that are labelled alike, the later is the last word.
            place = len(found) if label else -len(found)
            found.append(((not entry.outdated_by, says_something, _TELLING.index(role), closes, place), entry, rest))
    _, entry, text = max(found, key=lambda each: each[0])
    return entry, "" if entry.shape == "row" and entry.heading else text and dated_text(entry, text)


def task_line(task: Sequence[Entry], say: Phrases, longest: int = _LONGEST_OUTCOME) -> Line:
    first = task[0]
    order = (first.path, first.line)
    if len(task) == 1 and len(first.content) <= _LONGEST_WHOLE and not first.step:
        topic = topic_of(first.heading[:1], 80)
        return Line(item(first, say, None, False, topic and f"{topic}: "), "", order, task, True)
    entry, text = _outcome(task, longest)
    topic = topic_of(structure.task_title(entry.heading), 80)
    notes = dict.fromkeys(note for each in (entry, *task) for note in notes_on(each, say))
    count = [say("{} entries", len(task))] if task[1:] else []
    summary = ": ".join(filter(None, [topic, shorten(text, longest).rstrip("…。.:：")]))
    text = quoted(f"- {summary}… [{'; '.join([*count, *list(notes)[:_MOST_NOTES], entry.id])}]")
    return Line(text, "", order, [entry], key=first.id)


def _in_full(task: Sequence[Entry], shown: Shown) -> Line:
    lines, entries = [quoted(f"- {topic_of(task[0].heading[:1], 80)}:")], []
    new = [entry for entry in task if entry.id not in shown.whole and not shown.repeats(entry)]
    for part, run in groupby(new, key=lambda entry: entry.heading[1:]):
        text, own = shown.in_full(list(run))
        lines.append(indented(f"{quoted(topic_of(part))}:\n{text}" if topic_of(part) else text))
        entries += own
    return Line("\n".join(lines), "", (task[0].path, task[0].line), entries, True, task[0].id)


def recent_lines(recent: list[Entry], today: str, budget: int, say: Phrases, shown: Shown) -> Iterator[Line]:
    """Summaries first, then fuller lines to take their place."""
    offers = [
        (position + _LEAD_OF_A_DAY * age, f"{day} ({say('today')})" if day == today else f"{day}", unit)
        for age, (day, entries) in enumerate(groupby(recent, key=lambda entry: entry.date))
        for position, unit in enumerate(units(entries))
    ]
    all_fits = sum(len(entry.content) + 30 for entry in recent) < budget * 0.5
    # A task that is logged twice is summed up from the later time.
    latest = {topic_of(unit[0].heading[:1]).casefold(): unit for _, _, unit in reversed(offers)}
    summarised: list[tuple[Line, list[Entry]]] = []
    for _, day, unit in sorted(offers, key=lambda offer: offer[0]):
        title, new = topic_of(unit[0].heading[:1]).casefold(), [e for e in unit if e.id not in shown.named]
        is_too_much = latest[title] is not unit or len(summarised) > budget // _BUDGET_PER_TASK
        if not new or (title and is_too_much and not all_fits):
            continue
        if new[0].step and not title:
            text, steps = shown.in_full(new)
            yield Line(text, day, (steps[0].path, steps[0].line), steps, True)
            continue
        yield (line := task_line(new, say)._replace(group=day))
        summarised += [] if line.whole else [(line, new)]
    for line, task in summarised:
        if not topic_of(task[0].heading[:1]):
            yield line._replace(text=item(task[0], say, dated=False), whole=True)
        elif (all_fits or not task[1:]) and (full := _in_full(task, shown)).entries:
            yield full._replace(group=line.group, key=line.key)


IDENTITY_SHARE = 0.15
_LINK = lazy(r"\[([^\]\n]{1,200})\]\(([^):\n]{1,200}\.md)\)[\s—–:：-]*(.*)")
_OVERVIEW_TITLES = {title.replace(" ", "") for title in lexicon.words("OVERVIEW_TITLES")}
_OVERVIEW_ENTRIES = 8
_LONGEST_OVERVIEW = 400
_DETAILS = ((200, 5), (24, 3), (16, 2), (12, 2), (8, 2), (6, 1), (4, 1), (2, 1), (0, 0))
"""How many topics and days are named one by one, from the most detailed index to the least."""


def _last_line_within(text: str, characters: int) -> int:
    return text.count("\n", 0, characters) + (len(text) <= characters)


def _link_in(entry: Entry) -> re.Match[str] | None:
    return _LINK.match(entry.content) if entry.kind == LONG_TERM and entry.content.startswith("[") else None


def _is_detail(entry: Entry) -> bool:
    """Part of a long topic file that a person wrote, as opposed to the file's summary."""
    return entry.kind == TOPIC and entry.shape not in ("file", "summary") and "id" not in entry.meta


def _is_aside(entry: Entry) -> bool:
    """A line in the log of a task, which only its wording makes look like a rule. Not one in a list of rules."""
    if entry.kind != LOG or not entry.in_task or entry.pinned or entry.type == "preference":
        return False
    return not has_cue(entry.heading[0], "RULE_LISTS", "any")


def _is_label(entry: Entry) -> bool:
    """It only leads in what follows it in a topic file."""
    return _is_detail(entry) and entry.content.partition("\n")[0].rstrip("*").endswith(":")


def is_rule(entry: Entry) -> bool:
    """Whether it is a standing rule of the user's. What the assistant concluded by itself never is."""
    is_standing = entry.type in STANDING_TYPES and not _is_aside(entry)
    may_be_rule = entry.origin != "assistant" and not _is_label(entry) and entry.type not in IDENTITY_TYPES
    return (is_standing or entry.pinned) and may_be_rule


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
        found = view.lasting(budget // 40 + 20)
        # The host does not show our marks.
        given = {entry.id: entry for entry in found if entry.end_line <= reach.get(entry.path, 0) and not entry.marks}
        # One whose correction the host leaves out is shown again, with the correction.
        self.given = {
            key: entry for key, entry in given.items() if all(newer.id in given for newer in given_before(view, entry))
        }
        """What the host injects itself."""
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
        value = score(entry, self.view.today) * (0.95 if entry.scope == "global" else 1)
        if _is_detail(entry):
            value *= 0.25 if is_further_detail or _is_label(entry) else 0.6
        elif _is_aside(entry):
            value *= 0.45
        elif entry.type not in STANDING_TYPES and entry.kind == LONG_TERM and "id" not in entry.meta:
            if self._is_contents and entry.shape == "paragraph":
                value *= 0.3
            else:
                value *= 1.1 if structure.warns(entry.content[:300]) else 0.96 ** min(place, 10)
        # Topic files keep the order in which MEMORY.md links to them, and a later rule is a newer one.
        linked = self._link_order.get(os.path.basename(entry.path), len(self._link_order))
        return -round(value, 2), linked, entry.path, -entry.line if entry.type in STANDING_TYPES else entry.line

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
        name, longest = os.path.basename(entry.path), max(self.budget // 8, 160)
        if entry.id in self._overview and entry.shape != "summary":
            return item(entry, say, min(longest, _LONGEST_OVERVIEW), dated) if len(entry.content) > longest else ""
        if entry.shape in ("file", "summary") and (caption := self._captions.get(name)):
            # The caption is the link's text, so the link's marks count too.
            notes = "; ".join(dict.fromkeys([*notes_on(entry, say), *notes_on(self._links[name], say), entry.id]))
            return quoted(f"- {shorten(caption, 170).rstrip('…')}… [{notes}]")
        return item(entry, say, min(longest, 170), dated) if len(entry.content) > longest else ""

    def _lines(self, entries: Iterable[Entry], say: Phrases, shown: Shown) -> Iterator[Line]:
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
                    summary = f"- {say('{} numbered steps, not shown…', len(steps))} [{entry.id}]" if is_long else ""
            if summary:
                yield line._replace(text=summary, entries=[entry], whole=False, key=entry.id)
                fuller += [line._replace(key=entry.id)] if entry.shape != "summary" else []
            else:
                yield line
        yield from fuller

    def overview(self, say: Phrases, shown: Shown) -> Iterator[Line]:
        return self._lines(self._overview.values(), say, shown)

    def rules(self, say: Phrases, shown: Shown) -> Iterator[Line]:
        return self._lines(filter(is_rule, self.entries), say, shown)

    def facts(self, say: Phrases, shown: Shown) -> Iterator[Line]:
        others = (e for e in self.entries if not (is_rule(e) or e.type in IDENTITY_TYPES or e.id in self._overview))
        return self._lines(others, say, shown)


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
        self.leave_out((), ())

    def leave_out(self, named: Collection[Entry], labels: Collection[str]) -> Counter[str]:
        """Drop the topics that the brief has named. Returns how many more entries there are under each label."""
        counts = Counter((entry.path, "\n".join(entry.heading)) for entry in named)
        files = {entry.path for entry in named if entry.shape == "summary"}
        more: Counter[str] = Counter()
        self._topics: dict[tuple[str, str], tuple[int, str]] = {}
        for path, scope, heading, count, entry_id, only_links in self._rows:
            if counts[path, heading] and (label := topic_of(tuple(heading.split("\n")))) in labels and label:
                more[label] += max(count - counts[path, heading], 0)
                continue
            if counts[path, heading] >= count or path in files or (only_links and len(self._rows) > 8):
                continue  # the files that links lead to are listed
            name = os.path.splitext(os.path.basename(path))[0]
            place = "MEMORY.md" if name.upper() == "MEMORY" else "*.md"
            topic = (
                f"{self._say('global')} {place}" if scope == "global" else place,
                heading.partition("\n")[0] or name if place == "MEMORY.md" else name,
            )
            known = self._topics.get(topic, (0, entry_id))
            self._topics[topic] = (known[0] + count, known[1])
        return more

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
