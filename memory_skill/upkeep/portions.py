"""What the judge reads next: entries that it has not studied, with those that they may overturn or be overturned by."""

from collections.abc import Iterable, Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from ..conversations.messages import cut
from ..core.entry import LOG, PROJECT, RETIRED, Entry
from ..entries.dedup import nearest
from ..entries.placement import title_of
from ..index.instructions import instructions_of
from ..results import Candidate
from ..session import Session
from ..text.patterns import MASK
from ..text.secrets import masked

LARGEST = 90_000
"""In bytes. A model that is given more reads it less well."""
NEW_SHARE, _SHARE_OF_LINES = 0.7, 0.08
_NEW_BYTES, _KNOWN_BYTES, _KEYS_BYTES = 8000, 360, 40
_MOST_SEARCHES, _NEAREST = 100, 8
_MOST_LASTING = 60


class Portion(NamedTuple):
    """One request's worth of reading."""

    new: list[Entry]
    known: list[Entry]
    shown: list[Candidate]
    """Both, as the judge is given them."""
    lines: list[dict[str, str]]
    """The nearest lines of the instruction files."""
    is_latest: bool
    """Whether it holds the newest log, and so shows where the project stands."""


def _may_be_sent(entry: Entry, scope: str) -> bool:
    is_open = entry.trusted and not entry.private and MASK not in entry.content
    return is_open and not entry.state and entry.kind != RETIRED and entry.scope == scope


def _topic(entry: Entry) -> str:
    return " / ".join(filter(None, ["" if entry.kind == LOG else Path(entry.path).name, title_of(entry)]))


def _section(entry: Entry) -> tuple[str, tuple[str, ...]]:
    return entry.path, entry.heading[:1]


def _fitting(entries: Iterable[Entry], longest: int, room: float) -> tuple[list[Entry], float]:
    """The first entries that fit in `room` bytes when each is cut to `longest`, and the room that is left."""
    taken, topics = [], set()
    for entry in entries:
        topic = entry.date, _topic(entry)
        size = len(cut(entry.content, longest).encode()) + _KEYS_BYTES
        size += 0 if topic in topics else len(topic[1].encode()) + _KEYS_BYTES
        if size > room:
            break
        room -= size
        taken.append(entry)
        topics.add(topic)
    return taken, room


def _in_turn(lists: Iterable[Sequence[Entry]]) -> list[Entry]:
    """The first of each list, then the second of each, and so on."""
    return [entry for _, entry in sorted((pair for each in lists for pair in enumerate(each)), key=lambda p: p[0])]


def _to_compare(session: Session, scope: str, new: list[Entry]) -> list[Entry]:
    """The entries that the new ones may be at odds with, the likeliest first.

    Words find them at any age. Long-term notes come too, since what overturns a rule may share no word with it.
    """
    view, own = session.view, {entry.id for entry in new}

    def others(entries: Iterable[Entry]) -> list[Entry]:
        return [entry for entry in entries if entry.id not in own and _may_be_sent(entry, scope)]

    sections = [list(run) for _, run in groupby(new, _section)]
    subjects = [[entry] for entry in new] if len(new) <= _MOST_SEARCHES else sections[:_MOST_SEARCHES]
    near = []
    for subject in subjects:
        words = " ".join([title_of(subject[0]), *(entry.content for entry in subject)])
        near.append(others(nearest(session, words, _NEAREST + 2 * len(subject) + 10))[:_NEAREST])
    numbers = (view.number_of(section[0].id) for section in sections if section[0].in_task)
    rest_of_tasks = [entry for n in numbers if n is not None for entry in others(view.group_of(n).values())]
    lasting = sorted(others(view.lasting(_MOST_LASTING)), key=lambda entry: -entry.importance)[:_MOST_LASTING]
    nearest_first = _in_turn(near)
    ordered = rest_of_tasks + _in_turn([nearest_first[::2], nearest_first[1::2], lasting])
    return list({entry.id: entry for entry in ordered}.values())


def _lines_near(session: Session, entries: list[Entry], room: float) -> list[dict[str, str]]:
    """The instruction lines that fit in `room` bytes: the nearest to each entry, then the second nearest, and so on."""
    instructions = instructions_of(session.index)
    ranked = [pair for e in entries if e.scope == PROJECT for pair in enumerate(instructions.near(e.content))]
    texts = {line.id: f"{line.topic}\n{line.text}".strip() for _, line in sorted(ranked, key=lambda pair: pair[0])}
    lines = []
    for line_id, text in texts.items():
        size = len(f'{{"id": "{line_id}", "text": "{text}"}}, '.encode())
        if size <= room and MASK not in masked(text):
            lines.append({"id": line_id, "text": text})
            room -= size
    return lines


def _shown(new: list[Entry], known: list[Entry], longest: int) -> list[Candidate]:
    """The entries in the order of their days. A topic and a date are given only where they change."""
    shown, own = [], {entry.id for entry in new}
    ordered = sorted(new + known, key=lambda e: (e.date or "" if e.kind == LOG else "", e.path, e.line))
    for (day, topic), run in groupby(ordered, lambda entry: (entry.date, _topic(entry))):
        for place, entry in enumerate(run):
            candidate = Candidate(id=entry.id, content=cut(entry.content, longest if entry.id in own else _KNOWN_BYTES))
            if not place:
                candidate.update({"topic": topic, "date": day} if day else {"topic": topic})
            if entry.id not in own:
                candidate.known = True
            shown.append(candidate)
    return shown


def next_portion(session: Session, scope: str, room: int, most: int, since: str = "") -> Portion:
    """Up to `most` unstudied entries in `room` bytes. With `since`, older logs are left for later."""
    room = min(room, LARGEST)
    longest, waiting = min(_NEW_BYTES, room // 4), session.view.unstudied(scope, most + 1, since)
    new, left = _fitting(waiting[:most], longest, room * NEW_SHARE)
    if len(new) < len(waiting):  # a task is read whole, if it fits at all
        new = [entry for entry in new if _section(entry) != _section(waiting[len(new)])] or new or waiting[:1]
    if not new:
        return Portion([], [], [], [], is_latest=False)
    spare = 1 - NEW_SHARE - _SHARE_OF_LINES
    known, _ = _fitting(_to_compare(session, scope, new), _KNOWN_BYTES, room * spare + min(left, room * 0.05))
    last_logged = session.view.recently_logged(1, 1)
    is_latest = not last_logged or any(entry.kind == LOG and entry.date == last_logged[0].date for entry in new)
    lines = _lines_near(session, new + known, room * _SHARE_OF_LINES)
    return Portion(new, known, _shown(new, known, longest), lines, is_latest)
