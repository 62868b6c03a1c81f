"""The last days' logs, with each task summed up by how it ended."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from ..core.entry import Entry
from ..core.vocabulary import GENERIC_TITLES, RULE_TYPES
from ..core.wrappers import quoted
from ..text import roles
from ..text.prose import sentences, shorten
from .brief_lines import Line, Shown, indented, item
from .bullets import Phrases, dated_text, notes_on, topic_of

_LEAD_OF_A_DAY = 4
"""A day gets this many lines before the day before it gets its first."""
_LONGEST_WHOLE, _LONGEST_OUTCOME = 240, 130
_BUDGET_PER_TASK = 400
_MOST_NOTES = 3
_TELLING = (roles.PROBLEM, roles.ROUTINE, "", roles.CAUSE, roles.CAUTION, roles.FIX, roles.OUTCOME)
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
    sections = {heading: roles.role_of("", heading[1:]) for heading in {entry.heading for entry in task}}
    # What was tried and undone is not how it ended.
    undone = max((n for n, entry in enumerate(task) if roles.shows(entry.content, "undone")), default=-1)
    for entry in task[undone + 1 :] or task[-1:]:
        text = entry.content
        is_prose = entry.shape == "paragraph" and "\n" not in text
        parts = sentences(text) if is_prose and len(text) > longest else text.split("\n")
        section = roles.OUTCOME if entry.type == "decision" else sections[entry.heading]
        for n, part in enumerate(parts):
            label = roles.label_role(part) if ":" in part or "：" in part or "**" in part else ""
            if n and not (label or is_prose):
                continue
            rest = " ".join(parts[n:])
            warns = entry.type in RULE_TYPES or (is_prose and roles.warns(part))
            role = label or section or (roles.CAUTION if warns else roles.FIX if roles.shows(part, "settled") else "")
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
    topic = topic_of(roles.task_title(entry.heading), 80)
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
