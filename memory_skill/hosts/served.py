"""Hooks that a host sends to our running MCP server, which answers them as the command would, from an open memory."""

import os
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path

from ..core.errors import MemorySkillError
from ..core.hosts import HOSTS, Host
from ..core.validation import from_json
from ..files import records
from ..files.pool import Pool, pooling
from ..files.spaces import find_root
from ..memory import Memory
from ..results import Json
from .channel import DEADLINE_SECONDS
from .hook import answer_in_time

_KEPT_PROJECTS = 4


class _Vectors:
    """A project's embedder, in a thread of its own. A prompt waits only a moment for it."""

    def __init__(self, root: Path) -> None:
        self._root, self._thread = root, ThreadPoolExecutor(1)
        self._latest: Future[object] = self._thread.submit(self._catch_up)

    @cached_property
    def _memory(self) -> Memory:
        return Memory(self._root)

    def _catch_up(self) -> None:
        self._memory.index()
        self._memory.similarities("ready")  # loads the model

    def closest(self, prompt: str) -> dict[str, float]:
        """The prompt's cosines by entry id. Empty if the embedder is busy, slow or down."""
        try:
            self._latest.exception(DEADLINE_SECONDS)
            asked = self._thread.submit(lambda: self._memory.similarities(prompt))
            self._latest = self._thread.submit(lambda: self._memory.index())
            return asked.result(DEADLINE_SECONDS)
        except (TimeoutError, MemorySkillError):
            return {}


class ServedHooks:
    def __init__(self, host: Host) -> None:
        self._host = host
        self.pool: Pool = {}
        self.threads: Executor = ThreadPoolExecutor()
        self._opened = lru_cache(_KEPT_PROJECTS)(lambda _, folder, name: Memory(folder, host=name))
        self._vectors = lru_cache(_KEPT_PROJECTS)(_Vectors)

    def open(self, folder: str, host: str) -> Memory:
        """The folder's project as it is now. Memory may have been created above or below the one that is open."""
        return self._opened(find_root(folder), folder, host)

    def similarities(self, memory: Memory, prompt: str) -> dict[str, float]:
        return self._vectors(memory.root).closest(prompt)

    def warm_up(self) -> None:
        """Load what the first prompt needs, while the user types it."""

        def load() -> None:
            with suppress(MemorySkillError, OSError), pooling(self.pool):  # the first hook reports it
                memory = self.open(os.environ.get(self._host.project_variable) or os.getcwd(), self._host.name)
                memory.recall_for_prompt("the last release", similarities={})
                if memory.has_embedder():
                    self._vectors(memory.root)

        if not records.is_switched_off():
            self.threads.submit(load)

    def __call__(self, arguments: Json, thread_id: object = None) -> Json:
        """The answer to an event. A host that fills in only text gives objects as JSON, and "" for what is missing."""
        event = {key: value for key, value in arguments.items() if value != ""}
        event |= {key: from_json(event[key]) for key in ("tool_input", "is_interrupt") if key in event}
        if thread_id not in (None, event.get("session_id")):  # how Codex tells of a sub-agent
            event["agent_id"] = thread_id
        return answer_in_time(self._host, [self._host.name], lambda: event, self)


def hooks_for(agent: str | None) -> ServedHooks | None:
    """What answers the hooks of the host that started the server, if that host sends any."""
    if agent not in HOSTS or not HOSTS[agent].served:
        return None
    hooks = ServedHooks(HOSTS[agent])
    hooks.warm_up()
    return hooks
