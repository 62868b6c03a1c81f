"""What one operation works with: who is calling, what they may see, the models, and the way to make a change."""

from __future__ import annotations

import json
import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from .core.entry import GLOBAL, PROJECT
from .core.errors import Conflict, InvalidInput, ModelError, StorageError
from .core.vocabulary import RECORD_FOLDER
from .files.config import Settings
from .files.paths import model_prompt
from .files.workspace import Workspace
from .index.database import Index, is_busy
from .index.queries import View
from .messages import tr

if TYPE_CHECKING:
    from .change import Change
    from .files.buffer import Buffer
    from .models.chat import ChatModel
    from .models.embedding import Embedder
    from .results import Json

T = TypeVar("T")


def _new_command() -> str:
    return os.urandom(6).hex()


@dataclass(frozen=True, eq=False, repr=False)
class Caller:
    """Who is calling, as told by the edge that opens the memory."""

    shared: bool = False
    """Others read the answers, as in a group chat."""
    author: Mapping[str, str] = field(default_factory=dict)
    """Metadata for every entry that they store."""
    unattended: bool = False
    """An agent, not a person: a space that it creates stays out of git until the user runs `init`."""
    confined: bool = False
    """A remote caller, who may not reach other projects."""
    background: bool = False
    """A hook or upkeep: nobody asked for this call, so a bare `undo` passes over its changes."""
    without_private: bool = False
    """The answer is saved where others may read it."""

    def require_owner(self, what: str) -> None:
        if self.shared:
            raise InvalidInput(
                tr("{} is not available in a shared conversation. Ask the owner to do it in private.", what)
            )

    def require_person(self, what: str) -> None:
        if self.unattended:
            raise InvalidInput(tr("{} is for the user alone. Ask them to do it on the command line.", what))

    def require_local(self, what: str) -> None:
        self.require_owner(what)
        if self.confined:
            raise InvalidInput(tr("{} reaches beyond this token's spaces. Run it on the server's command line.", what))


@dataclass(eq=False, repr=False)
class Session:
    """One operation: its caller, its time, the index and the models."""

    caller: Caller
    index: Index
    now: datetime
    given_model: ChatModel | None = None
    given_embedder: Embedder | None = None
    notices: list[str] = field(default_factory=list)
    command: str = field(default_factory=_new_command)
    """Names the operation, whose changes `undo` reverses together."""
    saved: list[Path] = field(default_factory=list)

    def next(self, now: datetime) -> Session:
        """A session for the same caller's next operation."""
        return replace(self, now=now, command=_new_command(), saved=[])

    @property
    def workspace(self) -> Workspace:
        return self.index.workspace

    @property
    def settings(self) -> Settings:
        return self.workspace.settings

    @cached_property
    def today(self) -> str:
        return self.now.date().isoformat()

    @cached_property
    def view(self) -> View:
        return View(self.index, self.today, self.notify, self.caller.shared, self.caller.without_private)

    def notify(self, message: str) -> None:
        if message not in self.notices:
            self.notices.append(message)

    def announce(self, message: str) -> None:
        """Tell the user of this operation's change. A bare `undo` then reverses it, even if made in the background."""
        self.notify(message)
        self.workspace.database.note("announced", {self.command: True})

    def in_background(self) -> Session:
        return replace(self, caller=replace(self.caller, background=True))

    def refresh(self) -> None:
        """Catch up with the settings and the files, and finish a change that a crash cut short."""
        self.workspace.refresh()
        if os.access(self.workspace.intent_file, os.F_OK):
            try:
                with suppress(Conflict), self.write_lock(timeout=0):  # a writer that is alive finishes it itself
                    pass
            except StorageError as error:  # such as a file that Windows keeps open; it can still be read
                self.notify(str(error))
        if (listing := self.index.changed_listing()) is not None:
            from .index.update import update

            update(self.index, listing)
        if self.index.notice:
            self.notify(self.index.notice)

    def run(self, operation: Callable[[], T]) -> T:
        """Run an operation on fresh files. A broken index is rebuilt for another try, in the end in memory."""
        rebuilt = False
        while True:
            try:
                self.refresh()
                return operation()
            except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
                from .files.errorlog import log_error

                log_error("the index failed and is rebuilt", error)
                rebuilt |= self.index.is_copy  # its file cannot be replaced
                if not is_busy(error):
                    self.index.discard()
                if is_busy(error) or self.saved or self.index.notice:
                    message = tr("The index failed ({}). The memory files are unharmed; try again.", error)
                    raise StorageError(message) from error
                if rebuilt:
                    self.index.use_memory(error)
                rebuilt = True
            except OSError as error:
                from .files.errorlog import explain

                raise StorageError(explain("storage", error)) from error

    @contextmanager
    def in_project(self, root: Path) -> Iterator[Session]:
        """The same caller, reading another project."""
        if root == self.workspace.project.root:
            yield self
            return
        with self.in_workspace(Workspace(root, self.workspace.overrides), notices=[], saved=[]) as other:
            yield other

    def in_space(self, scope: str) -> AbstractContextManager[Session]:
        """A session for the upkeep of one space.

        In the global space it knows nothing of the project, whose overrides hold only for itself.
        """
        self.workspace.space(scope)
        return self.in_workspace(self.workspace.global_only()) if scope == GLOBAL else nullcontext(self)

    @contextmanager
    def in_workspace(self, workspace: Workspace, **changes: Any) -> Iterator[Session]:
        other = replace(self, index=Index(workspace), **changes)
        try:
            other.run(lambda: None)
            yield other
        finally:
            other.index.close()

    def write_lock(self, timeout: float = 60) -> AbstractContextManager[None]:
        from .files.transaction import write_lock

        return write_lock(self.workspace, timeout)

    def new_change(self, action: str) -> Change:
        """A change that only exists in memory, as for a dry run."""
        from .change import Change

        return Change(self.view, self.now, action, self.command)

    @contextmanager
    def change(self, action: str, undoable: bool = True, scope: str = PROJECT) -> Iterator[Change]:
        """Lock, look at the files as they are now, and save what the block changes, all or nothing.

        The global space is locked from the start if it is the `scope`, and otherwise once a file of it is opened.
        """
        from .files.transaction import global_lock
        from .protection import require_untouched

        with self.write_lock(), ExitStack() as locks:
            change = self.new_change(action)
            change.lock_global = lambda: locks.enter_context(global_lock(self.workspace))
            if scope == GLOBAL:
                change.lock_global()
            self.refresh()
            project = self.workspace.project
            is_new = not project.exists
            yield change
            # A host that keeps its own logs in the project's root decides itself whether git sees them.
            hides = is_new and self.caller.unattended and not project.is_in_root
            if hides and any(buffer.scope == PROJECT for buffer in change.changed):
                change.ignore_in_git(project.folder)
            if self.caller.background:
                change.extra["background"] = True
            elif self.caller.unattended:
                require_untouched(self.view, change.changed)
            buffers = change.commit(undoable)
            self.saved.extend(buffer.path for buffer in buffers)
            if buffers and is_new:
                self.workspace.reload()
        if buffers:
            self.workspace.note_written()
            self.leave_fresh(buffers)
            if undoable and not self.workspace.can_keep_state:
                self.notify(
                    tr("Saved, but `undo` will not know of it: {} cannot be written.", self.workspace.shared_state)
                )
            if self.settings.git_commit:
                with self.write_lock():
                    change.commit_to_git(buffers)
            else:
                change.prepare_for_commit(buffers)

    def leave_fresh(self, written: Iterable[Buffer] = ()) -> None:
        """Index what was just written, so that the next hook finds nothing to do. If this fails, that hook does it."""
        with suppress(sqlite3.DatabaseError, OSError):
            for buffer in written:
                if buffer.path.suffix == ".md" and not buffer.binary and buffer.encoding.codec != "utf-8":
                    self.index.note_encoding(buffer.path, buffer.data or b"", buffer.encoding)
            self.refresh()
            if self.workspace.project.twin:
                _ = self.view.unmerged  # which holds a worktree's notes back from the main checkout's commits

    @property
    def has_conversations(self) -> bool:
        return self.settings.keep_conversations and os.path.isdir(self.workspace.state / RECORD_FOLDER)

    @property
    def has_embedder(self) -> bool:
        return self.given_embedder is not None or self.settings.embedder != "none"

    @property
    def chat_model(self) -> ChatModel | None:
        """The configured endpoint, or else the model that the host lends, or else the host's own client."""
        settings = self.settings
        if not settings.llm_model and self.given_model:
            return self.given_model
        if not settings.llm_model:
            from .models.host_client import client_for

            # A queued turn knows its host only as its author. An agent that is no host has no client.
            host = self.caller.author.get("agent") or self.workspace.host
            return client_for(host, self.workspace.project.root, settings)
        from .models.chat import endpoint_model

        return endpoint_model(
            settings.llm_model, settings.llm_base_url, settings.llm_api_key,
            settings.llm_timeout, settings.llm_context, settings.llm_extra_body,
        )  # fmt: skip

    @property
    def uses_host_client(self) -> bool:
        """Whether the model is a host's client. Its calls draw on the user's plan, so they are batched and capped."""
        return not self.settings.llm_model and self.given_model is None and self.chat_model is not None

    def call_model(self, model: ChatModel, instructions: str, data: object, key: str) -> Json:
        """Make one call, counted against the day's cap, and give its answer, which has a list under `key`."""
        from .models.chat import answer_in, ask
        from .models.quota import counted_call

        with counted_call(self.today, self.settings.model_calls_per_day if self.uses_host_client else None):
            return answer_in(ask(model, instructions, json.dumps(data, ensure_ascii=False)), key)

    def ask(self, instructions: str, data: object, key: str) -> Json:
        """The chat model's answer. Its list under `key` is empty if there is no model. Raises ModelError."""
        model = self.chat_model
        if model is None:
            return {key: []}
        from .models.chat import pause_of
        from .models.host_client import TierRefused
        from .models.quota import Postponed

        if seconds := pause_of(model):
            raise Postponed(tr("the model's server asked us to wait, for {:.0f} s more", seconds))
        try:
            return self.call_model(model, instructions, data, key)
        except TierRefused as refusal:
            self.notify(str(refusal))
            return self.call_model(model, instructions, data, key)

    def ask_or_notify(self, prompt: str, data: object, key: str, consequence: str) -> list[Any]:
        """Ask the model; if that fails, give a notice and an empty list, for work that can go on without it."""
        try:
            return list(self.ask(model_prompt(prompt), data, key)[key])
        except ModelError as error:
            from .files.errorlog import log_error

            log_error(prompt, error)
            self.notify(tr("{}, because {}.", consequence, error))
            return []
