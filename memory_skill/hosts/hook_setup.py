"""What installing for a host consists of: files to place, and edits to its settings with their inverses."""

from __future__ import annotations

import os
import shlex
import sys
from functools import partial
from pathlib import Path
from typing import Any

from ..storage.paths import home, template
from . import profiles
from .background import PYTHON
from .settings_files import Edit, prune, section

NAME = "memory-skill"
SKILL = "workbuddy-memory"
_HOOK_SECONDS = 15
_OURS = " -m memory_skill hook "

Step = tuple[Path, bytes | tuple[Edit, Edit]]
"""A file of ours with its content, or a settings file with the edits that add us and remove us."""


def host_home(host: str) -> Path:
    variable, default = profiles.HOST_HOMES[host]
    return Path(os.environ.get(variable) or default).expanduser()


def place(host: str, what: str, root: Path | None) -> Path:
    written = profiles.PLACES[host][what][root is None]
    if written.startswith("@/"):
        return host_home(host) / written[2:]
    return Path(written).expanduser() if root is None else root / written


def home_variables() -> dict[str, str]:
    """A host that is started from a dock or menu does not see the shell's environment."""
    return {"MEMORY_SKILL_HOME": str(home())} if home() != Path("~/.workbuddy").expanduser().resolve() else {}


def hook_command(host: str) -> str:
    words = [
        *PYTHON,
        "memory_skill",
        "hook",
        host,
        *(word for folder in home_variables().values() for word in ("--home", folder)),
    ]
    if sys.platform == "win32":
        # Forward slashes and double quotes mean the same to cmd and to Git Bash.
        return " ".join(f'"{Path(word).as_posix()}"' if "\\" in word else word for word in words)
    return shlex.join(words)


def _remove_hooks(settings: Any, marker: str) -> None:
    for event, groups in list(settings.get("hooks", {}).items()):
        for group in list(groups) if isinstance(groups, list) else ():
            kept = [hook for hook in group.get("hooks", ()) if marker not in str(hook.get("command"))]
            if len(kept) < len(group.get("hooks", ())):
                group["hooks"] = kept
                if not kept:
                    groups.remove(group)
                    prune(settings, "hooks", event)


def _add_hooks(settings: Any, host: str) -> None:
    hook = {
        "type": "command",
        "command": hook_command(host),
        "timeout": _HOOK_SECONDS * (1000 if host == "gemini" else 1),
    }
    events = profiles.events_of(host)
    if all(
        any(hook in group.get("hooks", ()) for group in settings.get("hooks", {}).get(event, ())) for event in events
    ):
        return
    # WorkBuddy and CodeBuddy read one file, and two sets of hooks would say everything twice.
    _remove_hooks(settings, _OURS)
    for event in events:
        section(settings, "hooks").setdefault(event, []).append({"hooks": [hook]})


def _add_server(settings: Any, key: str, host: str, root: Path | None) -> None:
    arguments = [*PYTHON[1:], "memory_skill", "mcp", "--agent", host, *(["--root", str(root)] if root else [])]
    server = {"command": PYTHON[0], "args": arguments} | ({"env": home_variables()} if home_variables() else {})
    known = section(settings, key).get(NAME, {})
    if any(known.get(name) != value for name, value in server.items()):
        section(settings, key)[NAME] = {**known, **server}


def _remove_server(settings: Any, key: str) -> None:
    if settings.get(key, {}).pop(NAME, None) is not None:
        prune(settings, key)


def skill_step(skills: Path) -> Step:
    return skills / SKILL / "SKILL.md", template(f"{SKILL}/SKILL.md").read_bytes()


def steps_for(host: str, root: Path | None) -> list[Step]:
    if host == "openclaw":
        from .openclaw_plugin import plugin_steps

        return plugin_steps(root)
    servers = place(host, "mcp", root)
    key = "mcp_servers" if host == "codex" else "mcpServers"
    # A server entry in the user's own settings serves every project, so it names none.
    bound = root if root and not profiles.PLACES[host]["mcp"][0].startswith("@") else None
    return [
        skill_step(place(host, "skills", root)),
        (place(host, "hooks", root), (partial(_add_hooks, host=host), partial(_remove_hooks, marker=_OURS + host))),
        (servers, (partial(_add_server, key=key, host=host, root=bound), partial(_remove_server, key=key))),
    ]
