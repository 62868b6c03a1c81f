"""A look back over a period: what it was about, what mattered, what changed and what is open."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import date, timedelta
from itertools import islice
from math import log

from ..core import validation
from ..core.entry import LOG, Entry, score
from ..core.vocabulary import GENERIC_TITLES, TIME_WINDOWS
from ..index.queries import View
from ..messages import tr
from ..results import Contradiction, Excerpt, Reflection, Topic
from ..search.graph import contradictions
from ..session import Session
from ..text.patterns import lazy
from ..text.prose import shorten
from ..text.sameness import essence
from ..text.secrets import masked
from ..text.structure import heading_type, is_finished, reports_work
from ..text.terms import STOP_CHARACTERS, is_ideographic, run_terms, runs, stem, worth

_ACTIVE, _FADED = 8, 5
_SAMPLE = 3000
_OPENING = 300
_TELLING = 0.5
"""The least worth of a word that can be a topic. Everyday words have less."""
_NEARLY_ALL = 0.75
_LONGEST_PHRASE = 12
# A time or number before a title, and what is in brackets after it.
_ASIDE = lazy(r"^[\d\W]+|[(（][^()（）]{0,60}[)）]")


class _Subjects:
    """Counts what entries are about: each one's tags and its task or, without a task, the words of its opening."""

    def __init__(self, entries: list[Entry]) -> None:
        self.counts = Counter[str]()
        self._named: set[str] = set()
        self._openings: list[str] = []
        for entry in entries[:_SAMPLE]:
            names = {*entry.tags, task} if (task := _task(entry)) else set(entry.tags)
            words = [] if task else runs(entry.content[:_OPENING])
            self._named |= names
            self._openings.append(" ".join(words))
            self.counts.update(names.union(*map(_topic_words, words)))

    def distinct(self, ranked: Iterable[str]) -> Iterator[tuple[str, str]]:
        """Each subject with the name to show. Pairs of characters that belong to one phrase are one subject."""
        shown: list[str] = []
        for subject in ranked:
            name = subject
            if subject not in self._named and is_ideographic(subject):
                # A pair that occurs once, or overlaps a more frequent word, may straddle two words.
                overlaps = any(subject in word or subject[0] == word[-1] or subject[-1] == word[0] for word in shown)
                if overlaps or self.counts[subject] < 2:
                    continue
                name = self._phrase(subject)
            if name not in shown:
                shown.append(name)
                yield subject, name

    def _phrase(self, word: str) -> str:
        """The Chinese phrase around a pair of characters: it grows by those that nearly always stand next to it."""
        texts = [text for text in self._openings if word in text]
        while len(word) < _LONGEST_PHRASE:
            sides = (rf"\S{re.escape(word)}", rf"{re.escape(word)}\S")
            longer = Counter(found for text in texts for side in sides for found in set(re.findall(side, text)))
            least = max(2, _NEARLY_ALL * len(texts))
            usual = [found for found, count in longer.items() if count >= least and STOP_CHARACTERS.isdisjoint(found)]
            if not usual:
                break
            word = min(usual)
        return word


def _task(entry: Entry) -> str:
    """The title of the task under which the entry was logged, if there is one."""
    title = entry.heading[0] if entry.kind == LOG and entry.heading else ""
    if not title or title in GENERIC_TITLES or heading_type(title):
        return ""
    return shorten(_ASIDE.sub("", title).strip(), 40)


def _topic_words(run: str) -> list[str]:
    terms = run_terms(run)
    if is_ideographic(run):
        return [term for term in terms if worth(term) >= _TELLING]
    is_word = len(run) > 2 and run[0].isalpha() and not run.endswith("ed")
    return [run.lower()] if is_word and terms and worth(terms[0]) >= _TELLING else []


def active_topics(now: list[Entry], before: list[Entry]) -> tuple[list[Topic], list[str]]:
    """What the entries are about, with its trend; and what was a topic before and no longer is."""
    current, past = _Subjects(now), _Subjects(before)
    counts, earlier = current.counts, past.counts
    tags = {tag for entry in now for tag in entry.tags}

    def weight(subject: str) -> tuple[float, str]:
        # A word in nearly every entry is the project's name, not a topic.
        return -counts[subject] * log(1 + len(now) / counts[subject]) * (2 if subject in tags else 1), subject

    recurring = (subject for subject, count in counts.items() if count > 1 or len(now) < 4 or subject in tags)
    topics = []
    for subject, name in islice(current.distinct(sorted(recurring, key=weight)), _ACTIVE):
        count, was = counts[subject], earlier[subject]
        trend = "new" if not was else "rising" if count > 1.5 * was else "falling" if was > 1.5 * count else "steady"
        topics.append(Topic(topic=name, count=count, before=was, trend=trend))
    gone = (subject for subject, count in earlier.items() if count > 1 and subject not in counts)
    faded = past.distinct(sorted(gone, key=lambda subject: (-earlier[subject], subject)))
    return topics, [name for _, name in islice(faded, _FADED)]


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
    """Whether a task still counts on that day. Nobody ticks off a to-do in an old log, so there it counts a month."""
    is_old = task.kind == LOG and (task.date or "") < str(day - timedelta(_OPEN_DAYS))
    return task.trusted and not (is_old or task.outdated_by or is_finished(task.content))


def _work_in(entry: Entry) -> tuple[str, ...]:
    """The entry's words as stems, without a checkbox or a label such as "TODO:"."""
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
