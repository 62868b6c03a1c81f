"""The notes in a host's own memory as entries."""

from __future__ import annotations

import os
from collections.abc import Iterable
from itertools import islice
from typing import TYPE_CHECKING

from ..core.entry import LONG_TERM, TOPIC, digest
from ..text.patterns import lazy
from ..text.prose import sentences
from ..text.sameness import essence

if TYPE_CHECKING:
    from ..files.parser import Document

LOADED_LINES = 200
"""What each of the hosts gives its agent of its MEMORY.md."""
LINK = lazy(r"\**\[([^\]\n]{1,200})\]\(([^):\n]{1,200}\.md)\)\**[\s—–:：-]*(.*)")
_LEAD = lazy(r"^\s*(?:[-+*]|\d{1,9}[.)])\s+")
_PAUSE = lazy(r"[,;:] |[，；：（—]| [-–] | \(")
_MOST_STATEMENTS, _MOST_PAUSES = 200, 6
_SHORTEST_LINE = 16
"""In bytes. A shorter one may stand in many notes."""
_MOST_IMPORTANCE = 0.7


def fingerprint(text: str) -> str:
    """A checksum by which words are recognised without being kept."""
    return digest("purged", *essence(text), length=6)


def plain_words(text: str) -> str:
    """A text without its case, emphasis and last stop. It is stricter than `essence`, and cheap enough for a hook."""
    return " ".join(text.replace("**", "").replace("`", "").casefold().split()).rstrip(".。")


def without_marker(line: str) -> str:
    return _LEAD.sub("", line).strip()


def _fingerprints(*texts: str) -> str:
    return ",".join(dict.fromkeys(fingerprint(text) for text in texts[:_MOST_STATEMENTS] if text.strip()))


def _statements(content: str) -> list[str]:
    """The whole, each paragraph, line and sentence, and what a sentence has before and after each pause."""
    lines = [without_marker(line) for line in content.replace("**", "").split("\n")]
    said = [part for line in lines for part in sentences(line)]
    pauses = ((each, pause) for each in said for pause in islice(_PAUSE.finditer(each), _MOST_PAUSES))
    sides = (side for each, pause in pauses for side in (each[: pause.start()], each[pause.end() :]))
    return list(dict.fromkeys([content, *content.split("\n\n"), *lines, *said, *sides]))


def fingerprints_in(content: str) -> list[str]:
    return _fingerprints(*_statements(content)).split(",")


def own_fingerprints(content: str) -> list[str]:
    """The fingerprints of a note and of its lines. They find the note again once it is moved, extended or copied."""
    lines = (without_marker(line) for line in content.replace("**", "").split("\n") if not line.startswith("#"))
    return _fingerprints(content, *(line for line in lines if len(line.encode()) >= _SHORTEST_LINE)).split(",")


def loaded_words(contents: Iterable[str]) -> set[str]:
    """What some lines of a host's MEMORY.md say, as plain words. A link says its title and its caption."""
    said: list[str] = []
    for content in contents:
        link = LINK.fullmatch(content)
        said += [link[1], link[3]] if link else [content]
    return set(map(plain_words, said))


def as_notes(document: Document) -> None:
    """Make a host's file its agent's private notes. No metadata counts, so none is a rule or acts on another entry.

    `says` gets the fingerprints of a note's statements, and `about` those of what describes its whole file.
    """
    document.repeats, document.problems = [], []
    for place, entry in enumerate(document.entries):
        description = entry.meta.get("description", "")
        entry.id = digest(document.path, place if "id" in entry.meta else entry.id, entry.content)
        entry.former_id, entry.private, entry.type = None, True, "fact"
        entry.kind = LONG_TERM if entry.kind == LONG_TERM else TOPIC
        entry.importance = min(entry.importance, _MOST_IMPORTANCE)
        meta = {"origin": "assistant", "agent": entry.scope, "description": description}
        link = LINK.fullmatch(entry.content) if entry.kind == LONG_TERM else None
        if link:
            entry.state = "merged"  # the file that it leads to stands for it
            meta["file"] = os.path.normpath(os.path.join(os.path.dirname(entry.path), link[2]))
            meta["about"] = _fingerprints(link[1], link[3])
        else:
            meta["says"] = _fingerprints(*_statements(entry.content))
            meta["about"] = _fingerprints(description)
        entry.meta = {key: value for key, value in meta.items() if value}
