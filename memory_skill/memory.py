"""The facade: one short method for each operation. Each imports what it needs, since start-up time is the latency."""

from __future__ import annotations

import os
from _thread import RLock
from collections.abc import Callable, Mapping, Sequence
from datetime import date, datetime
from functools import wraps
from pathlib import Path

from .core import validation
from .core.entry import GLOBAL, PROJECT
from .core.results import Hit, Outcome, Result
from .core.vocabulary import AUDIENCES, DEFAULT_STRENGTH
from .index.queries import Catalog
from .search.guard import guarded
from .storage.spaces import find_root
from .storage.workspace import Workspace

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Concatenate, ParamSpec, TypeVar

    from .context.brief import Brief
    from .models.chat import ChatModel
    from .models.embedding import Embedder

    P = ParamSpec("P")
    T = TypeVar("T")

Day = str | date | None
Hits = list[Hit]
Outcomes = list[Outcome]
Notices = list[str]


def operation(method: Callable[Concatenate[Memory, P], T]) -> Callable[Concatenate[Memory, P], T]:
    @wraps(method)
    def run(memory: Memory, /, *arguments: P.args, **options: P.kwargs) -> T:
        with memory.lock:
            return guarded(memory.catalog, lambda: method(memory, *arguments, **options))

    return run


def _scope(scope: str) -> str:
    return validation.choice("scope", scope, (PROJECT, GLOBAL))


class Memory:
    """A project's memory together with the global one.

    `root` is the project's folder or any folder below it. `audience="shared"` shows only shareable entries.
    `model` is a host's own chat model, used when none is configured. `settings` override config.yaml.
    `host` chooses the layout of a project that has no memory yet, and `with_global=False` leaves the global space out.
    """

    def __init__(
        self,
        root: str | os.PathLike[str] | None = None,
        *,
        audience: str = "owner",
        agent: str | None = None,
        model: ChatModel | None = None,
        embedder: Embedder | None = None,
        settings: Mapping[str, object] | None = None,
        host: str = "",
        with_global: bool = True,
        clock: Callable[[], datetime] = datetime.now,
    ) -> None:
        self.root = find_root(root)
        self.lock = RLock()
        self.catalog = Catalog(
            Workspace(self.root, settings, host, with_global), validation.choice("audience", audience, AUDIENCES), clock
        )
        self.catalog.chat_model, self.catalog.embedder = model, embedder
        self.catalog.author = {"agent": validation.text("agent", agent, 200)} if agent else {}

    @staticmethod
    def init(directory: str | os.PathLike[str] | None = None, example: bool = False) -> Result:
        """Create a project's memory folder, or put one that a hook created under git."""
        from .storage.first_files import initialise

        return initialise(Path(directory).expanduser().resolve() if directory else find_root(None), example)

    def close(self) -> None:
        self.catalog.index.close()

    def __enter__(self) -> Memory:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def notices(self) -> Notices:
        """What went less than well since this was last called, such as an embedder that was down."""
        notices, self.catalog.notices = self.catalog.notices, []
        return notices

    @operation
    def load(
        self, budget: int | None = None, *, injected: Mapping[Path, int] | None = None, conversation: str = ""
    ) -> Brief:
        """The brief to start work from: identity, standing rules, recent days, and an index of the rest."""
        from .context.brief import load

        return load(self.catalog, budget, injected or {}, conversation)

    @operation
    def store(
        self,
        content: str,
        memory_type: str | None = None,
        importance: float | None = None,
        confidence: float | None = None,
        source_type: str | None = None,
        tags: Sequence[str] | None = None,
        *,
        keywords: Sequence[str] | None = None,
        condition: str | None = None,
        supersedes: str | None = None,
        visibility: str | None = None,
        expires: Day = None,
        pinned: bool | None = None,
        long_term: bool = False,
        scope: str = PROJECT,
    ) -> Outcome:
        """Remember one specific, self-contained fact with its reason. Secrets are redacted and repeats detected."""
        from .core.fields import metadata
        from .entries.store import Note, store

        meta = metadata(
            memory_type, importance, confidence, source_type, tags, keywords, condition, expires, visibility, pinned
        )
        return store(self.catalog, Note(content, meta, long_term, _scope(scope), supersedes))

    @operation
    def capture(self, messages: Sequence[Mapping[str, Any]], conversation: str = "", flush: bool = False) -> Outcomes:
        """Pass chat messages through the gate, and store what is worth keeping."""
        from .capture.pipeline import capture

        return capture(self.catalog, messages, conversation, flush)

    @operation
    def recall(
        self,
        query: str,
        limit: int = 20,
        *,
        bm25_weight: float = 0.4,
        vector_weight: float = 0.4,
        graph_weight: float = 0.2,
        memory_types: Sequence[str] | None = None,
        importance_threshold: float | None = None,
        enable_graph_expansion: bool = True,
        start_date: Day = None,
        end_date: Day = None,
        sort: str = "relevance",
        max_content_length: int | None = None,
        tags: Sequence[str] | None = None,
        projects: Sequence[str] | None = None,
        explain: bool = False,
    ) -> Hits:
        """Search memory by words, meaning and relations. The query may name dates, such as "last week"."""
        from .index.filters import Filters, Weights
        from .search.searching import search

        filters = Filters(start_date, end_date, memory_types, importance_threshold, tags)
        weights = Weights(bm25_weight, vector_weight, graph_weight if enable_graph_expansion else 0)
        return search(self.catalog, query, limit, filters, weights, sort, max_content_length, projects, explain)

    def search(self, query: str, limit: int = 20, **options: Any) -> Hits:
        """Search memory, leaning on meaning rather than words. Takes the options of recall, less the weights."""
        if not self.catalog.has_embedder:
            self.catalog.notify(
                "No embedder is set, so this searched by words. `memory-skill config embedder local` turns one on."
            )
        return self.recall(query, limit, bm25_weight=0.3, vector_weight=0.6, graph_weight=0.1, **options)

    @operation
    def recall_for_prompt(
        self,
        prompt: str,
        conversation: str = "",
        top_k: int | None = None,
        budget: int | None = None,
        threshold: float | None = None,
        *,
        similarities: Mapping[str, float] | None = None,
    ) -> Result:
        """The text to add to one prompt: a few relevant entries not yet given to this conversation, or nothing."""
        from .context.prompt import recall_for_prompt

        return recall_for_prompt(self.catalog, prompt, conversation, top_k, budget, threshold, similarities)

    @operation
    def orient(
        self,
        conversation: str = "",
        identity: bool = True,
        recent: bool = True,
        *,
        injected: Mapping[Path, int] | None = None,
    ) -> Result:
        """For hosts that rebuild the system prompt on every turn: the brief, the newest memories and active topics."""
        from .context.orientation import orient

        return orient(self.catalog, conversation, identity, recent, injected or {})

    @operation
    def hand_over(self, messages: Sequence[Mapping[str, Any]], conversation: str = "") -> Outcomes:
        """Before a context is lost: capture what is left, and note in the rolling checkpoint where the work stood."""
        from .context.handover import hand_over

        return hand_over(self.catalog, messages, conversation)

    @operation
    def fetch(self, memory_id: str) -> Result:
        """One memory in full, with its section and relations."""
        from .entries.browse import fetch

        return fetch(self.catalog, self.catalog.get(memory_id))

    @operation
    def list(
        self,
        limit: int = 20,
        offset: int = 0,
        *,
        date: Day = None,
        topic: str | None = None,
        memory_types: Sequence[str] | None = None,
        tags: Sequence[str] | None = None,
        start_date: Day = None,
        end_date: Day = None,
        sort: str = "created_desc",
        include_history: bool = False,
    ) -> Result:
        """Page through memories, newest first."""
        from .entries.browse import list_entries
        from .index.filters import Filters

        first, last = validation.day_or_month(date) if date else (start_date, end_date)
        return list_entries(
            self.catalog, Filters(first, last, memory_types, None, tags), topic, limit, offset, sort, include_history
        )

    @operation
    def update(
        self,
        memory_id: str,
        content: str | None = None,
        memory_type: str | None = None,
        importance: float | None = None,
        confidence: float | None = None,
        tags: Sequence[str] | None = None,
        *,
        keywords: Sequence[str] | None = None,
        condition: str | None = None,
        visibility: str | None = None,
        expires: Day = None,
        pinned: bool | None = None,
    ) -> Result:
        """Change only the given fields of a memory. Its id stays. When a fact has changed, store with supersedes."""
        from .core.fields import metadata
        from .entries.edit import update

        meta = metadata(
            memory_type, importance, confidence, None, tags, keywords, condition, expires, visibility, pinned
        )
        return update(self.catalog, memory_id, content, meta)

    update_memory = update

    @operation
    def forget(self, memory_id: str, purge: bool = False) -> Result:
        """Remove a memory. It can be undone, unless it is purged."""
        from .entries.edit import forget
        from .entries.purge import purge as purge_entry

        return (purge_entry if purge else forget)(self.catalog, memory_id)

    @operation
    def connect(
        self, from_memory_id: str, to_memory_id: str, relationship_type: str, strength: float = DEFAULT_STRENGTH
    ) -> Result:
        """Add a directed relation between two memories."""
        from .entries.edit import connect

        return connect(self.catalog, from_memory_id, to_memory_id, relationship_type, strength)

    @operation
    def disconnect(self, from_memory_id: str, to_memory_id: str) -> Result:
        """Remove the relations from one memory to another."""
        from .entries.edit import disconnect

        return disconnect(self.catalog, from_memory_id, to_memory_id)

    @operation
    def explore(
        self,
        start_memory_id: str,
        max_depth: int = 3,
        relationship_types: Sequence[str] | None = None,
        min_strength: float = 0.0,
    ) -> Result:
        """Walk the relations from a memory, in both directions."""
        from .search.graph import explore

        return explore(self.catalog, self.catalog.get(start_memory_id), max_depth, relationship_types, min_strength)

    @operation
    def save_context(
        self, name: str, description: str | None = None, memory_ids: Sequence[str] | None = None
    ) -> Result:
        """Save a hand-over checkpoint: a description, the given memories and those that match it."""
        from .context import checkpoints

        return checkpoints.save(self.catalog, name, description, memory_ids)

    @operation
    def restore_context(self, name: str | None = None, limit: int = 20) -> Result:
        """Open a checkpoint by name or id; the latest if none is named."""
        from .context import checkpoints

        return checkpoints.restore(self.catalog, name, limit)

    @operation
    def list_contexts(
        self, limit: int = 20, offset: int = 0, name_pattern: str | None = None, include_descriptions: bool = False
    ) -> Result:
        """List checkpoints, newest first."""
        from .context import checkpoints

        return checkpoints.list_all(self.catalog, limit, offset, name_pattern, include_descriptions)

    @operation
    def save_artifact(
        self,
        path: str,
        content: str | bytes,
        content_type: str | None = None,
        *,
        encoding: str | None = None,
        memory_ids: Sequence[str] | None = None,
    ) -> Result:
        """Keep a file with the memory, and link it to memories."""
        from .context import artifacts

        return artifacts.save(self.catalog, path, content, content_type, encoding, memory_ids)

    @operation
    def retrieve_artifact(self, path: str) -> Result:
        """Read an artifact, as text or base64."""
        from .context import artifacts

        return artifacts.retrieve(self.catalog, path)

    @operation
    def delete_artifact(self, path: str) -> Result:
        """Delete an artifact."""
        from .context import artifacts

        return artifacts.delete(self.catalog, path)

    @operation
    def list_artifacts(self, prefix: str | None = None, limit: int = 100) -> Result:
        """List artifacts."""
        from .context import artifacts

        return artifacts.list_all(self.catalog, prefix, limit)

    @operation
    def reflect(self, time_window: str = "recent", start_date: Day = None, end_date: Day = None) -> Result:
        """Look back over a period: topics, top memories, contradictions, what was superseded, open tasks."""
        from .context.reflection import reflect

        return reflect(self.catalog, time_window, start_date, end_date)

    @operation
    def awaken(self) -> Result:
        """The identity briefing."""
        from .context.identity import awaken

        return awaken(self.catalog)

    @operation
    def compact(
        self,
        apply: bool = False,
        *,
        candidates: bool = False,
        plan: Mapping[str, Any] | None = None,
        branch: str | None = None,
        scope: str = PROJECT,
    ) -> Result:
        """Plan a tidy-up; a dry run unless apply is set. To write a plan of your own, ask for candidates first."""
        from .upkeep.compaction import compact

        return compact(self.catalog, _scope(scope), apply, plan, branch, candidates)

    @operation
    def promote(self, memory_id: str | None = None) -> Result:
        """Offer lessons that recur across projects. With an id, which needs the user's yes, make that one global."""
        from .upkeep.promotion import promote

        return promote(self.catalog, memory_id)

    @operation
    def review(
        self, action: str = "list", ids: Sequence[str] | None = None, *, all: bool = False, content: str | None = None
    ) -> Result:
        """List waiting proposals; accept, edit or reject them as the user decides."""
        from .upkeep.review import review

        return review(self.catalog, action, ids, all, content)

    @operation
    def upkeep(self) -> Result:
        """Run unattended upkeep, if it is due."""
        from .upkeep.unattended import run_if_due

        return run_if_due(self.catalog)

    @operation
    def undo(self, change_id: str | None = None) -> Result:
        """Reverse the last change, or one that history lists."""
        from .upkeep.history import undo

        return undo(self.catalog, change_id)

    @operation
    def history(self, memory_id: str | None = None, limit: int = 20) -> Result:
        """The latest changes, or one memory's story."""
        from .upkeep.history import history

        return history(self.catalog, memory_id, limit)

    @operation
    def sync(self, remote: str | None = None, branch: str | None = None, scope: str = PROJECT) -> Result:
        """Pull, merge and push the memory files through a git remote."""
        from .upkeep.sync import sync

        return sync(self.catalog, _scope(scope), remote, branch)

    @operation
    def import_from(self, source: str | os.PathLike[str], scope: str = PROJECT, dry_run: bool = False) -> Result:
        """Bring in another workspace's or host's memory, without duplicates."""
        from .entries.imports import import_folder

        return import_folder(self.catalog, source, _scope(scope), dry_run)

    @operation
    def check(self) -> Result:
        """Name what is broken or ambiguous in the files, with file and line."""
        from .upkeep.health import check

        return check(self.catalog)

    @operation
    def stats(self) -> Result:
        """Sizes, budget headroom, and what waits."""
        from .upkeep.health import stats

        return stats(self.catalog)

    @operation
    def projects(self) -> Result:
        """List the projects that have been used on this machine."""
        from .search.projects import describe_projects

        return describe_projects(self.catalog)

    @operation
    def index(self, rebuild: bool = False) -> Result:
        """Bring the index and any vectors up to date."""
        from .search.searching import warm_up

        return warm_up(self.catalog, rebuild)

    @operation
    def report(self, output: str | os.PathLike[str] | None = None) -> Result:
        """Write one self-contained HTML page for reviewing the memory."""
        from .upkeep.report import write_report

        return write_report(self.catalog, output)
