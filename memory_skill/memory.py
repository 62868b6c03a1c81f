"""The facade: one short method for each operation. Each imports what it needs, since start-up time is the latency.

The operations' annotations are evaluated, because `toolset` derives flags and schemas from them.
"""

import os
from _thread import RLock
from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import replace
from datetime import date, datetime
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, TypeVar

from . import results
from .core import limits, validation
from .core.entry import GLOBAL, PROJECT
from .core.errors import InvalidInput
from .core.hosts import HOSTS
from .core.vocabulary import AUDIENCES, DEFAULT_STRENGTH
from .files.config import Settings
from .files.spaces import GLOBAL_BUDGET, find_root
from .files.workspace import Workspace, last_written_is_missing
from .index.database import Index, Progress
from .index.filters import Filters
from .messages import tr, use_language
from .results import Hit, JsonLike, Outcome
from .session import Caller, Session

if TYPE_CHECKING:
    from .conversations.keepsake import Keepsake
    from .models.chat import ChatModel
    from .models.embedding import Embedder
    from .recall.brief import Brief

P = ParamSpec("P")
T = TypeVar("T")

Day = str | date | None
# Inside Memory, `list` is a method.
Hits = list[Hit]
Outcomes = list[Outcome]
Ids = list[str]
Notices = list[str]
Problems = list[results.Problem]
Findings = list[results.Finding]


def _convert_old_deletions(session: Session) -> None:
    for space in session.workspace.spaces:
        file = session.workspace.state_of(space.scope) / "deletions.json"
        if os.access(file, os.F_OK):
            from .entries.placement import convert

            convert(session, space, file)


def operation(method: Callable[Concatenate["Memory", P], T]) -> Callable[Concatenate["Memory", P], T]:
    """Make a method run one thread at a time, in a session of its own, on the files as they are now."""

    @wraps(method)
    def run(memory: "Memory", /, *arguments: P.args, **options: P.kwargs) -> T:
        def call() -> T:
            use_language(memory._session.settings.language)
            _convert_old_deletions(memory._session)
            return method(memory, *arguments, **options)

        with memory.lock:
            memory._session = memory._session.next(memory._clock())
            return memory._session.run(call)

    return run


def _scope(scope: str) -> str:
    return validation.choice("scope", scope, (PROJECT, GLOBAL))


class Memory:
    """A project's memory together with the global one.

    `root` is the project's folder or any folder below it. `audience="shared"` shows only shareable entries.
    `model` is a host's own chat model, used when none is configured. `settings` override config.yaml.
    `host` chooses the layout of a project that has no memory yet, and `with_global=False` leaves the global space out.
    `unattended` is for agents: a memory folder that they create stays out of git until the user runs `init`.
    `confined` keeps a remote caller from other projects. `progress` is told how far long indexing has come.
    """

    def __init__(
        self,
        root: str | os.PathLike[str] | None = None,
        *,
        audience: str = "owner",
        agent: str | None = None,
        model: "ChatModel | None" = None,
        embedder: "Embedder | None" = None,
        settings: Mapping[str, object] | None = None,
        host: str = "",
        with_global: bool = True,
        clock: Callable[[], datetime] = datetime.now,
        unattended: bool = False,
        confined: bool = False,
        progress: Progress | None = None,
    ) -> None:
        self.root, self.lock, self._clock = find_root(root), RLock(), clock
        shared = validation.choice("audience", audience, AUDIENCES) == "shared"
        author = {"agent": validation.text("agent", agent, limits.LABEL_CHARS)} if agent else {}
        start = os.path.abspath(os.path.expanduser(root or "."))
        index = Index(Workspace(self.root, settings, host, with_global, start), progress)
        self._session = Session(Caller(shared, author, unattended, confined), index, clock(), model, embedder)
        use_language(self._session.settings.language)

    @staticmethod
    def init(directory: str | os.PathLike[str] | None = None, example: bool = False) -> results.Initialised:
        """Create a project's memory folder, or put one that a hook created under git."""
        from .upkeep.first_files import initialise, make_project_folder

        folder = Path(directory).expanduser().resolve() if directory else find_root(None)
        make_project_folder(folder)
        session = Session(Caller(), Index(Workspace(folder)), datetime.now())
        use_language(session.settings.language)
        try:
            return session.run(lambda: initialise(session, example))
        finally:
            session.index.close()

    def close(self) -> None:
        self._session.index.close()

    def __enter__(self) -> "Memory":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def written_by(self, author: Mapping[str, str]) -> "Memory":
        """The same open memory, for a caller whose entries carry this `agent`, `user` and `app`."""
        other = copy(self)
        other._session = replace(self._session, caller=replace(self._session.caller, author=author))
        return other

    def in_background(self) -> "Memory":
        """The same open memory, for a hook. Nobody asked for its changes, so a bare `undo` passes over them."""
        other = copy(self)
        other._session = self._session.in_background()
        return other

    def notices(self) -> Notices:
        """What went less than well since this was last called, such as an embedder that was down."""
        notices = self._session.notices.copy()
        self._session.notices.clear()
        return notices

    @operation
    def load(
        self, budget: int | None = None, *, injected: Mapping[Path, int] | None = None, conversation: str = ""
    ) -> "Brief":
        """The brief to start from: rules, recent days, an index."""
        from .recall.brief import load

        session, vanished = self._session, None
        if not session.caller.shared and last_written_is_missing(session.workspace):
            from .upkeep.vanished import vanished_problem

            if vanished := vanished_problem(session):
                session.notify(vanished.message)
        # An empty log in the place of a vanished one would hide the loss.
        return load(session, budget, injected or {}, conversation, may_create_log=not vanished)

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
        not_secret: bool | None = None,
        paths: Sequence[str] | None = None,
        commands: Sequence[str] | None = None,
        guard: str | None = None,
        contains: Sequence[str] | None = None,
        readable: bool | None = None,
    ) -> Outcome:
        """Remember one self-contained fact with its reason. Secrets and repeats are dropped."""
        from .core.fields import metadata
        from .entries.store import Note, store

        meta = metadata(
            memory_type=memory_type, importance=importance, confidence=confidence, source_type=source_type, tags=tags,
            keywords=keywords, condition=condition, expires=expires, visibility=visibility, pinned=pinned,
            not_secret=not_secret, paths=paths, commands=commands, guard=guard, contains=contains, readable=readable,
        )  # fmt: skip
        return store(self._session, Note(content, meta, long_term, _scope(scope), [supersedes] if supersedes else []))

    @operation
    def capture(self, messages: Sequence[JsonLike], conversation: str = "", flush: bool = False) -> Outcomes:
        """Pass chat messages through the gate, and store what is worth keeping."""
        from .capture.pipeline import capture

        return capture(self._session, messages, conversation, flush)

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
        conversations: bool = False,
    ) -> Hits:
        """Search by words, meaning and relations. The query may name dates."""
        from .recall.readers import with_notes
        from .search.ranking import Weights
        from .search.recall import recall

        filters = Filters(start_date, end_date, memory_types, importance_threshold, tags)
        weights = Weights(bm25_weight, vector_weight, graph_weight if enable_graph_expansion else 0)
        session = with_notes(self._session)
        hits = recall(session, query, limit, filters, weights, sort, max_content_length, projects, explain)
        if conversations:
            from .commits import browse as commits
            from .conversations import browse

            said = browse.recall(self._session, query, min((limit + 1) // 2, 5), filters)
            hits = said + commits.recall(self._session, query, filters) + hits
        return hits[:limit]

    def search(self, query: str, limit: int = 20, **options: Any) -> Hits:
        """Search memory, leaning on meaning rather than words. Takes the options of recall, less the weights."""
        if not self._session.has_embedder:
            advice = tr("`memory-skill config embedder local` turns one on.")
            self._session.notify(tr("No embedder is set, so this searched by words. {}", advice))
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
    ) -> results.Context:
        """The text to add to one prompt: a few relevant entries not yet given to this conversation, or nothing."""
        from .recall.prompt import recall_for_prompt

        return recall_for_prompt(self._session, prompt, conversation, top_k, budget, threshold, similarities)

    @operation
    def recall_for_call(
        self, files: Sequence[str] = (), command: str = "", conversation: str = "", budget: int | None = None
    ) -> results.Context:
        """Before editing these files or running this command: the rules and pitfalls about them, or nothing."""
        from .entries.counts import count_given
        from .recall.calls import recall_for_call

        given = recall_for_call(self._session, files, command, conversation, budget)
        count_given(self._session, given.hits if conversation else [])
        return given

    @operation
    def hold(
        self, tool: str, arguments: JsonLike, conversation: str = "", folder: str = "", is_batched: bool = False
    ) -> results.Context:
        """The reason for which a guard holds a tool call, or nothing. With `is_batched`, calls may come together."""
        from .guards.holding import hold

        return hold(self._session, tool, arguments, conversation, folder, is_batched)

    @operation
    def guards(
        self,
        call: str | None = None,
        *,
        tool: str = "Bash",
        commands: Sequence[str] | None = None,
        paths: Sequence[str] | None = None,
        contains: Sequence[str] | None = None,
        readable: bool = False,
    ) -> results.Guards:
        """List the guards, show what a call would meet, or try a new guard on past calls."""
        from .core.fields import metadata
        from .guards.overview import overview

        triggers = metadata(commands=commands, paths=paths, contains=contains, readable=readable)
        return overview(self._session, call, tool, triggers)

    def expect_calls(self, folder: str) -> None:
        """Leave a shortcut, so that later hooks in this folder need not open the memory to find nothing."""
        self._session.index.leave_shortcut(folder)

    @operation
    def standing_rules(self, budget: int | None = None, conversation: str = "") -> results.Context:
        """For a sub-agent: the brief's rules, and nothing else."""
        from .recall.brief import standing_rules

        return standing_rules(self._session, budget, conversation)

    @operation
    def recall_for_error(self, error: str, conversation: str = "", budget: int | None = None) -> results.Context:
        """After a failure with this output: its cause and fix if it was seen before, or nothing."""
        from .recall.calls import recall_for_error

        return recall_for_error(self._session, error, conversation, budget)

    @operation
    def injections(self, limit: int = 20) -> results.Injections:
        """What was lately given on a prompt, before a tool call or after an error, and why. The latest first."""
        from .recall.reasons import injected_lately

        return injected_lately(self._session, limit)

    @operation
    def orient(
        self,
        conversation: str = "",
        identity: bool = True,
        recent: bool = True,
        *,
        injected: Mapping[Path, int] | None = None,
    ) -> results.Context:
        """For hosts that rebuild the system prompt on every turn: the brief, the newest memories and active topics."""
        from .recall.brief import orient

        return orient(self._session, conversation, identity, recent, injected or {})

    @operation
    def hand_over(self, messages: Sequence[JsonLike], conversation: str = "") -> Outcomes:
        """Before a context is lost: capture what is left, and note in the rolling checkpoint where the work stood."""
        from .extras.checkpoints import hand_over

        return hand_over(self._session, messages, conversation)

    @operation
    def fetch(self, memory_id: str) -> results.Fetched:
        """A memory, turn, summary or commit, with what is around it."""
        from .commits import browse as commits
        from .conversations import browse, record
        from .entries.browse import fetch
        from .recall.readers import with_notes

        view = with_notes(self._session).view
        if isinstance(memory_id, str) and not view.find(memory_id):
            if commit := commits.fetch(self._session, memory_id):
                return commit
            if record.is_record_id(memory_id):
                return browse.fetch(self._session, memory_id)
        return fetch(view, view.get(memory_id))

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
    ) -> results.EntryPage:
        """Page through memories, newest first."""
        from .entries.browse import list_entries
        from .recall.readers import with_notes

        first, last = validation.day_or_month(date) if date else (start_date, end_date)
        filters = Filters(first, last, memory_types, None, tags)
        return list_entries(with_notes(self._session).view, filters, topic, limit, offset, sort, include_history)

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
        not_secret: bool | None = None,
        paths: Sequence[str] | None = None,
        commands: Sequence[str] | None = None,
        guard: str | None = None,
        contains: Sequence[str] | None = None,
        readable: bool | None = None,
        seen: str | None = None,
    ) -> results.Updated:
        """Change the given fields; the id stays. If a fact has changed, store with supersedes."""
        from .core.fields import metadata
        from .guards.offers import update

        meta = metadata(
            memory_type=memory_type, importance=importance, confidence=confidence, tags=tags,
            keywords=keywords, condition=condition, expires=expires, visibility=visibility, pinned=pinned,
            not_secret=not_secret, paths=paths, commands=commands, guard=guard, contains=contains, readable=readable,
        )  # fmt: skip
        return update(self._session, memory_id, content, meta, seen)

    update_memory = update

    @operation
    def forget(
        self,
        memory_id: str | None = None,
        purge: bool = False,
        *,
        query: str | None = None,
        start_date: Day = None,
        end_date: Day = None,
        conversation: str | None = None,
        apply: bool = False,
    ) -> results.Forgotten:
        """Remove a memory; only a purge is final. With no id, it shows what apply would do."""
        from .commits.search import with_id
        from .conversations.record import is_record_id
        from .entries.edit import forget
        from .entries.purge import purge as purge_entry
        from .sharing.sync import synced_wording

        session = self._session
        is_an_entry = not isinstance(memory_id, str) or session.view.copies(memory_id)
        if memory_id and not is_an_entry and (is_record_id(memory_id) or with_id(session, memory_id)):
            memory_id, conversation = None, memory_id
        if memory_id is None:
            from .capture.opt_out import forget_many

            period = (start_date, end_date)
            return forget_many(session, query, period, conversation, apply, synced_wording if purge else None)
        if query or start_date or end_date or conversation:
            raise InvalidInput(tr("Give an id, or else a query, dates or a conversation; not both."))
        return purge_entry(session, memory_id, synced_wording) if purge else forget(session, memory_id)

    @operation
    def drafts(self, limit: int = 10) -> results.Drafts:
        """What waits for a verdict, and how to judge it."""
        from .capture.drafts import waiting

        return waiting(self._session, limit)

    @operation
    def judge(
        self,
        verdicts: Sequence[JsonLike] | None = None,
        *,
        memories: Sequence[JsonLike] | None = None,
        summary: Sequence[JsonLike] | str | None = None,
        request: str | None = None,
    ) -> Outcomes:
        """Answer `drafts`."""
        from .capture.drafts import judge

        return judge(self._session, verdicts, memories, summary, request)

    @operation
    def connect(
        self, from_memory_id: str, to_memory_id: str, relationship_type: str, strength: float = DEFAULT_STRENGTH
    ) -> results.Edge:
        """Add a directed relation between two memories."""
        from .entries.edit import connect

        return connect(self._session, from_memory_id, to_memory_id, relationship_type, strength)

    @operation
    def disconnect(self, from_memory_id: str, to_memory_id: str) -> results.Disconnected:
        """Remove the relations from one memory to another."""
        from .entries.edit import disconnect

        return disconnect(self._session, from_memory_id, to_memory_id)

    @operation
    def explore(
        self,
        start_memory_id: str,
        max_depth: int = 3,
        relationship_types: Sequence[str] | None = None,
        min_strength: float = 0.0,
    ) -> results.Walk:
        """Walk the relations from a memory, in both directions."""
        from .search.graph import explore

        view = self._session.view
        return explore(view, view.get(start_memory_id), max_depth, relationship_types, min_strength)

    @operation
    def save_context(
        self, name: str, description: str | None = None, memory_ids: Sequence[str] | None = None
    ) -> results.SavedCheckpoint:
        """Save a hand-over checkpoint: a description, the given memories and those that match it."""
        from .extras import checkpoints

        return checkpoints.save(self._session, name, description, memory_ids)

    @operation
    def restore_context(self, name: str | None = None, limit: int = 20) -> results.RestoredCheckpoint:
        """Open a checkpoint by name or id; the latest if none is named."""
        from .extras import checkpoints
        from .recall.identity import awaken

        view = self._session.view
        return checkpoints.restore(view, name, limit, lambda: awaken(view).text)

    @operation
    def list_contexts(
        self, limit: int = 20, offset: int = 0, name_pattern: str | None = None, include_descriptions: bool = False
    ) -> results.CheckpointPage:
        """List checkpoints, newest first."""
        from .extras import checkpoints

        return checkpoints.list_all(self._session.view, limit, offset, name_pattern, include_descriptions)

    @operation
    def save_artifact(
        self,
        path: str,
        content: str | bytes,
        content_type: str | None = None,
        *,
        encoding: str | None = None,
        memory_ids: Sequence[str] | None = None,
    ) -> results.Artifact:
        """Keep a file with the memory, and link it to memories."""
        from .extras import artifacts

        return artifacts.save(self._session, path, content, content_type, encoding, memory_ids)

    @operation
    def retrieve_artifact(self, path: str) -> results.Artifact:
        """Read an artifact, as text or base64."""
        from .extras import artifacts

        return artifacts.retrieve(self._session, path)

    @operation
    def delete_artifact(self, path: str) -> results.DeletedArtifact:
        """Delete an artifact."""
        from .extras import artifacts

        return artifacts.delete(self._session, path)

    @operation
    def list_artifacts(self, prefix: str | None = None, limit: int = 100) -> results.ArtifactPage:
        """List artifacts."""
        from .extras import artifacts

        return artifacts.list_all(self._session, prefix, limit)

    @operation
    def reflect(self, time_window: str = "recent", start_date: Day = None, end_date: Day = None) -> results.Reflection:
        """Look back over a period: topics, top memories, contradictions, what was superseded, open tasks."""
        from .extras.reflect import reflect

        return reflect(self._session, time_window, start_date, end_date)

    @operation
    def awaken(self) -> results.Identity:
        """The identity briefing."""
        from .recall.identity import awaken

        return awaken(self._session.view)

    @operation
    def compact(
        self,
        apply: bool = False,
        *,
        candidates: bool = False,
        plan: JsonLike | None = None,
        branch: str | None = None,
        scope: str = PROJECT,
    ) -> results.Plan:
        """Plan a tidy-up; a dry run unless apply is set. To write a plan of your own, ask for candidates first."""
        from .upkeep.compaction import compact

        with self._session.in_space(_scope(scope)) as session:
            return compact(session, scope, apply, plan, branch, candidates)

    @operation
    def study(self, dry_run: bool = False) -> results.Study:
        """Have the model study now what it has not read, for better recall. A dry run tells the cost."""
        from .upkeep.study import catch_up

        return catch_up(self._session, dry_run)

    @operation
    def promote(self, memory_id: str | None = None, *, to: str | None = None) -> results.Plan:
        """Offer lessons that recur across projects. With an id, which needs the user's yes, make that one global."""
        from .upkeep.promotion import promote

        return promote(self._session, memory_id, to)

    @operation
    def review(
        self,
        action: str = "list",
        ids: Sequence[str] | None = None,
        *,
        all: bool = False,
        content: str | None = None,
        kind: str | None = None,
        limit: int | None = None,
        offset: int = 0,
        accept: Sequence[str] | None = None,
        reject: Sequence[str] | None = None,
        forget: Sequence[str] | None = None,
    ) -> results.Review:
        """List the ten proposals that matter most; accept, edit or reject them as the user decides."""
        from .upkeep.review import review, settle

        if accept or reject or forget:
            if action != "list" or ids or all or content or kind:
                raise InvalidInput(tr("Give --accept, --reject and --forget by themselves, with their ids."))
            return settle(self._session, accept=accept, reject=reject, forget=forget)
        start = validation.whole("offset", offset, 0)
        most = validation.whole("limit", limits.REVIEW_PAGE if limit is None else limit, 1)
        page = slice(start, None if limit is None and (ids or all) else start + most)
        return review(self._session, action, ids, all, content, kind, page)

    @operation
    def upkeep(self) -> results.UpkeepRun:
        """Run unattended upkeep, if it is due."""
        from .upkeep.compaction import run_if_due

        return run_if_due(self._session)

    @operation
    def undo(self, change_id: str | None = None) -> results.PastChange:
        """Reverse the last change, or one that history lists."""
        from .upkeep.history import undo

        return undo(self._session, change_id)

    @operation
    def restore(self, discard: bool = False) -> results.Restored:
        """Bring back memory files that vanished, as after git clean. With discard, stop reporting them."""
        from .upkeep.vanished import restore

        return restore(self._session, discard)

    @operation
    def history(self, memory_id: str | None = None, limit: int = 20) -> results.History:
        """The latest changes, or one memory's story."""
        from .upkeep.history import history

        return history(self._session, memory_id, limit)

    @operation
    def sync(
        self, remote: str | None = None, branch: str | None = None, scope: str = PROJECT, forget_restored: bool = False
    ) -> results.Synced:
        """Pull, merge and push the memory files through a git remote."""
        from .sharing.sync import sync

        return sync(self._session, _scope(scope), remote, branch, forget_restored)

    @operation
    def import_from(
        self, source: str | os.PathLike[str], scope: str = PROJECT, dry_run: bool = False
    ) -> results.Imported:
        """Bring in another workspace's memory, a host's transcripts, or with `git` the commit messages."""
        from .capture.pipeline import import_transcripts, transcripts_at
        from .commits.imports import SOURCE, import_commits
        from .entries.imports import import_folder

        paths = None if source == SOURCE else transcripts_at(source, self.root)
        if (paths or source == SOURCE) and scope != PROJECT:
            raise InvalidInput(tr("Conversations and commits belong to a project. Import them without --global."))
        if source == SOURCE:
            return import_commits(self._session, dry_run)
        if paths:
            return import_transcripts(self._session, str(source), paths, dry_run)
        return import_folder(self._session, source, _scope(scope), dry_run)

    @operation
    def check(self) -> results.Check:
        """Name what is broken or ambiguous in the files, with file and line."""
        from .upkeep.health import check

        return check(self._session)

    @operation
    def stats(self) -> results.Stats:
        """Sizes, budget headroom, and what waits."""
        from .upkeep.health import stats

        return stats(self._session)

    @operation
    def projects(self) -> results.Projects:
        """List the projects that have been used on this machine."""
        from .upkeep.health import projects

        return projects(self._session)

    @operation
    def index(self, rebuild: bool = False) -> results.Indexed:
        """Bring the index and any vectors up to date."""
        from .commits.imports import keep_up
        from .conversations.catalogue import update_index
        from .conversations.record import Record

        session, vectors = self._session, None
        if rebuild:
            session.index.discard()
            session.refresh()
        update_index(Record(session))
        keep_up(session)
        if session.has_embedder:
            from .search.vectors import warm_up

            vectors = warm_up(session, rebuild)
        return results.Indexed(entries=session.index.totals["entries"], vectors=vectors, path=str(session.index.path))

    @operation
    def report(self, output: str | os.PathLike[str] | None = None) -> results.Report:
        """Write one self-contained HTML page for reviewing the memory."""
        from .web.report import write_report

        return write_report(self._session, output)

    # What the edges need besides the operations. Those without `@operation` answer from the last look at the files.

    @operation
    def page(self, view: str, asked: Mapping[str, str], frame: Mapping[str, object]) -> str:
        """One view of the page that `open` serves, as HTML."""
        from .web.views import page

        return page(self._session, view, asked, frame)

    @operation
    def stamp(self) -> str:
        """A text that changes whenever a memory file does."""
        return self._session.index.stamp()

    @operation
    def rate(self, memory_id: str, why: str, is_useful: bool) -> None:
        """Stop giving something for the words in `why`, as `injections` has them; or give it again."""
        from .entries.feedback import rate

        rate(self._session, memory_id, why, is_useful)

    @operation
    def keepsake(self, conversation: str) -> "Keepsake":
        """A copy of what forgetting a conversation or a summary would take away, for `put_back`."""
        from .conversations.keepsake import take

        return take(self._session, conversation)

    @operation
    def put_back(self, keepsake: "Keepsake") -> None:
        from .conversations.keepsake import put_back

        put_back(self._session, keepsake)

    def last_changes(self) -> Ids:
        """The ids by which `undo` reverses the operation that was run last."""
        from .upkeep.history import changes_of

        return changes_of(self._session)

    def settings(self) -> Settings:
        with self.lock:
            self._session.workspace.refresh()
        return copy(self._session.settings)

    def has_embedder(self) -> bool:
        return self._session.has_embedder

    def locations(self) -> results.Locations:
        workspace = self._session.workspace
        return results.Locations(
            roots=[str(space.root) for space in workspace.spaces],
            folders=[str(folder) for space in workspace.spaces for _, _, folder in space.layouts],
            state=str(workspace.state),
            index=str(self._session.index.path),
        )

    def display(self, path: str) -> str:
        """A path as short as it can be without becoming unclear."""
        return self._session.workspace.display(path)

    def warnings(self) -> Problems:
        """The part of `check` that is known without further work."""
        return self._session.view.problems()

    def injected_by(self, host: str, folder: Path) -> dict[Path, int]:
        """The files that a host, working in `folder`, puts into the context itself, and how many characters of each."""
        record, workspace = HOSTS[host], self._session.workspace
        files = {folder.resolve() / name: record.long_term_budget for name in record.injects}
        return files | ({workspace.global_space.long_term: GLOBAL_BUDGET} if record.injects_global else {})

    def note_prompt(self, prompt: str, conversation: str, has_transcript: bool = False) -> bool:
        """Keep a prompt until its turn ends, unless the host's transcript does. False if it is an opt-out."""
        from .conversations.held import note_prompt

        return note_prompt(self._session, conversation, prompt, has_transcript)

    @staticmethod
    def is_unrecorded(conversation: str, prompt: str = "") -> bool:
        """Whether a conversation is off the record, or a prompt of it is an opt-out."""
        from .conversations.held import is_unrecorded

        return is_unrecorded(conversation, prompt)

    @staticmethod
    def refusal_to_record(tool: str, conversation: str) -> str:
        """Why one of our tools must not run in a conversation, which is off the record. Empty if it may."""
        from .guards.off_record import refusal

        return refusal(tool, None, conversation)

    def take_prompt(self, conversation: str) -> str:
        from .conversations.held import take_prompt

        return take_prompt(self._session, conversation)

    def note_resumed(self, conversation: str) -> None:
        """Note that a conversation goes on after a compaction or a break, so that it has work of its own."""
        from .conversations.held import note_resumed

        note_resumed(self._session, conversation)

    def is_time_to_ask_agent(self) -> bool:
        """Count an exchange of a host that has no client, and tell whether its agent should now judge what waits."""
        from .conversations.turns import Turns

        return self._session.chat_model is None and Turns(self._session).is_time_to_ask()

    @operation
    def upkeep_is_due(self, at_start: bool = False) -> bool:
        """Whether upkeep has work. At a conversation's start, waiting turns count, and unstudied notes can wait."""
        from .conversations.turns import Turns
        from .upkeep.schedule import has_new_commits, is_due, seconds_until_study

        session = self._session
        if is_due(session) or has_new_commits(session):
            return True
        return Turns(session).count_waiting() > 0 if at_start else seconds_until_study(session) == 0

    @operation
    def study_if_due(self) -> None:
        """The part of `upkeep` that needs a model, for a host whose model a worker cannot reach."""
        from .capture import habits
        from .upkeep import study

        study.run_if_due(self._session.in_background())
        habits.run_if_due(self._session.in_background())

    @operation
    def seconds_until_idle(self) -> float | None:
        """When `capture` or `upkeep` will next have something for the judge. None if nothing waits for a time."""
        from .capture.schedule import seconds_until_due
        from .upkeep.schedule import LONGEST_WAIT, seconds_until_study

        study = seconds_until_study(self._session) or 0
        return min(filter(None, [seconds_until_due(self._session), study * (study <= LONGEST_WAIT)]), default=None)

    @operation
    def similarities(self, prompt: str) -> dict[str, float]:
        """The cosine by id of the entries near a prompt, for a `recall_for_prompt` that cannot wait for an embedder."""
        from .search.vectors import closest_ids

        return closest_ids(self._session, prompt)

    @operation
    def diagnose(self) -> Findings:
        """Try the files, the index, the queue and the models."""
        from .upkeep.health import diagnose_models, diagnose_storage

        return [*diagnose_storage(self._session), *diagnose_models(self._session)]

    @staticmethod
    def can_reword(proposal: results.Proposal) -> bool:
        """Whether `review` takes new wording for it."""
        from .upkeep.review import can_reword

        return can_reword(proposal)

    @staticmethod
    def entries_in(source: Path) -> Iterator[tuple[str, dict[str, object]]]:
        """A folder's entries as the arguments of `store`, for a memory that is not on this machine."""
        from .entries.imports import readable_entries

        return readable_entries(source)
