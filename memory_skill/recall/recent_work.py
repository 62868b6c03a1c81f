"""The brief's lines on where the work stands: one for each of the latest tasks."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from ..core.entry import Entry
from ..core.vocabulary import GENERIC_TITLES
from ..core.wrappers import quoted
from ..index.queries import View
from ..text import structure
from ..text.patterns import lazy
from ..text.prose import sentences, size
from .brief_lines import Line, Shown, indented, item
from .bullets import Phrases, dated_text, is_overturned, notes_on, topic_of

_LEAD_OF_A_DAY = 4
"""A day gets this many lines before the day before it gets its first."""
_LONGEST, _FEWEST_WORDS = 240, 4
_MOST_TASKS = 12
_KEY = lazy(r"\W{0,4}[^:：\n]{1,30}(?::\W{0,2}\s|：)")
_SHORT_LOGS = 1500
"""Recent logs of up to this length are given whole, as far as there is room."""


def units(entries: Iterable[Entry]) -> Iterator[list[Entry]]:
    """From the newest first: a task's entries together, since they mean little alone; any other entry by itself."""
    for (_, heading), run in groupby(entries, key=lambda entry: (entry.path, entry.heading[:1])):
        if heading and heading[0] not in GENERIC_TITLES:
            yield list(run)[::-1]
        else:
            yield from ([entry] for entry in run)


def _statement(entry: Entry) -> str:
    """An entry, or its opening sentence if it is long. Empty for a row, a lead-in, or a key with a bare value."""
    text = entry.content
    if len(text) > _LONGEST or "\n" in text:
        text = next(iter(sentences(text)), "")
    key = _KEY.match(text)
    is_short = size(text[key.end() if key else 0 :]) < _FEWEST_WORDS
    is_fix = structure.role_of(text, entry.heading[1:]) == structure.FIX
    is_scrap = is_short and (key or entry.in_task) and not (is_fix or "id" in entry.meta)
    is_lead_in = text.rstrip("* ").endswith((":", "："))
    return (
        ""
        if is_scrap
        or is_lead_in
        or len(text) > _LONGEST
        or text.endswith(tuple(",，、"))
        or entry.shape in ("row", "block")
        else text
    )


def _telling(view: View, task: Sequence[Entry]) -> Entry | None:
    """The entry that says most of a task: one with a cue, its fix or outcome, or prose that opens or closes it."""
    cued = view.cues_of(task)
    # What was tried and undone is not how it ended.
    undone = max((n for n, entry in enumerate(task) if structure.shows(entry.content, "undone")), default=-1)
    found: list[tuple[tuple[int, ...], Entry]] = []
    for place, entry in list(enumerate(task))[undone + 1 :]:
        label = structure.OUTCOME if entry.type == "decision" else structure.label_role(entry.content)
        role = structure.role_of(entry.content, entry.heading[1:])
        ending = 2 if label == structure.OUTCOME else role == structure.FIX
        is_summary = not role and (
            place == undone + 1 > 0 or (entry.shape == "paragraph" and place in (0, len(task) - 1))
        )
        if (entry.id in cued or ending or is_summary) and _statement(entry):
            # Of two that are labelled alike, the later is the last word.
            found.append(((entry.id in cued, ending, place if label else -place), entry))
    return max(found, key=lambda each: each[0])[1] if found else None


def task_line(view: View, task: Sequence[Entry], say: Phrases) -> Line | None:
    """A task's title, with one whole statement if it has a telling one. None if nothing in it holds or reads alone."""
    task = [entry for entry in task if not is_overturned(view, entry)]
    if not task:
        return None
    first, title = task[0], topic_of(task[0].heading[:1], 80)
    order, entry = (first.path, first.line), _telling(view, task) if task[1:] else first
    text = _statement(entry) if entry else ""
    if entry and text == entry.content and not task[1:]:
        return Line(item(entry, say, None, False, title and f"{title}: "), "", order, [entry], True)
    if not (title or text):
        return None
    named = entry if entry and text else first
    said = ": ".join(filter(None, [title, text and dated_text(named, text)])).rstrip("。.")
    notes = [*([say("{} entries", len(task))] if task[1:] else []), *notes_on(named, say, not text), named.id]
    return Line(quoted(f"- {said}… [{'; '.join(notes)}]"), "", order, [named], key=first.id)


def _in_full(view: View, task: Sequence[Entry], shown: Shown, summary: Line) -> Line:
    """A task's statements and steps, to take the place of its summary."""
    told = [e for e in task if (e.step or _statement(e)) and not (is_overturned(view, e) or shown.repeats(e))]
    lines, entries = [quoted(f"- {topic_of(task[0].heading[:1], 80)}:")], []
    for part, run in groupby(told, key=lambda entry: entry.heading[1:]):
        text, own = shown.in_full(list(run))
        lines.append(indented(f"{quoted(topic_of(part))}:\n{text}" if topic_of(part) else text))
        entries += own
    return summary._replace(text="\n".join(lines), entries=entries, whole=True) if entries else summary


def recent_lines(view: View, recent: list[Entry], say: Phrases, shown: Shown) -> Iterator[Line]:
    """The latest first. A task that is logged twice is given from the later time."""
    offers = [
        (position + _LEAD_OF_A_DAY * age, f"{day} ({say('today')})" if day == view.today else f"{day}", unit)
        for age, (day, entries) in enumerate(groupby(recent, key=lambda entry: entry.date))
        for position, unit in enumerate(units(entries))
    ]
    latest = {topic_of(unit[0].heading[:1]).casefold(): unit for _, _, unit in reversed(offers)}
    tasks: list[tuple[list[Entry], Line]] = []
    for _, day, unit in sorted(offers, key=lambda offer: offer[0]):
        title, new = topic_of(unit[0].heading[:1]).casefold(), [e for e in unit if e.id not in shown.named]
        if not new or (title and (latest[title] is not unit or len(tasks) == _MOST_TASKS)):
            continue
        if new[0].step and not title:
            text, steps = shown.in_full(new)
            yield Line(text, day, (steps[0].path, steps[0].line), steps, True)
        elif line := task_line(view, new, say):
            yield (line := line._replace(group=day))
            tasks += [(new, line)] if title and not line.whole else []
    if sum(len(entry.content) for entry in recent) <= _SHORT_LOGS:
        yield from (_in_full(view, task, shown, line) for task, line in tasks)
