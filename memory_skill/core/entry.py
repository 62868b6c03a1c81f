"""An entry: one thing remembered, where it stands, its id and its score."""

from _blake2 import blake2b  # hashlib would load OpenSSL, which this does not use
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ..text.dates import ordinal
from .vocabulary import (
    DEFAULT_CONFIDENCE,
    DEFAULT_STRENGTH,
    GENERIC_TITLES,
    RELATIONS,
    STANDING_TYPES,
    UNTRUSTED_ORIGINS,
)

_ALPHABET = b"0123456789abcdefghjkmnpqrstvwxyz" * 8

# The kinds of file, and the two scopes.
RETIRED, LONG_TERM, TOPIC, LOG = "retired", "long_term", "topic", "log"
PROJECT, GLOBAL = "project", "global"
PIN = "📌"
PRIVATE_FOLDER, CUES_FOLDER = ".private", ".cues"
UNKNOWN_AUTHOR = "?"
"""For committed words whose author git does not show."""
FIRST_PRIVATE_ATTEMPT = 4
"""A private entry must not get the id that a teammate's entry with the same words gets."""


@dataclass
class Entry:
    """A list item, paragraph, table row or short topic file."""

    id: str
    content: str
    type: str
    importance: float
    date: str | None
    path: str
    line: int
    end_line: int
    heading: tuple[str, ...]
    kind: str
    scope: str
    meta: dict[str, str] = field(default_factory=dict)
    """Metadata as written in the file."""
    state: str = ""
    """Empty while it holds; else superseded, expired, merged, finished, forgotten, struck, conflicted or a teammate's
    personal one."""
    shape: str = "item"
    """item, paragraph, row, block, file or summary."""
    private: bool = False
    # These come from other entries' lines.
    repeats: int = 0
    last_seen: str | None = None
    replaced_by: str | None = None
    outdated_by: str | None = None
    said_in: str | None = None
    """The instruction file, such as AGENTS.md, that says the same."""
    disagrees_with: str | None = None
    step: int = 0
    """Its number, in a numbered list."""
    author: str | None = None
    """Who committed it, unless that was the user."""
    refuted: bool = False
    """The judge found all of it false, and not only a part. `outdated_by` says what holds."""
    former_id: str | None = None
    """For a line in a subfolder, the id that format 1 gave it, which ignored the folder."""
    marks: tuple[tuple[str, ...], ...] = ()
    """What the repository or an instruction file holds against it: each a key of `messages.MARKS` and its values."""

    @property
    def edits(self) -> int:
        """How often it was reworded in a team's file. After a merge, that tells which copy is the latest."""
        count = self.meta.get("edited", "")
        return int(count) if count.isdecimal() and len(count) < 9 else 0

    def labels(self, key: str) -> list[str]:
        return [label for label in self.meta.get(key, "").split(",") if label]

    @property
    def tags(self) -> list[str]:
        return self.labels("tags")

    @property
    def origin(self) -> str:
        return self.meta.get("origin", "user")

    @property
    def host(self) -> str:
        """The host in whose own memory it stands, which is its scope. Empty for any other entry."""
        return "" if self.scope in (PROJECT, GLOBAL) else self.scope

    @property
    def trusted(self) -> bool:
        return self.origin not in UNTRUSTED_ORIGINS and not self.draft

    @property
    def draft(self) -> bool:
        return "draft" in self.meta

    @property
    def visibility(self) -> str:
        return "private" if self.private else self.meta.get("visibility", "normal")

    @property
    def confidence(self) -> float:
        return fraction(self.meta.get("confidence"), DEFAULT_CONFIDENCE)

    @property
    def guard(self) -> str:
        """`once` or `always` if it holds the calls that it names. Else empty."""
        return "" if (value := self.meta.get("guard", "")) == "none" else value

    @property
    def is_recipe(self) -> bool:
        """The judge noted it from the agent's work, as the way to build, test, run or deploy."""
        return self.type == "reference" and "turn" in self.meta and self.origin == "assistant"

    @property
    def pinned(self) -> bool:
        return self.meta.get("pinned") == "yes" or PIN in self.content[:8]

    @property
    def in_task(self) -> bool:
        """Whether a person typed it under a task's heading, where the bullets explain each other."""
        # A log's line gets an id when it is marked; what was stored there has a time too.
        is_stored = "id" in self.meta and (self.kind != LOG or "time" in self.meta)
        is_typed = self.kind in (LOG, TOPIC) and not is_stored and self.shape not in ("file", "summary")
        return is_typed and bool(self.heading) and self.heading[0] not in GENERIC_TITLES

    @property
    def relations(self) -> list[tuple[str, str, float]]:
        """(relation, target id, strength) for each edge written on this entry."""
        return [
            (key, target, fraction(strength, DEFAULT_STRENGTH))
            for key in self.meta
            if key in RELATIONS
            for target, _, strength in (label.partition("@") for label in self.labels(key))
        ]

    @property
    def written_by_product(self) -> bool:
        """Whether it still has the words that the product stored, from which its id was derived."""
        return "id" in self.meta and self.id in usual_ids(self.content, self.scope)


class Cue(NamedTuple):
    """How the judge expects some entries to be asked for. Together they make one answer."""

    ids: Sequence[str]
    asks: Sequence[str] = ()
    errors: Sequence[str] = ()
    paths: Sequence[str] = ()
    commands: Sequence[str] = ()


def fraction(text: str | None, default: float) -> float:
    try:
        value = float(text or "")
    except ValueError:
        return default
    return value if 0 <= value <= 1 else default


def digest(*parts: object, length: int = 8) -> str:
    data = "\0".join(map(str, parts)).encode("utf-8", "surrogatepass")
    return blake2b(data, digest_size=length).digest().translate(_ALPHABET).decode()


def checksum_of(content: str) -> str:
    """Tells whether an entry still has the words that the judge read."""
    return digest(content, length=4)


def key_of_turn(role: str, text: str) -> str:
    """A checksum of a turn, the same in every conversation. Homes in format 2 hold checksums of just this text."""
    return digest("words", f"Turn(role={role!r}, text={text!r})", length=14)


def stored_id(content: str, scope: str, attempt: int) -> str:
    return digest("stored", scope, attempt, content)


def usual_ids(content: str, scope: str) -> Iterator[str]:
    """The ids that storing this text gives the first few times, shared or private."""
    return (stored_id(content, scope, attempt) for attempt in range(2 * FIRST_PRIVATE_ATTEMPT))


def with_label(meta: dict[str, str], key: str, label: str) -> dict[str, str]:
    """One list of the metadata with one more item; an item for the same target is replaced."""
    target = label.partition("@")[0]
    kept = [item for item in meta.get(key, "").split(",") if item and item.partition("@")[0] != target]
    return {key: ",".join([*kept, label])}


_STANDING_HALF_LIFE = 720
_HALF_LIVES = {"task": 7, "conversation": 7, "checkpoint": 7, "decision": 240, "fact": 45}
_DEFAULT_HALF_LIFE = 120
_UNDATED_FRESHNESS = 0.9
_LASTING_SHARE = 0.3
_PLACE_BONUS = {LONG_TERM: 0.15, LOG: 0.0}


def base_score(memory_type: str, importance: float, kind: str, age: int | None) -> float:
    """Importance, faded by age in days. A person who put it in MEMORY.md meant it to last."""
    usual = _STANDING_HALF_LIFE if memory_type in STANDING_TYPES else _DEFAULT_HALF_LIFE
    half_life = _HALF_LIVES.get(memory_type, usual)
    if kind != LOG and memory_type != "task":
        half_life = _STANDING_HALF_LIFE
    freshness = _UNDATED_FRESHNESS if age is None else 0.5 ** (max(age, 0) / half_life)
    return float((importance + _PLACE_BONUS.get(kind, 0.05)) * (_LASTING_SHARE + (1 - _LASTING_SHARE) * freshness))


def score(entry: Entry, today: str) -> float:
    seen = max(entry.date or "", entry.last_seen or "")
    age = ordinal(today) - ordinal(seen) if seen else None
    value = base_score(entry.type, entry.importance, entry.kind, age) * (1 + 0.08 * min(entry.repeats, 4))
    if entry.outdated_by:
        value *= 0.6
    return round(value + entry.pinned, 4)
