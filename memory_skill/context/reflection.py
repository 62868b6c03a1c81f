"""A look back over a period: what it was about, what mattered, what changed and what is open."""

from __future__ import annotations

import json
from collections import Counter
from datetime import date, timedelta
from math import log

from ..core import validation
from ..core.entry import Entry
from ..core.errors import ModelError
from ..core.results import Result
from ..core.scoring import score
from ..core.vocabulary import GENERIC_TITLES, TIME_WINDOWS
from ..index.queries import LIVE, PRESENT, Catalog
from ..language.inference import is_finished
from ..language.prose import shorten
from ..language.terms import FRAMING, STOP_CHARACTERS, is_ideographic, run_terms, runs
from ..search.graph import graph_of

_LISTED = 8
_SAMPLE = 3000


def _subjects(entry: Entry) -> set[str]:
    """Its tags, and the words of its heading and opening."""
    found = set(entry.tags)
    for run in runs(
        " ".join([*(title for title in entry.heading[:1] if title not in GENERIC_TITLES), entry.content[:300]])
    ):
        if is_ideographic(run):
            found.update(
                term
                for term in run_terms(run)
                if len(term) == 2 and STOP_CHARACTERS.isdisjoint(term) and term not in FRAMING
            )
        elif (
            len(run) > 2
            and run[0].isalpha()
            and not run.endswith("ed")
            and (found_terms := run_terms(run))
            and found_terms[0] not in FRAMING
        ):
            found.add(run.lower())
    return found


def active_topics(now: list[Entry], before: list[Entry]) -> tuple[list[dict[str, object]], list[str]]:
    """What the entries are about, with its trend; and what was a topic before and no longer is."""
    counts, earlier = (
        Counter(subject for entry in entries[:_SAMPLE] for subject in _subjects(entry)) for entries in (now, before)
    )
    tags = {tag for entry in now for tag in entry.tags}

    def weight(subject: str) -> tuple[float, str]:
        # A word in nearly every entry is the project's name, not a topic.
        return -counts[subject] * log(1 + len(now) / counts[subject]) * (2 if subject in tags else 1), subject

    ranked = sorted(
        (subject for subject, count in counts.items() if count > 1 or len(now) < 4 or subject in tags), key=weight
    )
    chosen: list[str] = []
    for subject in ranked[: 5 * _LISTED]:
        # A bigram that overlaps a more frequent one straddles two words.
        overlaps = is_ideographic(subject) and any(subject[0] == word[-1] or subject[-1] == word[0] for word in chosen)
        if len(chosen) < _LISTED and (subject in tags or not overlaps):
            chosen.append(subject)
    topics: list[dict[str, object]] = []
    for subject in chosen:
        count, was = counts[subject], earlier[subject]
        trend = "new" if not was else "rising" if count > 1.5 * was else "falling" if was > 1.5 * count else "steady"
        topics.append({"topic": subject, "count": count, "before": was, "trend": trend})
    faded = sorted(
        (subject for subject, count in earlier.items() if count > 1 and subject not in counts),
        key=lambda subject: (-earlier[subject], subject),
    )
    return topics, faded[:5]


def _short(entry: Entry) -> dict[str, object]:
    return {"id": entry.id, "type": entry.type, "date": entry.date, "content": shorten(entry.content, 200)}


def contradictions(catalog: Catalog) -> list[tuple[Entry, Entry]]:
    """Pairs of live entries that disagree, the older first."""
    marked = catalog.select(f"{LIVE} AND (outdated_by IS NOT NULL OR contested_by IS NOT NULL)")
    pairs = [(entry.id, str(entry.outdated_by)) for entry in marked]
    pairs += [
        (edge.target, edge.source) for edge in graph_of(catalog).edges if edge.relation in ("contradicts", "disputes")
    ]
    found = [catalog.many(pair) for pair in dict.fromkeys(pairs)]
    return [(pair[0], pair[1]) for pair in found if len(pair) == 2 and not pair[0].state and not pair[1].state]


def _period(catalog: Catalog, time_window: str, start_date: object, end_date: object) -> tuple[date, date]:
    days = TIME_WINDOWS[validation.choice("time_window", time_window, tuple(TIME_WINDOWS))]
    start, end = validation.period(start_date, end_date)
    if time_window == "recent" and not (start or end):
        end = catalog.rows("max(day)", f"day <= :today AND {PRESENT}")[0][0]
    last = date.fromisoformat(end or max(catalog.today, start or ""))
    return date.fromisoformat(start) if start else last - timedelta(days - 1), last


def reflect(catalog: Catalog, time_window: str, start_date: object, end_date: object) -> Result:
    first, last = _period(catalog, time_window, start_date, end_date)
    between = f"day BETWEEN :first AND :last AND {PRESENT} AND trusted"
    order = "ORDER BY day DESC, path, line"
    entries = catalog.select(between, order, first=str(first), last=str(last))
    before = catalog.select(
        between, order, first=str(first - (last - first) - timedelta(1)), last=str(first - timedelta(1))
    )
    ids = {entry.id for entry in entries}
    topics, faded = active_topics(entries, before)
    top = sorted((entry for entry in entries if not entry.state), key=lambda entry: -score(entry, str(last)))[:_LISTED]
    tasks = [entry for entry in catalog.select(f"type = 'task' AND {LIVE}", order) if not is_finished(entry.content)]
    replaced = catalog.select(f"derived AND replaced_by IS NOT NULL AND {PRESENT}")
    result = Result(
        start_date=str(first),
        end_date=str(last),
        total=len(entries),
        topics=topics,
        faded_topics=faded,
        top_memories=[_short(entry) for entry in top],
        types=dict(Counter(entry.type for entry in entries).most_common()),
        contradictions=[
            {"older": _short(a), "newer": _short(b)} for a, b in contradictions(catalog) if {a.id, b.id} & ids
        ][:_LISTED],
        superseded=[
            _short(entry) | {"replaced_by": entry.replaced_by} for entry in replaced if entry.replaced_by in ids
        ][:20],
        open_tasks=[_short(entry) for entry in tasks[:20]],
        narrative=None,
    )
    if entries:
        result["narrative"] = _narrative(catalog, result)
    return result


def _narrative(catalog: Catalog, result: Result) -> str | None:
    from ..capture.model_gate import chat_model
    from ..core.secrets import masked
    from ..models.chat import ask
    from ..models.replies import list_in
    from ..storage.errorlog import log_error
    from ..storage.paths import template_text

    if (model := chat_model(catalog)) is None:
        return None
    private = [entry_id for (entry_id,) in catalog.rows("id", "private")]
    lists = ("top_memories", "contradictions", "superseded", "open_tasks")
    data = {
        key: [item for item in result[key] if not any(entry_id in str(item) for entry_id in private)] for key in lists
    }
    data |= {} if private else {"topics": result.topics}
    try:
        reply = ask(model, template_text("prompts/reflect.md"), json.dumps(data, ensure_ascii=False))
        return (
            masked("\n\n".join(part for part in list_in(reply, "paragraphs") if isinstance(part, str))[:4000]) or None
        )
    except ModelError as error:
        log_error("reflect", error)
        catalog.notify(f"There is no narrative, because {error}.")
        return None
