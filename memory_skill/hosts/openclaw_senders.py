"""Who is writing to OpenClaw: the owner, or a guest, whose direct messages get a space of their own."""

import os
import re
from pathlib import Path

from ..core.entry import digest
from ..files.disk import make_private_folder
from ..files.paths import state_folder
from ..files.spaces import layouts_in
from ..results import Json
from .openclaw_plugin import plugin_folder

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
    """With no owner named: whoever a channel admits alone, unless they may be several people who are kept apart."""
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
    """The sender's name. Empty for the owner, and in a group."""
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
    """A space under the home."""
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
