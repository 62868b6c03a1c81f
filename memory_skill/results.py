"""What operations return."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, is_dataclass
from typing import TYPE_CHECKING, Any, dataclass_transform

from .core.entry import Entry
from .messages import MARKS, tr

Json = dict[str, Any]
JsonLike = Mapping[str, Any]
OPTIONAL: Any = object()
"""Marks a key that a result has only in some cases."""


@dataclass
class Hit:
    """An entry as callers see it."""

    id: str
    content: str
    date: str | None
    path: str
    line: int
    score: float
    type: str
    importance: float
    heading: str
    scope: str
    origin: str
    tags: list[str]
    status: str = "active"
    """active, outdated (by a mark), or why it no longer holds: superseded, expired, deleted, stale and so on.
    For what is not an entry: summary, quotation or commit."""
    replaced_by: str | None = None
    condition: str | None = None
    repeats: int = 0
    project: str | None = None
    explain: Json | None = None
    draft: bool = False
    """Nobody has confirmed it yet."""
    warnings: list[str] = field(default_factory=list)
    """It names what the repository no longer has, disagrees with an instruction file, or is about unmerged work."""
    author: str | None = None
    """The teammate who wrote it."""

    @classmethod
    def of(cls, entry: Entry, score: float) -> Hit:
        return cls(
            entry.id, entry.content, entry.date, entry.path, entry.line, round(score, 4), entry.type, entry.importance,
            " > ".join(entry.heading), entry.scope, entry.origin, entry.tags,
            entry.state or ("outdated" if entry.outdated_by else "active"),
            entry.replaced_by or entry.outdated_by, entry.meta.get("when"), entry.repeats, draft=entry.draft,
            warnings=[tr(MARKS[mark], *values) for mark, *values in entry.marks], author=entry.author,
        )  # fmt: skip


@dataclass
class Outcome:
    """What became of something offered to memory."""

    status: str
    """stored, duplicate, skipped or queued."""
    id: str | None = None
    content: str = ""
    path: str | None = None
    reason: str = ""
    similar: list[Hit] = field(default_factory=list)
    superseded: list[str] = field(default_factory=list)
    redacted: list[str] = field(default_factory=list)
    suggest_promotion: bool = False
    draft: bool = False


@dataclass_transform(kw_only_default=True)
class Result(Json):
    """A JSON object whose keys are also attributes. A subclass declares its keys, and type checkers hold it to them."""

    if not TYPE_CHECKING:

        def __init_subclass__(cls) -> None:
            for name in [name for name, value in vars(cls).items() if value is OPTIONAL]:
                delattr(cls, name)

        def __getattr__(self, name: str) -> Any:
            try:
                return self[name.removesuffix("_")]
            except KeyError:
                raise AttributeError(name) from None

        __setattr__ = dict.__setitem__


def plain(value: Any) -> Any:
    """Any result as JSON types."""
    if is_dataclass(value):
        return {each.name: plain(getattr(value, each.name)) for each in fields(value)}
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return value


# Entries and relations.


if TYPE_CHECKING:

    class Updated(Result, Hit): ...  # only for its fields

else:

    class Updated(Result):
        """A Hit, as a dict."""

        __annotations__ = Hit.__annotations__


class Fetched(Updated):
    confidence: float
    keywords: list[str]
    paths: list[str]
    commands: list[str]
    guard: str | None
    contains: list[str]
    visibility: str
    expires: str | None
    pinned: bool
    agent: str | None
    source_type: str | None
    last_seen: str | None
    artifacts: list[str]
    relations: list[Edge]
    turn: str | None
    """The turn of a conversation that it came from. `fetch` takes it."""
    section: str


class Guard(Result):
    id: str
    content: str
    guard: str
    """`once` or `always`, as it holds here."""
    commands: list[str]
    paths: list[str]
    contains: list[str]
    readable: bool
    held: int
    repeated: int
    """The conversations in which the agent went ahead after a hold."""
    said_again: int
    met: str
    """What a given call goes against."""


class PastCall(Result):
    date: str
    call: str
    met: str


class Guards(Result):
    """All guards, or those that a call meets; or what a new one would have held."""

    guards: list[Guard]
    recalled: list[Hit] = OPTIONAL
    """What else the call would be given."""
    calls: int = OPTIONAL
    matching: int = OPTIONAL
    would_hold: list[PastCall] = OPTIONAL
    """The latest of the `matching` calls."""


class EntryPage(Result):
    entries: list[Hit]
    total: int
    has_more: bool


class Forgotten(Result):
    id: str
    content: str
    purged: bool
    message: str
    applied: bool = OPTIONAL
    entries: list[Excerpt] = OPTIONAL
    turns: list[Excerpt] = OPTIONAL


class Drafts(Result):
    """The gate's request, for the calling agent. It has the keys from `request` on only if turns wait."""

    instructions: str
    drafts: list[Json]
    existing: list[Json]
    waiting: int
    """The number of drafts."""
    more: int
    """The number of turns that did not fit."""
    request: str = OPTIONAL
    today: str = OPTIONAL
    agreed: list[Json] = OPTIONAL
    summaries: list[Json] = OPTIONAL
    earlier: list[Json] = OPTIONAL
    conversation: list[Json] = OPTIONAL
    settled: list[str] = OPTIONAL
    prompts: list[Json] = OPTIONAL
    """In place of turns, when it is time to look for habits."""
    unstudied: int = OPTIONAL
    """With no model, the entries that wait for the agent to study them."""


class Imported(Result):
    source: str
    imported: int
    duplicates: int
    files: list[str]
    dry_run: bool
    conversations: int = OPTIONAL
    unseen: int = OPTIONAL
    """Those of them that were not kept before."""
    drafts: int = OPTIONAL
    commits: int = OPTIONAL
    """The new commit messages that explain something. `duplicates` counts the known ones."""


class _Directed(Result):
    from_: str
    """Its key is `from`."""
    to: str

    if not TYPE_CHECKING:

        def __init__(self, from_: str, **others: object) -> None:
            super().__init__({"from": from_}, **others)


class Edge(_Directed):
    type: str
    strength: float


class Disconnected(_Directed):
    removed: list[str]


class Node(Result):
    id: str
    type: str
    depth: int
    preview: str
    status: str


class Walk(Result):
    start: str
    nodes: list[Node]
    edges: list[Edge]
    truncated: bool


# What an agent is given.


class Context(Result):
    text: str
    hits: list[Hit] = OPTIONAL


class Injection(Result):
    time: str
    moment: str
    """prompt, call, held or error."""
    why: str
    """The words that it shared with the prompt or the error, or the file or command of the call. May be empty."""
    id: str
    given: str
    """Its lines, exactly as the agent got them."""
    content: str
    """As it is now, like the rest."""
    path: str
    line: int
    status: str


class Injections(Result):
    injections: list[Injection]


class Identity(Result):
    text: str
    files: list[str]
    ids: list[str]


class SavedCheckpoint(Result):
    id: str
    name: str
    path: str
    memory_ids: list[str]
    replaced: bool


class RestoredCheckpoint(Result):
    id: str
    name: str
    saved: str
    description: str
    memories: list[Hit]
    missing: list[str]
    has_more: bool


class ListedCheckpoint(Result):
    id: str
    name: str
    saved: str
    memories: int
    description: str = OPTIONAL


class CheckpointPage(Result):
    contexts: list[ListedCheckpoint]
    total: int
    has_more: bool


class Artifact(Result):
    path: str
    size: int
    content_type: str | None
    content: str = OPTIONAL
    encoding: str = OPTIONAL
    memory_ids: list[str] = OPTIONAL


class ArtifactPage(Result):
    artifacts: list[Artifact]
    total: int
    has_more: bool


class DeletedArtifact(Result):
    path: str
    deleted: bool


class Topic(Result):
    topic: str
    count: int
    before: int
    trend: str


class Excerpt(Result):
    id: str
    type: str
    date: str | None
    content: str
    replaced_by: str | None = OPTIONAL


class Contradiction(Result):
    older: Excerpt
    newer: Excerpt


class Reflection(Result):
    start_date: str
    end_date: str
    total: int
    topics: list[Topic]
    faded_topics: list[str]
    top_memories: list[Excerpt]
    types: dict[str, int]
    contradictions: list[Contradiction]
    superseded: list[Excerpt]
    open_tasks: list[Excerpt]
    narrative: str | None


# Upkeep.


class Proposal(Result):
    id: str
    kind: str
    content: str
    reason: str
    sources: list[str]
    """Entry ids or, for a step on whole files, their paths."""
    expected: list[str]
    """A checksum of each source as it was when this was proposed."""
    options: dict[str, str]
    needs_review: bool
    """It is a guess or a rewording, so `compact --apply` leaves it for `review`."""
    diff: str
    quote: str = OPTIONAL
    """In `review`, the user's own words that it rests on."""
    accepting: str = OPTIONAL
    rejecting: str = OPTIONAL
    """In `review`, what a yes and a no do."""


class Skipped(Result):
    id: str
    kind: str
    reason: str


class Candidate(Result):
    """An entry for the judge to study. Its `topic` and `date` hold until the next entry that has a topic."""

    id: str
    content: str
    topic: str = OPTIONAL
    date: str = OPTIONAL
    known: bool = OPTIONAL
    """It is only there to compare with."""


class Study(Result):
    studied: int
    """Entries that the judge has read, in all."""
    unstudied: int
    requests: int
    """How many were made; in a dry run, about how many are needed."""
    tokens: int = OPTIONAL
    """In a dry run, about how many would be sent."""
    judge: bool = OPTIONAL
    """Whether there is a model to ask."""


class Plan(Result):
    proposals: list[Proposal]
    applied: bool
    waiting: int = OPTIONAL
    skipped: list[Skipped] = OPTIONAL
    diff: str = OPTIONAL
    branch: str | None = OPTIONAL
    candidates: list[Candidate] = OPTIONAL
    instructions: str = OPTIONAL
    lines: list[dict[str, str]] = OPTIONAL
    """The `id` and `text` of the lines of instruction files that are near the candidates."""
    latest: bool = OPTIONAL
    unread: int = OPTIONAL
    """Entries that are left for the next batch."""
    cues: int = OPTIONAL
    marks: int = OPTIONAL
    """How many cues and marks of a given plan took effect."""


class Review(Result):
    action: str
    proposals: list[Proposal]
    skipped: list[Skipped]
    waiting: int
    kinds: dict[str, int]
    """How many of each wait."""
    rules_left_out: int = OPTIONAL
    """In a list: how many rules do not fit in the brief."""
    rejected: list[str] = OPTIONAL
    forgotten: list[str] = OPTIONAL
    """Both are ids, and come with `accept`, `reject` or `forget`. Then `proposals` are those accepted."""


class UpkeepRun(Result):
    ran: bool
    applied: int
    waiting: int


class PastChange(Result):
    id: str
    time: str
    action: str
    summary: str
    files: list[str]
    undone: bool
    lines: list[str] = OPTIONAL


class Commit(Result):
    commit: str
    time: str
    author: str
    subject: str


class History(Result):
    """The optional keys are there when one memory's story is asked for."""

    id: str = OPTIONAL
    content: str | None = OPTIONAL
    status: str = OPTIONAL
    places: list[str] = OPTIONAL
    seen_again: list[str] = OPTIONAL
    supersedes: list[str] = OPTIONAL
    replaced_by: str | None = OPTIONAL
    changes: list[PastChange]
    commits: list[Commit] = OPTIONAL


class SyncedEntry(Result):
    id: str
    """Empty for an artifact or a checkpoint."""
    content: str


class Synced(Result):
    remote: str
    branch: str
    pulled: list[str]
    pushed: list[str]
    conflicts: list[str]
    added: list[SyncedEntry]
    removed: list[SyncedEntry]
    restored: list[SyncedEntry]
    """They had vanished from one side with no record of why."""
    sent: list[SyncedEntry]
    retracted: list[SyncedEntry]
    """Removed from the branch."""


# The state of the memory.


class Initialised(Result):
    root: str
    folder: str
    created: list[str]
    now_tracked: bool


class Problem(Result):
    path: str
    line: int
    message: str


class Restored(Result):
    ids: list[str]
    files: list[str]


class Check(Result):
    problems: list[Problem]
    entries: int
    encodings: dict[str, str]
    """For each file that is not UTF-8, the encoding in which it was read."""


class Finding(Result):
    name: str
    status: str
    """ok, note or fail."""
    detail: str
    fix: str


class SpaceStats(Result):
    scope: str
    layout: str
    folder: str
    files: int
    bytes: int
    entries: int
    long_term_chars: int
    long_term_budget: int
    headroom: int


class ModelUse(Result):
    day: str
    calls: int
    failures: int
    last_failure: str


class Stats(Result):
    """A shared audience does not get the optional keys."""

    entries: int
    history: int
    types: dict[str, int]
    relations: int
    first_date: str | None
    last_date: str | None
    spaces: list[SpaceStats] = OPTIONAL
    proposals: int = OPTIONAL
    queued: int = OPTIONAL
    studied: int = OPTIONAL
    unstudied: int = OPTIONAL
    """Entries that the judge has yet to read. Private ones, which it is never sent, are not counted."""
    drafts: int = OPTIONAL
    conversations: int = OPTIONAL
    model: ModelUse = OPTIONAL
    problems: int = OPTIONAL
    last_upkeep: str | None = OPTIONAL


class KnownProject(Result):
    name: str
    path: str
    layout: str | None
    missing: bool
    current: bool


class Projects(Result):
    projects: list[KnownProject]


class Locations(Result):
    roots: list[str]
    """Of the project and of the global space."""
    folders: list[str]
    state: str
    index: str


class Indexed(Result):
    entries: int
    vectors: int | None
    path: str


class Report(Result):
    path: str
    entries: int
