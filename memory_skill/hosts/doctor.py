"""`doctor`: each link of the chain, and the fix for those that are broken."""

import json
import shlex
import sys
from datetime import datetime, timedelta
from pathlib import Path

from ..core.errors import MemorySkillError
from ..core.hosts import FLUSH, HOSTS, PROMPT, START, TURN_END, Host
from ..files.errorlog import errors_since, explain, log_path
from ..files.spaces import find_root
from ..memory import Memory
from ..messages import N_, tr
from ..results import Finding, Result
from ..text.prose import shorten
from . import status
from .hook_setup import SERVER_STEP, Step, commands_in, hook_steps, is_current, place
from .installer import contents, folders_to_serve
from .ledger import created_files, read_ledger
from .plugin_setup import plugin_steps
from .settings_files import edited

_NO_SERVER = N_("prompts get no memory, since the memory-skill MCP server is not connected")
_BROKEN = N_("incomplete, or for another Python")


class Diagnosis(Result):
    checks: list[Finding]
    problems: list[Finding]


def _would_change(step: Step, removing: bool = False) -> bool:
    path, content = step
    data = contents(path) or b""
    if isinstance(content, bytes):
        return path.is_file() if removing else not is_current(data, content)
    add, remove = content
    if removing:
        return b"memory" in data and edited(path, data, remove) != data
    return edited(path, data, add) != data


def _plugin_offers(root: Path | None) -> list[str] | None:
    *files, settings = plugin_steps(root)
    if not _would_change(settings, removing=True):
        return None
    return [tr("a newer plugin")] if any(_would_change(step) for step in files if step[0].suffix == ".js") else []


def _is_this_python(command: str) -> bool:
    return not command or Path(shlex.split(command)[0]) == Path(sys.executable)


def _offers(host: Host, root: Path | None) -> list[str] | None:
    """What `install` would add. None if we are not installed there."""
    file = place(host, host.hooks, root)
    data = contents(file) or b""
    if b"memory" not in data:
        return None
    commands: dict[str, str] = {}
    if file.suffix == ".js":
        is_working = json.dumps(sys.executable).encode() in data
    else:
        edited(file, data, lambda settings: commands.update(commands_in(settings, host.name, host.hooks_key)))
        if not commands:
            return None
        needed = [event for event, moment in host.events if moment in (START, PROMPT, TURN_END, FLUSH)]
        is_working = all(event in commands and _is_this_python(commands[event]) for event in needed)
    if not is_working:
        return [_BROKEN]
    ledger = read_ledger(root)
    steps = hook_steps(host, root, root, created_files(ledger))
    if "" in commands.values() and not _would_change(steps[tr(SERVER_STEP)], removing=True):
        return [_NO_SERVER]
    offers = [name for name, step in steps.items() if _would_change(step)]
    if root:
        start = Path.cwd() if find_root(None) == root else root
        others = folders_to_serve(host, root, start, ledger)[1:]
        offers += [tr("settings for {}", other) for other in others if not place(host, host.hooks, other).is_file()]
    return offers


def _hooks(host: Host, root: Path | None) -> Finding | None:
    command = f"`memory-skill install {host.name}{'' if root else ' --global'}`"
    try:
        offers = _plugin_offers(root) if host.uses_plugin else _offers(host, root)
    except MemorySkillError as error:
        return Finding(name="hooks", status="fail", detail=str(error), fix=tr("Fix the file, then run {}.", command))
    if offers is None:
        return None
    fired = status.last_fired(host.name)
    if offers in ([_BROKEN], [_NO_SERVER]):
        state, detail, fix = "fail", tr(offers[0]), command
    elif status.is_unserved(host.name):
        state, detail, fix = "fail", tr(_NO_SERVER), tr("Enable the server in the host, then send a prompt.")
    elif offers:
        state, detail, fix = "note", tr("`install` has more to offer: {}", tr("; ").join(offers)), command
    elif fired and host.skips_changed_hooks and place(host, host.hooks, root).stat().st_mtime > fired:
        state, detail, fix = "note", tr("changed since they last fired"), tr(host.next_step)
    elif fired:
        state, detail, fix = "ok", tr("last fired {:%Y-%m-%d %H:%M}", datetime.fromtimestamp(fired)), ""
    else:
        state, detail, fix = "note", tr("installed, but never fired"), tr(host.next_step)
    return Finding(name="hooks", status=state, detail=tr("{}: {}", host.name, detail), fix=fix)


def _errors() -> Finding:
    if recent := errors_since(datetime.now() - timedelta(1)):
        detail = tr("{} in the last day, lately: {}", len(recent), shorten(recent[-1], 140))
        return Finding(name="errors", status="note", detail=detail, fix=tr("Read {}.", log_path()))
    return Finding(name="errors", status="ok", detail=tr("none in the last day"), fix="")


def _of_memory(memory: Memory) -> list[Finding]:
    """The memory's own checks, or one failure if it does not open."""
    try:
        return memory.diagnose()
    except Exception as error:
        fix = tr("`memory-skill undo` reverses the last change. {} has the details.", log_path())
        return [Finding(name="files", status="fail", detail=explain("doctor", error), fix=fix)]


def examine(memory: Memory) -> Diagnosis:
    hosts = [found for host in HOSTS.values() if (found := _hooks(host, memory.root) or _hooks(host, None))]
    no_host = Finding(name="hooks", status="note", detail=tr("no host is connected"), fix="`memory-skill install`")
    checks = [*_of_memory(memory), *(hosts or [no_host]), _errors()]
    return Diagnosis(checks=checks, problems=[check for check in checks if check.status == "fail"])
