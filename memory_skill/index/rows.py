"""One file's rows in the index. Secrets and invisible text are taken out here, so no answer from it holds any."""

from __future__ import annotations

import itertools
import json
import sqlite3
from array import array
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import date
from functools import lru_cache, partial
from typing import Any

from ..core.entry import GLOBAL, LOG, LONG_TERM, PROJECT, RETIRED, TOPIC, Cue, Entry, checksum_of
from ..core.errors import MARKS, TERMS
from ..core.fields import SEARCHED
from ..core.vocabulary import GENERIC_TITLES, SECTION_TITLES, STANDING_TYPES
from ..core.wrappers import hides_text, visible
from ..files.encoding import split_lines
from ..files.parser import Document
from ..files.paths import short_key
from ..messages import tr
from ..results import Problem
from ..text.dates import day_terms, deadline_in, find_periods, ordinal
from ..text.patterns import lazy
from ..text.secrets import masked
from ..text.similarity import keys_of, words_of
from ..text.structure import task_title
from ..text.terms import concepts_in, fold, search_terms, stems, terms
from . import triggers
from .database import (
    ASKS,
    COUNT_BITS,
    CURATED,
    FRAGMENT,
    GLOBAL_SCOPE,
    LABEL_MARK,
    PRESENT,
    SPOKEN,
    TELLS_TIME,
    Columns,
)
from .host_notes import as_notes

_LABEL = lazy(r"\**([^\W\d][\w .'-]{0,23}?)\**(?::\**\s|：)")
_TIME_TERMS = stems("TIME_WORDS")
_DAY_TERMS = _TIME_TERMS | stems("DAY_WORDS")
_ISO_DAY = lazy(r"\d{4}-\d\d-\d\d")
_SHORT_LINE = 30
"""In bytes, so that it means about as many words in each language."""
_USUAL_LENGTH = 60
"""In terms."""
_CONVERSATION, _SECTION = 100, 40

_WIKILINK = lazy(r"(?<!\[)\[\[([^\[\]|#\n`$]{1,120})(?:[|#][^\[\]\n]{0,120})?\]\]")
_CODE = lazy(r"(?s)```.{0,5000}?```|`[^`\n]{1,300}`")
_PRECEDENCE = {LONG_TERM: 0, TOPIC: 1, RETIRED: 2, LOG: 3}
_WIKILINK_STRENGTH = 0.6
_NO_CLAIMS = ("task", "conversation")
_INSERT = (
    "INSERT INTO entries (n, id, type, importance, day, kind, scope, state, private, shareable, trusted, pinned,"
    " expires, standing, precedence, path, line, end_line, heading, shape, meta, content, own_id, former_id,"
    " step, draft, turn, branch, words, said, wording, section, checksum)"
    f" VALUES ({', '.join('?' * 33)})"
)

Cued = Mapping[str, Sequence[Cue]]


def parse(path: str, scope: str, subfolder: str, text: str) -> Document:
    document = Document(path, scope, lines := split_lines(text), subfolder)
    document.problems += (secrets := document.secrets())[:100]
    if has_invisible := visible(text) != text:
        message = tr("This line holds text that editors do not show. No agent is given it. Retype the line.")
        numbers = [number for number, line in enumerate(lines, 1) if hides_text(line)]
        document.problems += [Problem(path=path, line=number, message=message) for number in numbers[:100]]
    for entry in document.entries if secrets or has_invisible else ():
        clean = visible if "not_secret" in entry.meta else as_indexed
        entry.heading = tuple(map(as_indexed, entry.heading))
        entry.content, entry.meta = clean(entry.content), {key: clean(value) for key, value in entry.meta.items()}
    if scope not in (PROJECT, GLOBAL):
        as_notes(document)
    return document


def as_indexed(text: str) -> str:
    return masked(visible(text))


def _links(entry: Entry) -> list[tuple[str, str, float]]:
    """Relations, wikilinks, and (with no strength) the bookkeeping between entries."""
    links = entry.relations if entry.meta else []
    if "[[" in entry.content:
        names = _WIKILINK.findall(_CODE.sub("", entry.content))
        links += [("wikilink", name.strip(), _WIKILINK_STRENGTH) for name in names if name[0] != " "]
    if entry.meta:
        links += [(key, target, 0) for key in ("into", "outdates", "repeat") for target in entry.labels(key)]
    return links if entry.trusted else [link for link in links if link[0] not in ("supersedes", "repeat", "outdates")]


def words_key(content: str) -> str:
    """Of an entry's first line, which stays the same wherever tidying moves it."""
    return short_key(visible(content.partition("\n")[0]).strip().encode(errors="replace"))


def _deadline(entry: Entry) -> str | None:
    """A deadline stays out of the file's metadata, so that it follows the text. An overdue task is still open."""
    return None if entry.type in _NO_CLAIMS else deadline_in(entry.content, entry.date)


def _times_said(document: Document) -> dict[int, str]:
    """By line, the day and time at which it was said. A line typed into a log is as late as any above it."""
    times, latest = {}, dict[str | None, str]()
    for entry in sorted(document.entries + document.repeats, key=lambda entry: entry.line):
        time = entry.meta.get("said") or entry.meta.get("time", "")
        if entry.kind == LOG:
            latest[entry.date] = max(time, latest.get(entry.date, ""))
            time = time or latest[entry.date]
        times[entry.line] = f"{entry.date or '0'}T{time}"
    return times


def _twin_words(entry: Entry, flags: int) -> list[str]:
    """The words by which a statement finds its twins. A step, row, scrap or spoken turn is no statement."""
    is_prose = entry.shape in ("item", "paragraph", "file") and not (entry.step or flags & (SPOKEN | FRAGMENT))
    holds = entry.trusted and not entry.state and entry.type not in _NO_CLAIMS
    return words_of(entry.content) if is_prose and holds else []


def _twin_keys(entry: Entry, words: list[str]) -> set[int]:
    """The keys of its words, and of those after a label such as "Correction:"."""
    label = _label_of(entry) if words else ""
    return keys_of(words) | keys_of(words[len(words_of(label)) :]) if label else keys_of(words)


def _section(entry: Entry) -> str:
    """The task or topic that it stands under."""
    if entry.kind == LONG_TERM:
        return "\n".join(title for title in entry.heading if title not in GENERIC_TITLES)
    return "\n".join(task_title(entry.heading)) if entry.in_task else ""


def _row(number: int, entry: Entry, document: Document, said: str, words: list[str]) -> tuple[Any, ...]:
    deadline = document.work_out(entry.line, MARKS, partial(_deadline, entry), None)
    meta = {"expires": deadline, **entry.meta} if deadline else entry.meta
    precedence = 9 if entry.state == "forgotten" else _PRECEDENCE[entry.kind] + 4 * (entry.scope == GLOBAL)
    precedence -= 10 * entry.edits * (entry.scope != GLOBAL and entry.state != "forgotten")
    lasts = entry.type in STANDING_TYPES or entry.pinned or entry.importance >= 0.8 or "lasting" in entry.meta
    standing = entry.importance + entry.pinned if lasts and not entry.draft else 0
    return (
        number, entry.id, entry.type, entry.importance, entry.date, entry.kind, entry.scope, entry.state, entry.private,
        entry.visibility == "shareable", entry.trusted, entry.pinned, meta.get("expires"), standing, precedence,
        entry.path, entry.line, entry.end_line, "\n".join(entry.heading), entry.shape,
        json.dumps(meta, ensure_ascii=False) if meta else "", entry.content, entry.id, entry.former_id,
        entry.step, entry.draft, entry.meta.get("turn"), entry.meta.get("branch"), words_key(entry.content),
        said, " ".join(words), _section(entry), checksum_of(entry.content),
    )  # fmt: skip


def _label_of(entry: Entry) -> str:
    match = _LABEL.match(entry.content)
    return match[1] if match else ""


@lru_cache(maxsize=256)
def _heading_terms(heading: tuple[str, ...]) -> frozenset[str]:
    return frozenset(search_terms(" ".join(heading)))


def _days_named(content: str, written_on: str) -> list[str]:
    day = date.fromisoformat(written_on)
    return list(day_terms(find_periods(fold(content[:1000]), day, range(day.year, day.year + 1))[0]))


def _term_counts(entry: Entry, label: str, document: Document, cues: Sequence[Cue]) -> tuple[dict[str, int], int]:
    """Each term's count in half occurrences, and the entry's length in terms."""
    found = search_terms(entry.content)
    length = len(found)
    if entry.meta:
        found += terms(" ".join(entry.meta.get(key, "") for key in SEARCHED))
    # A long entry's words count for less, which its cues' words must not.
    for cue in cues:
        found += terms("\n".join([*cue.asks, *cue.errors, *cue.paths, *cue.commands])) * (1 + length // _USUAL_LENGTH)
    counts = dict.fromkeys(found, 2)
    if len(counts) < len(found):
        counts = {term: 2 * count if count < 15 else 30 for term, count in Counter(found).items()}
    if entry.heading and entry.heading[-1] not in SECTION_TITLES[LOG]:
        for term in _heading_terms(entry.heading):
            counts[term] = counts.get(term, 0) + 1
        length += len(_heading_terms(entry.heading)) // 2
    counts.update(dict.fromkeys(concepts_in(set(counts)), 2))
    if entry.date and (not _DAY_TERMS.isdisjoint(counts) or _ISO_DAY.search(entry.content)):
        days = document.work_out(entry.line, TERMS, partial(_days_named, entry.content, entry.date), list[str]())
        counts.update(dict.fromkeys(days, 2))
    if label:
        counts.update({LABEL_MARK + term: 2 for term in terms(label)})
    return counts, min(length, 65535)


def _flags_of(entry: Entry, counts: dict[str, int], spoken: bool) -> int:
    is_scrap = entry.shape == "row" or (len(entry.content.encode(errors="replace")) < _SHORT_LINE and not entry.step)
    is_fragment = is_scrap and entry.kind == LOG and entry.in_task and entry.type not in STANDING_TYPES
    return (
        PRESENT
        | GLOBAL_SCOPE * (entry.scope == GLOBAL)
        | ASKS * ("?" in entry.content or "？" in entry.content)
        | TELLS_TIME * (not _TIME_TERMS.isdisjoint(counts))
        | SPOKEN * spoken
        | CURATED * (entry.kind in (LONG_TERM, TOPIC) and not entry.draft)
        | FRAGMENT * (is_fragment and not spoken)
    )


def _speakers(labels: list[str]) -> set[str]:
    """The labels that take turns, if these entries are a conversation."""
    regulars = {label for label, count in Counter(labels).most_common(4) if label and count >= 2}
    turns = sum(a != b and a in regulars and b in regulars for a, b in itertools.pairwise(labels))
    return regulars if turns >= 0.6 * len(labels) else set()


def _starts_group(entry: Entry, previous: Entry | None) -> bool:
    """Entries share a group when they share a day and a task or topic."""
    if previous is None or entry.date != previous.date:
        return True
    return task_title(entry.heading) != task_title(previous.heading)


def add_to_columns(document: Document, columns: Columns, added: Mapping[str, array[int]], cued: Cued) -> set[str]:
    """Add what ranking needs of each entry, and return the terms that they hold."""
    labels = [_label_of(entry) for entry in document.entries]
    speakers = _speakers(labels)
    first = group = len(columns.flags)
    seen: set[str] = set()
    previous = None
    for number, (entry, label) in enumerate(zip(document.entries, labels, strict=True), first):
        if entry.state in ("forgotten", "merged"):
            columns.append(length=0, day=0, group=number, group_length=0, bond=0, flags=0, importance=0)
            previous = None
            continue
        counts, length = _term_counts(entry, label, document, cued.get(entry.id, ()))
        base = number << COUNT_BITS
        for term, count in counts.items():
            added[term].append(base | count)
        seen.update(counts)
        group = number if _starts_group(entry, previous) else group
        columns.append(
            length=length,
            day=ordinal(entry.date),
            group=group,
            group_length=0,
            bond=0 if group == number else _CONVERSATION if label in speakers else _SECTION * entry.in_task,
            flags=_flags_of(entry, counts, label in speakers),
            importance=round(entry.importance * 100),
        )
        columns.group_length[group] += length or 1
        previous = entry
    return seen


def insert(db: sqlite3.Connection, document: Document, first: int, columns: Columns, cued: Cued) -> None:
    """Add the entries from the number `first` on. They are in the columns already."""
    said, numbered = _times_said(document), dict(enumerate(document.entries, first))
    words = {number: _twin_words(entry, columns.flags[number]) for number, entry in numbered.items()}
    keys = [(n, key) for n, entry in numbered.items() for key in _twin_keys(entry, words[n])]
    db.executemany(_INSERT, [_row(n, entry, document, said[entry.line], words[n]) for n, entry in numbered.items()])
    db.executemany("INSERT INTO twin_keys VALUES (?, ?)", keys)
    db.executemany("INSERT INTO triggers VALUES (?, ?, ?, ?, ?)", triggers.rows_for(document, first, cued))
    links = [
        (entry.path, entry.line, entry.id, *link, entry.date, said[entry.line])
        for entry in document.entries + document.repeats
        for link in _links(entry)
    ]
    db.executemany("INSERT INTO links VALUES (?, ?, ?, ?, ?, ?, ?, ?)", links)
    db.executemany(
        "INSERT INTO problems VALUES (?, ?, ?)", [(p.path, p.line, as_indexed(p.message)) for p in document.problems]
    )
