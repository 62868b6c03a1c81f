"""A look back over a period: what it was about, what mattered, what changed and what is open."""

from collections import Counter
from datetime import date, timedelta
from itertools import islice

from ..core import validation
from ..core.entry import LOG, Entry
from ..core.scoring import score
from ..core.vocabulary import TIME_WINDOWS
from ..index.queries import View
from ..messages import tr
from ..results import Contradiction, Excerpt, Reflection
from ..search.graph import contradictions
from ..session import Session
from ..text.inference import is_finished, reports_work
from ..text.patterns import lazy
from ..text.prose import shorten
from ..text.sameness import essence
from ..text.secrets import masked
from ..text.terms import stem
from .topics import active_topics

_LISTED = 8
_OPEN_DAYS = 30
_LABEL = lazy(r"^(?:\[[ xX]\]\s*|✅\s*)?(?:[^:：\n]{1,20}[:：]\**\s*)?")


def _short(entry: Entry) -> Excerpt:
    return Excerpt(id=entry.id, type=entry.type, date=entry.date, content=shorten(entry.content, 200))


def _period(view: View, time_window: str, start_date: object, end_date: object) -> tuple[date, date]:
    days = TIME_WINDOWS[validation.choice("time_window", time_window, tuple(TIME_WINDOWS))]
    start, end = validation.period(start_date, end_date)
    if time_window == "recent" and not (start or end):
        end = view.day_range(until=view.today)[1]
    last = date.fromisoformat(end or max(view.today, start or ""))
    return date.fromisoformat(start) if start else last - timedelta(days - 1), last


def _is_open(task: Entry, day: date) -> bool:
    """Nobody ticks off a to-do in an old log, so there it counts for a month."""
    is_old = task.kind == LOG and (task.date or "") < str(day - timedelta(_OPEN_DAYS))
    return task.trusted and not (is_old or task.outdated_by or is_finished(task.content))


def _work_in(entry: Entry) -> tuple[str, ...]:
    """Its words as stems, without a checkbox or a label such as "TODO:"."""
    return tuple(stem(word.lower()) for word in essence(_LABEL.sub("", entry.content, 1)))


def open_tasks(view: View, day: date) -> list[Entry]:
    """The tasks that are not ticked off, nor reported on a later day in their own words."""
    done: dict[tuple[str, ...], str] = {}
    for entry in reversed(view.between(str(day - timedelta(_OPEN_DAYS)), str(day))):
        if is_finished(entry.content) or reports_work(entry.content):
            words = _work_in(entry)
            done[words] = done[words[1:]] = entry.date or ""  # its first word may be the one that reports

    def is_done(task: Entry) -> bool:
        return (task.date or "") < done.get(_work_in(task), "")

    return list(islice((task for task in view.tasks() if _is_open(task, day) and not is_done(task)), 20))


def reflect(session: Session, time_window: str, start_date: object, end_date: object) -> Reflection:
    view = session.view
    first, last = _period(view, time_window, start_date, end_date)
    entries = view.between(str(first), str(last))
    before = view.between(str(first - (last - first) - timedelta(1)), str(first - timedelta(1)))
    ids = {entry.id for entry in entries}
    topics, faded = active_topics(entries, before)
    top = sorted((entry for entry in entries if not entry.state), key=lambda entry: -score(entry, str(last)))
    disagreeing = [(a, b) for a, b in contradictions(view) if {a.id, b.id} & ids]
    replaced = [entry for entry in view.superseded() if entry.replaced_by in ids]
    result = Reflection(
        start_date=str(first),
        end_date=str(last),
        total=len(entries),
        topics=topics,
        faded_topics=faded,
        top_memories=[_short(entry) for entry in top[:_LISTED]],
        types=dict(Counter(entry.type for entry in entries).most_common()),
        contradictions=[Contradiction(older=_short(a), newer=_short(b)) for a, b in disagreeing[:_LISTED]],
        superseded=[Excerpt(**_short(entry), replaced_by=entry.replaced_by) for entry in replaced[:20]],
        open_tasks=[_short(entry) for entry in open_tasks(view, last)],
        narrative=None,
    )
    if entries and session.chat_model:
        result.narrative = _narrative(session, result)
    return result


def _narrative(session: Session, result: Reflection) -> str | None:
    private = [entry.id for entry in session.view.private()]
    data = {
        key: [item for item in result[key] if not any(entry_id in str(item) for entry_id in private)]
        for key in ("top_memories", "contradictions", "superseded", "open_tasks")
    }
    data |= {} if private else {"topics": result.topics}
    paragraphs = session.ask_or_notify("reflect", data, "paragraphs", tr("There is no narrative"))
    return masked("\n\n".join(part for part in paragraphs if isinstance(part, str))[:4000]) or None
