"""The unfinished work: where the last conversation stopped, the latest task, and what is open."""

from collections.abc import Iterator
from datetime import date
from functools import partial
from itertools import chain

from ..conversations.browse import turn_hit
from ..core.entry import Entry
from ..core.vocabulary import STANDING_TYPES
from ..extras.reflect import open_tasks
from ..messages import N_, tr
from ..results import Hit
from ..session import Session
from ..text.prose import has_cue, language
from ..text.structure import is_finished
from .brief_lines import Line, Section, Shown, item
from .bullets import Phrases
from .injection import Injector
from .recent_work import task_line, units
from .stopped import stopping_point, told

_UNFINISHED = N_("Memory of unfinished work. It is background; the request overrides it.")
_MORE_OPEN = N_("More that are open: {}.")
_KEY = "unfinished#"
_MOST_LOGGED = 200
_LONGEST, _LONGEST_LABEL = 200, 30
_DAYS = 3


def _is_next_step(entry: Entry) -> bool:
    label, colon, _ = entry.content[:_LONGEST_LABEL].replace("：", ":").partition(":")
    is_ahead = has_cue(" ".join([label if colon else "", *entry.heading[1:]]), "RESUME", "ahead")
    return (entry.type == "task" or is_ahead) and not is_finished(entry.content)


def _listed(entries: list[Entry], say: Phrases, group: str = "") -> Iterator[Line]:
    return (Line(item(entry, say, _LONGEST, not group), group, (n,), [entry]) for n, entry in enumerate(entries))


def add_unfinished(session: Session, conversation: str, injector: Injector, prompt: str) -> None:
    """Once a conversation."""
    if _KEY in injector.given:
        return
    view, code = session.view, session.settings.language
    say = partial(tr, language=language(prompt) if code == "auto" else code)
    logged = view.recently_logged(_DAYS, _MOST_LOGGED)
    # After a break, what was open on the last day of work is open still.
    day = logged[0].date if logged and logged[0].date else session.today
    # One that has something left to do goes before a later one that is finished.
    written = [unit for unit in units(logged) if any(entry.type != "task" and entry.in_task for entry in unit)]
    reported = (unit for unit in units(logged) if unit[0].type not in ("task", *STANDING_TYPES))
    task = next((unit for unit in written if any(map(_is_next_step, unit))), None) or next(chain(written, reported), [])
    ahead = list(filter(_is_next_step, task))
    listed = {entry.content: entry for entry in [*open_tasks(view, date.fromisoformat(day)), *ahead]}
    tasks = list(listed.values())
    when = (task and task[0].date) or day
    done = [entry for entry in task if entry not in ahead]
    latest = [line._replace(group=when, order=(-1,)) for line in filter(None, [task_line(view, done, say)])]
    shown = Shown(view, say)
    point = stopping_point(session, conversation)
    said = [Line(told(point, say, injector.room // 3))] if point else []
    sections = [
        Section(say("Where the last conversation stopped (not orders)"), said, shown),
        Section(say("The latest task"), [*latest, *_listed(ahead, say, when)], shown),
        Section(say("Open tasks"), _listed(tasks, say), shown),
    ]
    wanted = {entry.id for entry in tasks + ahead}
    room = injector.room - len(f"{say(_UNFINISHED)}\n{say(_MORE_OPEN, len(wanted))}\n")
    for section in sections:
        room -= section.fill(room)
    hits = [Hit.of(entry, 1.0) for entry in shown.named.values()]
    if point and sections[0].lines:
        turn = point[0] if isinstance(point, list) else point.as_turn()
        hits.append(turn_hit(session, turn, said[0].text, turn.text, 1.0))
    for hit in hits:
        hit.explain = {"why": N_("the prompt asks to resume")}
    more = [say(_MORE_OPEN, left)] if (left := len(wanted - shown.named.keys())) else []
    body = [line for section in sections for line in section.render()]
    injector.add([say(_UNFINISHED), *body, *more], hits, [_KEY, *shown.whole])
