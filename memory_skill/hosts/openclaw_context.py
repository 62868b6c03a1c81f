"""The system context, kept the same through a conversation so that the provider's prompt cache holds."""

import re
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ..core.entry import digest
from ..core.errors import InvalidInput, NotFound
from ..files.state import State
from ..results import Json

_ID = re.compile(r"[\[ ]([\w-]{3,40})\]")


class SystemContext:
    """One session's text. `make` takes the conversation to note its entries for, and `fetch` an id."""

    def __init__(self, state: Path, session: str, make: Callable[[str], str], fetch: Callable[[str], Json]) -> None:
        self._state, self._key = State.of(state), f"system-{digest(session, length=14)}"
        self._make, self._fetch = make, fetch

    def _checksum(self, entry_id: str) -> str:
        try:
            return digest(self._fetch(entry_id).get("content"))
        except (NotFound, InvalidInput):
            return ""

    def _checksums(self, text: str) -> dict[str, str]:
        ids = list(set(_ID.findall(text)))
        with ThreadPoolExecutor(8) as pool:  # each may be a request to a server
            return dict(zip(ids, pool.map(self._checksum, ids), strict=True))

    def _still_holds(self, kept: Json) -> bool:
        """No entry in it was removed or reworded. Lines that a new text would have too need no look."""
        if not kept["prompt"]:
            return not kept["entries"]
        dropped = set(kept["prompt"].split("\n- ")) - set(self._make("").split("\n- "))
        return bool(self._checksums("\n".join(dropped)).items() <= kept["entries"].items())

    def text(self, conversation: str, may_begin: bool = True) -> str:
        kept = self._state.get("system-context", self._key) or {}
        if kept.get("conversation") != conversation:
            if not may_begin:
                return ""
        elif self._still_holds(kept):
            return str(kept["prompt"])
        text = self._make(conversation)
        kept = {"conversation": conversation, "prompt": text, "entries": self._checksums(text)}
        self._state.note("system-context", {self._key: kept})
        return text
