"""What the index records of an entry beyond its text: its terms, and how it stands to its neighbours."""

from __future__ import annotations

import itertools
from collections import Counter
from functools import lru_cache

from ..core.entry import GLOBAL, LOG, LONG_TERM, Entry
from ..core.vocabulary import SECTION_TITLES
from ..language.patterns import lazy
from ..language.terms import stems, terms
from ..language.thesaurus import concepts_in
from .columns import ASKS, GLOBAL_SCOPE, LABEL_MARK, PRESENT, SHAREABLE, SPOKEN, TELLS_TIME

_LABEL = lazy(r"\**([^\W\d][\w .'-]{0,23}?)\**(?::\**\s|：)")
_TIME_TERMS = stems("TIME_WORDS")
_CONVERSATION, _SECTION = 100, 40


def label_of(entry: Entry) -> str:
    match = _LABEL.match(entry.content)
    return match[1] if match else ""


@lru_cache(maxsize=256)
def _heading_terms(heading: tuple[str, ...]) -> frozenset[str]:
    return frozenset(terms(" ".join(heading)))


def term_counts(entry: Entry, label: str) -> tuple[dict[str, int], int]:
    """Each term's count in half occurrences, and the entry's length in terms."""
    found = terms(entry.content)
    length = len(found)
    if entry.meta:
        found += terms(" ".join(entry.meta.get(key, "") for key in ("keywords", "tags", "when", "description")))
    counts = dict.fromkeys(found, 2)
    if len(counts) < len(found):
        counts = {term: 2 * count if count < 15 else 30 for term, count in Counter(found).items()}
    if entry.heading and entry.heading[-1] not in SECTION_TITLES[LOG]:
        for term in _heading_terms(entry.heading):
            counts[term] = counts.get(term, 0) + 1
    counts.update(dict.fromkeys(concepts_in(set(counts)), 2))
    if label:
        counts.update({LABEL_MARK + term: 2 for term in terms(label)})
    return counts, min(length, 65535)


def flags_of(entry: Entry, counts: dict[str, int], spoken: bool) -> int:
    return (
        PRESENT
        | SHAREABLE * (entry.visibility == "shareable")
        | GLOBAL_SCOPE * (entry.scope == GLOBAL)
        | ASKS * ("?" in entry.content or "？" in entry.content)
        | TELLS_TIME * (not _TIME_TERMS.isdisjoint(counts))
        | SPOKEN * spoken
    )


def speakers(labels: list[str]) -> set[str]:
    """The labels that take turns, if these entries are a conversation."""
    regulars = {label for label, count in Counter(labels).most_common(4) if label and count >= 2}
    turns = sum(a != b and a in regulars and b in regulars for a, b in itertools.pairwise(labels))
    return regulars if turns >= 0.6 * len(labels) else set()


def starts_group(entry: Entry, previous: Entry | None) -> bool:
    """Entries share a group when they share a day and the section that holds their subheadings."""
    if previous is None or entry.date != previous.date:
        return True
    depth = 1 if entry.kind == LOG else 2
    return entry.heading[:depth] != previous.heading[:depth]


def bond(entry: Entry, spoken: bool) -> int:
    """Turns of a conversation and bullets of one task explain each other; notes that merely share a list do not."""
    if spoken:
        return _CONVERSATION
    task_section = (
        entry.heading
        and entry.kind != LONG_TERM
        and "id" not in entry.meta
        and entry.heading[-1] not in SECTION_TITLES[LOG]
    )
    return _SECTION if task_section else 0
