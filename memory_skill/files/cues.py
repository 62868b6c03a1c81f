"""The format of cue files: what the judge worked out about entries, one line for each finding.

    - cue `k3x9q2ab.7f1c` asks: "icons come out blurry" "图标模糊" paths: "src/atlas/**"
    - outdated `k3x9q2ab.7f1c` `m7p2w4cd.09ze`

Each reference is an entry's id and a checksum of its words, so an edit voids it. The lines have no order, and any
that cannot be read is passed over, so two versions of a file are merged by keeping the lines of both.
"""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from ..core import fields, limits
from ..core.entry import Entry, checksum_of
from ..text.patterns import lazy
from ..text.secrets import masked
from .encoding import split_lines

CUE, STUDIED = "cue", "studied"
OUTDATED, SUPERSEDED, UPHELD = "outdated", "superseded", "upheld"
"""The marks on a pair: the second entry overturns part of the first, or all of it; or the user says that both hold."""
MARKS = (OUTDATED, SUPERSEDED, UPHELD)

Words = Mapping[str, list[str]]
"""A cue's `asks`, `errors`, `paths` and `commands`."""

_TITLE = """# Cues

memory-skill's judge wrote these lines to help find the notes that they name. They are searched, and never shown.
If you delete this file, those notes are studied again.

"""
_LINE = lazy(r"\s*[-*] +(\w+)((?: +`[\w-]{1,40}\.\w{4}`)+)(.*)")
_TOKEN = lazy(r'(\w+):|("(?:[^"\\]|\\.)*")')
_MOST_PHRASES = 8


@dataclass(frozen=True)
class Finding:
    """One line of a cue file."""

    kind: str
    references: tuple[tuple[str, str], ...]
    words: Words = field(default_factory=dict)

    @staticmethod
    def about(kind: str, entries: Iterable[Entry], words: Words | None = None) -> "Finding":
        return Finding(kind, tuple((entry.id, checksum_of(entry.content)) for entry in entries), words or {})

    @property
    def ids(self) -> list[str]:
        return [entry_id for entry_id, _ in self.references]

    def __str__(self) -> str:
        parts = [f"`{entry_id}.{checksum}`" for entry_id, checksum in self.references]
        return f"- {self.kind} {' '.join([*parts, written_words(self.words)]).rstrip()}\n"


def written_words(words: Words) -> str:
    quoted = {key: " ".join(json.dumps(text, ensure_ascii=False) for text in texts) for key, texts in words.items()}
    return " ".join(f"{key}: {texts}" for key, texts in quoted.items())


def _phrases(given: object) -> list[str]:
    texts = (
        " ".join(text.split()) for text in (given if isinstance(given, list) else [given]) if isinstance(text, str)
    )
    usable = (text[: limits.LABEL_CHARS] for text in texts if text and text.isprintable() and masked(text) == text)
    return list(dict.fromkeys(usable))[:_MOST_PHRASES]


def words_in(answer: Mapping[str, object]) -> Words:
    """The usable part of a cue. A value that holds a secret, or a path or command that fits most work, is dropped."""
    words = {key: _phrases(answer.get(key)) for key in ("asks", "errors")} | fields.named_in(answer)
    return {key: values for key, values in words.items() if values}


def read_words(text: str) -> Words:
    found: dict[str, list[str]] = {}
    values: list[str] = []
    for key, quoted in _TOKEN.findall(text):
        if key:
            values = found.setdefault(key, [])
        else:
            with suppress(ValueError):
                values.append(json.loads(quoted))
    return words_in(found) if found else {}


def read(text: str) -> Iterator[Finding]:
    for match in filter(None, map(_LINE.match, split_lines(text))):
        kind, pairs = match[1], (word.strip("`").split(".") for word in match[2].split())
        references = tuple((entry_id, checksum) for entry_id, checksum in pairs)
        if kind in (CUE, STUDIED) or (kind in MARKS and len(references) == 2):
            yield Finding(kind, references, read_words(match[3]) if kind == CUE else {})


def written(findings: Iterable[Finding]) -> bytes | None:
    """A whole file, with each line once. None if it would be empty."""
    lines = "".join(dict.fromkeys(map(str, findings)))
    return (_TITLE + lines).encode() if lines else None
