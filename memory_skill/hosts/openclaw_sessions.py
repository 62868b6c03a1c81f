"""An OpenClaw session: its conversation's id, who is writing in it, and the system context that it keeps."""

import os
import re
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ..core.entry import digest
from ..core.errors import InvalidInput, NotFound
from ..core.hosts import OPENCLAW
from ..files.disk import make_private_folder
from ..files.paths import state_folder
from ..files.spaces import layouts_in
from ..files.state import State
from ..results import Json
from .plugin_setup import plugin_folder

_KIND = "openclaw-sessions"
_KEPT_SESSIONS = 50
_lock = threading.Lock()


def session_key(context: Json) -> str:
    return str(context.get("sessionKey") or context.get("sessionId") or OPENCLAW.name)


def conversation_of(context: Json, ending: bool = False) -> str:
    """The conversation's id, which outlasts a restart of the bridge. With `ending` it is given for the last time."""
    key = session_key(context)
    with _lock:
        known = State().get(_KIND, digest(key, length=14)) or {}
        # Not every event names its session.
        session = str(context.get("sessionId") or next(reversed(known), ""))
        resets = str(known.get(session, ""))
        if ending or session not in known:
            known[session] = os.urandom(4).hex() if ending else resets
            State().note(_KIND, {digest(key, length=14): dict(list(known.items())[-_KEPT_SESSIONS:])})
    return f"{OPENCLAW.name}-{digest(key, session, resets, length=14)}"


def _compaction_key(context: Json) -> str:
    return digest(f"compacted {session_key(context)}", length=14)


def note_compaction(context: Json) -> None:
    State().note(_KIND, {_compaction_key(context): {conversation_of(context): os.urandom(4).hex()}})


def since_compaction(context: Json, conversation: str) -> str:
    """The conversation's id for recall. It changes at a compaction, when the model loses what it was given."""
    return conversation + str((State().get(_KIND, _compaction_key(context)) or {}).get(conversation, ""))


_DIRECT = re.compile(r"(?:agent:[^:]+:)?(?:([^:]+):(?:[^:]+:)??)??(?:direct|dm):(.+?)(?::thread:.*)?")
"""A session key under each `dmScope` but `main`: perhaps a channel and an account, then the sender."""
_CONTROL_UI = "webchat"


def _chat(context: Json) -> str:
    """The session key of the chat. For a sub-agent, that of the chat that it works for."""
    return str(context.get("requesterKey") or context.get("sessionKey"))


def is_shared(context: Json) -> bool:
    """Whether a group may read the answer. A sub-agent whose chat is not known may work for one."""
    return any(marker in _chat(context) for marker in (":group:", ":channel:", ":subagent:"))


def _is_named(names: list[str], channel: str, peer: str) -> bool:
    """Whether a sender is among the names, each an id with its channel or without."""
    name = re.compile(rf"(?:{re.escape(channel) or '[^:]+'}:)?(?:user:|tg:)?{re.escape(peer)}", re.IGNORECASE)
    return any(name.fullmatch(str(each).strip()) for each in names)


def _linked(links: Json, channel: str, peer: str) -> str:
    """The name that `identityLinks` gives a sender. It stands for them in session keys."""
    for name, ids in links.items():
        is_in_key = peer == name.lower() and any(":" not in each or each.lower().startswith(channel) for each in ids)
        if is_in_key or _is_named(ids, channel, peer):
            return str(name)
    return ""


def _sole_senders(config: Json, links: Json) -> list[str]:
    """The owners when none is named: each channel's only sender, unless they may be several people kept apart."""
    sole = [
        (channel, re.sub(rf"^(?:{re.escape(channel)}:|tg:|user:)+", "", str(allowed[0]).lower()))
        for channel, settings in config.get("channels", {}).items()
        if isinstance(settings, dict) and len(allowed := settings.get("allowFrom") or []) == 1 and allowed[0] != "*"
    ]
    are_apart = config.get("session", {}).get("dmScope", "main") != "main"
    names = [f"{channel}:{peer}" for channel, peer in sole]
    people = {_linked(links, channel, peer) or f"{channel}:{peer}" for channel, peer in sole}
    return [] if are_apart and len(people) > 1 else names


def guest_in(context: Json, owners: list[str] | None) -> str:
    """The guest's name. Empty for the owner, and in a group."""
    channel, peer = (str(context.get(key) or "").lower() for key in ("channel", "senderId"))
    if direct := _DIRECT.fullmatch(_chat(context).lower()):
        channel, peer = direct[1] or channel.replace(_CONTROL_UI, ""), direct[2]
    if not peer or channel == _CONTROL_UI or is_shared(context) or "*" in (owners or ()):
        return ""
    config = context.get("config", {})
    links = config.get("session", {}).get("identityLinks", {})
    owners = owners or config.get("commands", {}).get("ownerAllowFrom") or _sole_senders(config, links)
    if name := _linked(links, channel, peer):
        accounts = [each.split(":", 1) if ":" in each else ["", each] for each in links[name]]
        return "" if name in owners or any(_is_named(owners, *account) for account in accounts) else name
    if _is_named(owners, channel, peer):
        return ""
    return peer if direct and not direct[1] else f"{channel}:{peer}"


def own_space(kind: str, name: str) -> Path:
    """The root of a private space under the home, created if it is missing."""
    label = "".join(filter(str.isalnum, name))[:40]
    root = state_folder() / kind / f"{label}-{digest(name, length=4 if kind == 'spaces' else 14)}"
    make_private_folder(root)
    if not layouts_in(root):
        (root / "MEMORY.md").touch()  # or a folder further up would be taken for the project
    return root


def holds_others_notes(path: str, workspace: Path, roots: list[Path]) -> bool:
    """Whether a file that a tool names is part of the memory in these folders."""
    target = Path(os.path.realpath(workspace / os.path.expanduser(path.removeprefix("@"))))
    places = [root / name for root in roots for name in ("MEMORY.md", "USER.md", "DREAMS.md", "memory")]
    places += [folder for root in roots for _, _, folder in layouts_in(root)]
    is_skill = target.is_relative_to(plugin_folder())
    return not is_skill and any(target.is_relative_to(place.resolve()) for place in [*places, state_folder()])


_ID = re.compile(r"[\[ ]([\w-]{3,40})\]")


class SystemContext:
    """A session's system context, kept unchanged while its entries hold. `make` writes it; `fetch` reads an entry."""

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
        """Whether every entry in the kept text is unchanged. Only lines that a new text would lack are looked up."""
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
