"""What installing for a host consists of: files to place, and edits to its settings with their inverses."""

import json
import shlex
import sys
from functools import partial
from pathlib import Path
from typing import Any

from ..core.hosts import AFTER_CALL, BEFORE_CALL, WITH_RESULT, Host, Places, host_home
from ..storage.paths import home, template
from .settings_files import Edit, prune, section
from .worker import PYTHON

NAME = "memory-skill"
SKILL = "workbuddy-memory"
_HOOK_SECONDS = 15
_OURS = " -m memory_skill hook "

Step = tuple[Path, bytes | tuple[Edit, Edit]]
"""A file of ours with its content, or a settings file with the edits that add us and remove us."""


def _place(host: Host, places: Places, root: Path | None) -> Path:
    in_project, for_user = places
    written = in_project if root else for_user
    if written.startswith("@/"):
        return host_home(host) / written[2:]
    return root / written if root else Path(written).expanduser()


def home_variables() -> dict[str, str]:
    """A host that is started from a dock or menu does not see the shell's environment."""
    return {"MEMORY_SKILL_HOME": str(home())} if home() != Path("~/.workbuddy").expanduser().resolve() else {}


def _hook_words(host: str) -> list[str]:
    return [*PYTHON, "memory_skill", "hook", host, *(["--home", str(home())] if home_variables() else [])]


def _server_words(host: str) -> list[str]:
    return [*PYTHON, "memory_skill", "mcp", "--agent", host, "--tools", "core"]


def hook_command(host: str) -> str:
    words = _hook_words(host)
    if sys.platform == "win32":
        # Forward slashes and double quotes mean the same to cmd and to Git Bash.
        return " ".join(f'"{Path(word).as_posix()}"' if "\\" in word else word for word in words)
    return shlex.join(words)


def _remove_hooks(settings: Any, marker: str, sparing: object = None) -> None:
    for event, groups in list(settings.get("hooks", {}).items()):
        for group in list(groups) if isinstance(groups, list) else ():
            hooks = group.get("hooks", ())
            kept = [hook for hook in hooks if marker not in str(hook.get("command")) or hook == sparing]
            if len(kept) < len(hooks):
                group["hooks"] = kept
                if not kept:
                    groups.remove(group)
                    prune(settings, "hooks", event)


def _hook(host: Host) -> dict[str, object]:
    return {"type": "command", "command": hook_command(host.name), "timeout": _HOOK_SECONDS * host.ticks_per_second}


def missing_events(settings: Any, host: Host) -> dict[str, str]:
    hook, groups = _hook(host), settings.get("hooks", {})
    return {
        event: moment
        for event, moment in host.events
        if not any(hook in group.get("hooks", ()) for group in groups.get(event, ()))
    }


def _add_hooks(settings: Any, host: Host) -> None:
    if not (missing := missing_events(settings, host)):
        return
    # WorkBuddy and CodeBuddy read one file, and two sets of hooks would say everything twice.
    _remove_hooks(settings, _OURS, sparing=_hook(host))
    both = host.shells + host.editors
    for event, moment in missing.items():
        tools = {BEFORE_CALL: both, WITH_RESULT: both, AFTER_CALL: host.shells}.get(moment)
        matcher = {"matcher": "|".join(tools)} if tools else {}
        section(settings, "hooks").setdefault(event, []).append({**matcher, "hooks": [_hook(host)]})


def _add_server(settings: Any, key: str, host: str, root: Path | None) -> None:
    arguments = [*_server_words(host)[1:], *(["--root", str(root)] if root else [])]
    server = {"command": PYTHON[0], "args": arguments} | ({"env": home_variables()} if home_variables() else {})
    known = section(settings, key).get(NAME, {})
    if any(known.get(name) != value for name, value in server.items()):
        section(settings, key)[NAME] = {**known, **server}


def _remove_server(settings: Any, key: str) -> None:
    if settings.get(key, {}).pop(NAME, None) is not None:
        prune(settings, key)


def skill_step(skills: Path) -> Step:
    return skills / SKILL / "SKILL.md", template(f"{SKILL}/SKILL.md").read_bytes()


def _script(host: Host) -> bytes:
    server = {"type": "local", "command": _server_words(host.name), "environment": home_variables()}
    runtime = {"hook": _hook_words(host.name), "server": server, "watched": host.shells + host.editors}
    return template(f"{host.name}/{NAME}.js").read_bytes().replace(b"RUNTIME", json.dumps(runtime).encode(), 1)


def hook_steps(host: Host, root: Path | None) -> list[Step]:
    if host.hooks[0].endswith(".js"):
        return [skill_step(_place(host, host.skills, root)), (_place(host, host.hooks, root), _script(host))]
    # A server entry in the user's own settings serves every project, so it names none.
    bound = None if host.mcp[0].startswith("@") else root
    add_server = partial(_add_server, key=host.mcp_key, host=host.name, root=bound)
    remove_hooks = partial(_remove_hooks, marker=_OURS + host.name)
    return [
        skill_step(_place(host, host.skills, root)),
        (_place(host, host.hooks, root), (partial(_add_hooks, host=host), remove_hooks)),
        (_place(host, host.mcp, root), (add_server, partial(_remove_server, key=host.mcp_key))),
    ]
