"""What installing for a host consists of: files to place, and edits to its settings with their inverses."""

import json
import os
import re
import shlex
import shutil
import sys
from collections.abc import Container
from functools import partial
from pathlib import Path
from typing import Any

from ..core.hosts import (
    AFTER_CALL,
    BEFORE_CALL,
    CLAUDE_CODE,
    COPILOT,
    FLUSH,
    HOOK_TOOL,
    TO_HOLD,
    TURN_END,
    WITH_RESULT,
    Host,
    host_home,
)
from ..core.shells import module_command
from ..files.config import FROM_ENVIRONMENT
from ..files.paths import home, template, translated_template
from ..git.run import checkout_of
from ..messages import N_, SOURCE, TRANSLATED, tr
from ..toolset import CORE_TOOLS
from .settings_files import Edit, parsed, prune, section

NAME = "memory-skill"
SKILL = "workbuddy-memory"
HARMLESS_TOOLS = [name for name, tool in CORE_TOOLS.items() if not tool.destructive]
"""The daily tools that only read or add."""
SERVER_STEP = N_("the MCP server with the daily tool list")
_HOOK_SECONDS = 15
_OURS = " -m memory_skill hook "
_COMMON_FIELDS = ("hook_event_name", "session_id", "cwd", "transcript_path")
_SERVER_VARIABLES = [
    *(f"MEMORY_SKILL_{name.upper()}" for name in ("off", "cache", *FROM_ENVIRONMENT)),
    *"OPENAI_API_KEY OPENAI_BASE_URL XDG_CACHE_HOME HF_HOME HF_ENDPOINT LANGUAGE".split(),
    *(spell(f"{name}_proxy") for name in ("http", "https", "all", "no") for spell in (str.upper, str.lower)),
]
"""Those that the server needs to answer a hook as the command would."""
_RULES = [f"mcp__{NAME}__{tool}" for tool in HARMLESS_TOOLS]
_APPROVALS = [{"kind": "mcp", "serverName": NAME, "toolName": tool} for tool in HARMLESS_TOOLS]
_APPROVALS_FILE = "permissions-config.json"

Step = tuple[Path, bytes | tuple[Edit, Edit]]
"""A file of ours with its content, or a settings file with the edits that add us and remove us."""


def _path(host: Host, written: str, folder: Path | None) -> Path:
    """The path that one of a host's `Places` stands for."""
    if written.startswith("@/"):
        return host_home(host) / written[2:]
    if written.startswith("^/"):
        return Path(os.environ.get(host.home_variable) or "~", written[2:]).expanduser()
    return folder / written if folder else Path(written).expanduser()


def place(host: Host, places: tuple[str, str], folder: Path | None) -> Path:
    return _path(host, places[0] if folder else places[1], folder)


def home_variables() -> dict[str, str]:
    """The variable that names a moved home. A host started from a dock or menu does not see the shell's."""
    return {"MEMORY_SKILL_HOME": str(home())} if home() != Path("~/.workbuddy").expanduser().resolve() else {}


def _hook_words(host: Host) -> list[str]:
    words = [*module_command(), "memory_skill", "hook", host.name]
    words += ["--home", str(home())] if home_variables() else []
    return [*words, "--uncapped"] if host.uncapped else words


def _server_words(host: Host) -> list[str]:
    return [*module_command(), "memory_skill", "mcp", "--agent", host.name, "--tools", "core", *host.server_arguments]


def windows_word(word: str) -> str:
    """Quote a word for PowerShell, cmd and Git Bash. To PowerShell, one that starts with a quote is no command."""
    word = word.replace("\\", "/")
    return word if re.fullmatch(r"[\w:/.~-]+", word) else re.sub(r"^(\w:/|/*)(.*)", r'\1"\2"', word)


def _hook(host: Host, event: str, moment: str) -> dict[str, object]:
    if moment in host.served:
        fields = {name: f"${{{name}}}" for name in (*_COMMON_FIELDS, *host.served[moment].split())}
        return {"type": "mcp_tool", "server": NAME, "tool": HOOK_TOOL, "input": fields, "timeout": _HOOK_SECONDS}
    words = _hook_words(host) + ([] if host.names_events else ["--event", event])
    command = " ".join(map(windows_word if sys.platform == "win32" else shlex.quote, words))
    # Copilot denies a call whose hook cannot start, and runs Claude Code's hooks too.
    if moment == BEFORE_CALL and host.name in (CLAUDE_CODE.name, COPILOT.name) and sys.platform != "win32":
        command += " || true"
    elif moment == BEFORE_CALL and host is COPILOT:
        command += "; exit 0"
    seconds = host.hook_seconds.get(event, _HOOK_SECONDS)
    hook: dict[str, object] = {"type": "command", "command": command, "timeout": seconds * host.ticks_per_second}
    return hook if moment in (TURN_END, FLUSH) else {**hook, **host.uncapped}


def _entry(host: Host, event: str, moment: str) -> dict[str, object]:
    """What stands for our hook in an event's list: a group that holds it, or the hook itself."""
    both = host.shells + host.editors
    guarded = tuple(filter(None, (*both, *host.readers, host.mcp_tools)))
    answered = guarded if host.recalls_late else both
    tools = {BEFORE_CALL: guarded, TO_HOLD: guarded, WITH_RESULT: answered, AFTER_CALL: host.shells}.get(moment, ())
    matcher = "manual" if event == host.false_alarm else "|".join(tools)
    hook = _hook(host, event, moment)
    return {**({"matcher": matcher} if matcher else {}), **(hook if moment in host.ungrouped else {"hooks": [hook]})}


def _hooks_in(entry: Any) -> Any:
    return entry.get("hooks", [entry])


def _is_ours(hook: Any, host: str) -> bool:
    return _OURS + host in str(hook.get("command")) or (hook.get("server"), hook.get("tool")) == (NAME, HOOK_TOOL)


def commands_in(settings: Any, host: str = "", key: str = "hooks") -> dict[str, str]:
    """The commands of our hooks in these settings, by event. One that goes to the server has an empty one."""
    return {
        event: hook.get("command", "")
        for event, entries in settings.get(key, {}).items()
        for entry in (entries if isinstance(entries, list) else ())
        for hook in _hooks_in(entry)
        if _is_ours(hook, host)
    }


def _take_out(settings: Any, key: str, host: str = "", sparing: Container[str] = ()) -> None:
    for event in [event for event in commands_in(settings, host, key) if event not in sparing]:
        for entry in list(entries := settings[key][event]):
            kept = [hook for hook in _hooks_in(entry) if not _is_ours(hook, host)]
            if kept and len(kept) < len(_hooks_in(entry)):
                entry["hooks"] = kept
            elif not kept and _hooks_in(entry):
                entries.remove(entry)
        prune(settings, key, event)


def _clear_if_bare(settings: Any, host: Host) -> None:
    """Empty settings from which ours have gone, if only the version of their format is left."""
    if settings.keys() == host.new_hooks_file.keys():
        settings.clear()


def _remove_hooks(settings: Any, host: Host) -> None:
    if commands_in(settings, host.name, host.hooks_key):
        _take_out(settings, host.hooks_key, host.name)
        _clear_if_bare(settings, host)


def _has(entry: Any, wanted: Any) -> bool:
    return _hooks_in(wanted)[0] in _hooks_in(entry) and entry.get("matcher") == wanted.get("matcher")


def _add_hooks(settings: Any, host: Host) -> None:
    if not settings:
        settings.update(host.new_hooks_file)
    wanted = {event: _entry(host, event, moment) for event, moment in host.events}
    present = settings.get(host.hooks_key, {})
    current = [event for event in wanted if any(_has(entry, wanted[event]) for entry in present.get(event, ()))]
    # WorkBuddy and CodeBuddy read one file, and two sets of hooks would say everything twice.
    _take_out(settings, host.hooks_key, sparing=current)
    for event in [event for event in wanted if event not in current]:
        section(settings, host.hooks_key).setdefault(event, []).append(wanted[event])


def _add_approvals(settings: Any, location: str) -> None:
    approvals = section(settings, "locations", location).setdefault("tool_approvals", [])
    approvals.extend([approval for approval in _APPROVALS if approval not in approvals])


def _remove_approvals(settings: Any, location: str) -> None:
    approvals = settings.get("locations", {}).get(location, {}).get("tool_approvals", [])
    if any(approval in approvals for approval in _APPROVALS):
        approvals[:] = [approval for approval in approvals if approval not in _APPROVALS]
        prune(settings, "locations", location, "tool_approvals")


def _add_rules(settings: Any) -> None:
    allowed = section(settings, "permissions").setdefault("allow", [])
    allowed.extend([rule for rule in _RULES if rule not in allowed])


def _remove_rules(settings: Any, host: Host) -> None:
    allowed = settings.get("permissions", {}).get("allow", [])
    if not commands_in(settings) and any(rule in allowed for rule in _RULES):
        allowed[:] = [rule for rule in allowed if rule not in _RULES]
        prune(settings, "permissions", "allow")
        _clear_if_bare(settings, host)


def _add_server(settings: Any, host: Host, keys: tuple[str, ...]) -> None:
    """Add our MCP server. It finds its project by the working folder, so the entry holds in a renamed one too."""
    program, *arguments = _server_words(host)
    server = {"command": program, "args": arguments} | ({"env": home_variables()} if home_variables() else {})
    for name, value in host.mcp_settings.items():
        settings.setdefault(name, value)
    known = section(settings, *keys, NAME)
    known.update({name: value for name, value in server.items() if known.get(name) != value})
    if host.hides_environment:
        passed = known.setdefault("env_vars", [])
        passed.extend([name for name in (host.home_variable, *_SERVER_VARIABLES) if name not in passed])
    known.update({name: value for name, value in host.server_entry.items() if name not in known})


def _approve_tools(settings: Any, keys: tuple[str, ...]) -> None:
    for tool in HARMLESS_TOOLS:
        section(settings, *keys, NAME, "tools", tool).setdefault("approval_mode", "approve")


def _remove_server(settings: Any, host: Host, keys: tuple[str, ...]) -> None:
    servers = settings
    for key in keys:
        servers = servers.get(key, {})
    if servers.pop(NAME, None) is not None:
        prune(settings, *keys)
        for name in [name for name, value in host.mcp_settings.items() if settings.get(name) == value]:
            del settings[name]


def skill_step(skills: Path) -> Step:
    return skills / SKILL / "SKILL.md", translated_template(f"{SKILL}/SKILL.md").read_bytes()


def is_current(found: bytes | None, content: bytes) -> bool:
    """Whether a file has this content. The skill counts in any language, since the locale may differ between runs."""
    skills = {translated_template(f"{SKILL}/SKILL.md", code).read_bytes() for code in (SOURCE, *TRANSLATED)}
    return found == content or {found, content} <= skills


def _script(host: Host) -> bytes:
    """The plugin of a host that has no command hooks, with our commands filled in."""
    server = {"type": "local", "command": _server_words(host), "environment": home_variables()}
    runtime = {
        "hook": _hook_words(host),
        "server": server,
        "watched": host.shells + host.editors,
        "readers": host.readers,
    }
    return template(f"{host.name}/{NAME}.js").read_bytes().replace(b"RUNTIME", json.dumps(runtime).encode(), 1)


def _policy() -> bytes:
    """Gemini's rule that allows the harmless tools, at the lowest priority so that the user's own rules win."""
    tools = [f"mcp_{NAME}_{tool}" for tool in HARMLESS_TOOLS]  # with `mcpName`, it warns that `load` is misspelt
    rule = {"toolName": tools, "decision": "allow", "priority": 0, "modes": ["default", "autoEdit"]}
    return "".join(["[[rule]]\n", *(f"{key} = {json.dumps(value)}\n" for key, value in rule.items())]).encode()


def _server_files(host: Host, folder: Path | None, created: Container[str]) -> list[Path]:
    """The MCP files that the host may read, with the one to write to first. A new one would hide the rest."""
    files = [place(host, host.mcp, folder), *(_path(host, name, None) for name in host.mcp_fallbacks)]

    def is_theirs(path: Path) -> bool:
        if str(path) not in created or not path.is_file():
            return path.is_file()
        settings = parsed(path, path.read_bytes())
        return [*settings] != [host.mcp_key] or [*settings[host.mcp_key]] != [NAME]

    return sorted(files, key=lambda path: not is_theirs(path)) if host.mcp_fallbacks else files


def is_present(host: Host) -> bool:
    """Whether a host is on this machine."""
    program = host.client.programs[0] if host.client else host.name
    return any((host_home(host) / sign).exists() for sign in host.signs) or bool(shutil.which(program))


def has_own_section(host: Host, path: Path) -> bool:
    """Whether a file of the user's has a section for each project."""
    return (host.mcp_by_project and path == place(host, host.mcp, None)) or path == host_home(host) / _APPROVALS_FILE


def approves_tools(host: Host, root: Path | None) -> bool:
    return bool(host.mcp[0] and host.approves_in and (root or host.approves_in != "locations"))


def hook_steps(host: Host, root: Path | None, folder: Path | None, created: Container[str]) -> dict[str, Step]:
    """The steps of an install, by what each offers. `folder` is where in the project the host is started."""
    steps, hooks = {tr("the skill"): skill_step(place(host, host.skills, folder))}, place(host, host.hooks, folder)
    if hooks.suffix == ".js":
        return steps | {tr("a newer plugin"): (hooks, _script(host))}
    keys: tuple[str, ...] = (host.mcp_key,)
    git = checkout_of(root) if root else None
    top = git.folder if git else root
    if top and host.mcp_by_project:
        keys = ("projects", top.as_posix(), *keys)
    # Copilot reads a project's settings for Claude Code, and refuses them whole if a hook goes to a server.
    written = host._replace(served={}) if host is CLAUDE_CODE and root and is_present(COPILOT) else host
    add = partial(_add_server, host=host, keys=keys)
    servers, remove = _server_files(host, folder, created)[0], partial(_remove_server, host=host, keys=keys)
    steps[tr("hook settings")] = hooks, (partial(_add_hooks, host=written), partial(_remove_hooks, host=host))
    steps[tr(SERVER_STEP)] = servers, (add, remove)
    if not approves_tools(host, root):
        return steps
    by_location = partial(_add_approvals, location=str(top)), partial(_remove_approvals, location=str(top))
    approvals: dict[str, Step] = {
        "permissions": (hooks, (_add_rules, partial(_remove_rules, host=host))),
        "locations": (host_home(host) / _APPROVALS_FILE, by_location),
        "server": (servers, (partial(_approve_tools, keys=keys), remove)),
        "policy": (host_home(host) / "policies" / f"{NAME}.toml", _policy()),
    }
    return steps | {tr("approval of the harmless tools"): approvals[host.approves_in]}


def stray_servers(host: Host, root: Path | None, created: Container[str]) -> dict[Path, Edit]:
    """The host's other MCP files, each with the edit that takes our server out, so that only one file has it."""
    remove = partial(_remove_server, host=host, keys=(host.mcp_key,))
    return {path: remove for path in _server_files(host, root, created)[1:] if path.is_file()}
