"""What fills each `{name}` in a client's arguments and variables, where no flag alone will do."""

import json
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ..core.errors import ModelError
from ..core.hosts import Host, host_home
from ..files.disk import write_private
from ..messages import tr
from ..results import Json
from .client_logins import codex_configs, json_settings

_ROLE = r"Do as the request says, and give only the answer. In it, \u0040 and \u0024 are JSON escapes."
_NO_TOOLS: Json = {
    "tool_mode": None,
    "apply_patch_tool_type": None,
    "multi_agent_version": None,
    "experimental_supported_tools": [],
    "supports_search_tool": False,
}


class Scratch(NamedTuple):
    host: Host
    folder: Path
    """Private, and removed after the call."""
    run: Callable[..., str]
    """The client's output for other arguments."""

    def write(self, name: str, text: str) -> Path:
        write_private(self.folder / name, text.encode(), sync=False)
        return self.folder / name


def _kept_settings(scratch: Scratch, name: str = "settings.json") -> Path:
    """Without the user's own model and endpoint, the request would go to the vendor's default."""
    assert scratch.host.client
    settings = json_settings(host_home(scratch.host) / "settings.json")
    return scratch.write(name, json.dumps({k: settings[k] for k in scratch.host.client.kept_settings if k in settings}))


def _servers_off(scratch: Scratch) -> str:
    """Codex can only switch MCP servers off by name."""
    names = {name for config in codex_configs() for name in config.get(scratch.host.mcp_key, ())}
    return "{" + ",".join(f"{json.dumps(name, ensure_ascii=False)}={{enabled=false}}" for name in sorted(names)) + "}"


def _catalog(scratch: Scratch) -> Path:
    """Codex's list of models gives each some tools that no setting removes, so it gets that list back without them."""
    try:
        models = [model | _NO_TOOLS for model in json.loads(scratch.run("debug", "models"))["models"]]
    except (ValueError, KeyError, TypeError):
        raise ModelError(tr("Codex's list of models cannot be read. Update Codex and memory-skill")) from None
    return scratch.write("models.json", json.dumps({"models": models}))


def _bare_home(scratch: Scratch) -> Path:
    """Make a home with only Gemini's saved key and model, since it has no flag against hooks or saved sessions."""
    folder = _kept_settings(scratch, "home/.gemini/settings.json").parent
    if (saved_key := host_home(scratch.host) / "gemini-credentials.json").is_file():
        with suppress(OSError):  # Windows may refuse links; a key in the environment still works
            (folder / saved_key.name).symlink_to(saved_key)
    return folder.parent


INPUTS: dict[str, Callable[[Scratch], object]] = {
    "role": lambda _: _ROLE,
    "role_file": lambda scratch: scratch.write("role.md", _ROLE),
    "kept_settings": _kept_settings,
    "servers_off": _servers_off,
    "catalog": _catalog,
    "bare_home": _bare_home,
    "deny_tools": lambda scratch: scratch.write("deny.toml", '[[rule]]\ntoolName="*"\ndecision="deny"\npriority=999\n'),
}
