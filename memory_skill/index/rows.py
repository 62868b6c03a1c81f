"""One file's rows in the index. Secrets are masked here, so nothing that is answered from the index holds one."""

from __future__ import annotations

import json
from typing import Any

from ..core.entry import GLOBAL, LOG, LONG_TERM, RETIRED, TOPIC, Entry, Problem
from ..core.secrets import find_secrets, masked
from ..core.vocabulary import STANDING_TYPES
from ..language.dates import ordinal
from ..language.patterns import lazy
from ..language.statements import slot_of
from ..markdown.encoding import decode, split_lines
from ..markdown.parser import Document
from . import features
from .columns import COUNT_BITS
from .update import Update

_WIKILINK = lazy(r"(?<!\[)\[\[([^\[\]|#\n`$]{1,120})(?:[|#][^\[\]\n]{0,120})?\]\]")
_CODE = lazy(r"(?s)```.{0,5000}?```|`[^`\n]{1,300}`")
_PRECEDENCE = {LONG_TERM: 0, TOPIC: 1, RETIRED: 2, LOG: 3}
_WIKILINK_STRENGTH = 0.6
_INSERT = (
    "INSERT INTO entries (n, id, type, importance, day, kind, scope, state, private, shareable, trusted, pinned,"
    " expires, standing, precedence, path, line, end_line, heading, shape, meta, content, slot, value, changed)"
    f" VALUES ({', '.join('?' * 25)})"
)


def _mask(document: Document, text: str) -> None:
    secrets = find_secrets(text)
    line, position = 1, 0
    for start, _, kind in secrets[:100]:
        line, position = line + text.count("\n", position, start), start
        message = f"A secret ({kind}) is written here. Output masks it; remove it from the file and replace it."
        document.problems.append(Problem(document.path, line, message))
    for entry in document.entries if secrets else ():
        entry.content, entry.heading = masked(entry.content), tuple(map(masked, entry.heading))
        entry.meta = {key: masked(value) for key, value in entry.meta.items()}


def _links(entry: Entry) -> list[tuple[str, str, float]]:
    """Relations, wikilinks, and (with no strength) the bookkeeping between entries."""
    links = entry.relations if entry.meta else []
    if "[[" in entry.content:
        names = _WIKILINK.findall(_CODE.sub("", entry.content))
        links += [("wikilink", name.strip(), _WIKILINK_STRENGTH) for name in names if name[0] != " "]
    if entry.meta:
        links += [(key, target, 0) for key in ("into", "outdates", "repeat") for target in entry.labels(key)]
    return links if entry.trusted else [link for link in links if link[0] not in ("supersedes", "outdates", "repeat")]


def _row(number: int, entry: Entry) -> tuple[Any, ...]:
    precedence = 9 if entry.state == "forgotten" else _PRECEDENCE[entry.kind] + 4 * (entry.scope == GLOBAL)
    standing = (
        entry.importance + entry.pinned
        if entry.type in STANDING_TYPES or entry.pinned or entry.importance >= 0.8
        else 0
    )
    return (
        number, entry.id, entry.type, entry.importance, entry.date, entry.kind, entry.scope, entry.state, entry.private,
        entry.visibility == "shareable", entry.trusted, entry.pinned, entry.meta.get("expires"), standing, precedence,
        entry.path, entry.line, entry.end_line, "\n".join(entry.heading), entry.shape,
        json.dumps(entry.meta, ensure_ascii=False) if entry.meta else "", entry.content,
        *(slot_of(entry.content) or (None, None, None)),
    )  # fmt: skip


def add_file(update: Update, path: str, data: bytes) -> set[str]:
    """Add a file's entries, and return the terms that they hold."""
    text = decode(data)
    document = Document(path, update.index.workspace.scope_of(path), split_lines(text))
    _mask(document, text)
    columns, added = update.columns, update.added
    labels = [features.label_of(entry) for entry in document.entries]
    speakers = features.speakers(labels)
    first = group = len(columns.flags)
    seen: set[str] = set()
    previous = None
    for number, (entry, label) in enumerate(zip(document.entries, labels, strict=True), first):
        if entry.state in ("forgotten", "merged"):
            columns.append(length=0, day=0, group=number, group_length=0, bond=0, flags=0, importance=0)
            previous = None
            continue
        counts, length = features.term_counts(entry, label)
        base = number << COUNT_BITS
        for term, count in counts.items():
            added[term].append(base | count)
        seen.update(counts)
        group = number if features.starts_group(entry, previous) else group
        columns.append(
            length=length,
            day=ordinal(entry.date),
            group=group,
            group_length=0,
            bond=0 if group == number else features.bond(entry, label in speakers),
            flags=features.flags_of(entry, counts, label in speakers),
            importance=round(entry.importance * 100),
        )
        columns.group_length[group] += length or 1
        previous = entry
    db = update.db
    rows = [_row(number, entry) for number, entry in enumerate(document.entries, first)]
    db.executemany(_INSERT, rows)
    update.touch((row[1], row[-3]) for row in rows)
    links = [
        (path, entry.line, entry.id, *link, entry.date)
        for entry in document.entries + document.repeats
        for link in _links(entry)
    ]
    db.executemany("INSERT INTO links VALUES (?, ?, ?, ?, ?, ?, ?)", links)
    db.executemany(
        "INSERT INTO problems VALUES (?, ?, ?)", [(p.path, p.line, masked(p.message)) for p in document.problems]
    )
    return seen
