"""`doctor`: each link of the chain, and the fix for those that are broken."""

from datetime import datetime, timedelta
from pathlib import Path

from ..core.errors import MemorySkillError
from ..core.hosts import FLUSH, HOSTS, PROMPT, START, TURN_END, Host
from ..core.results import Finding, Result
from ..language.prose import shorten
from ..memory import Memory
from ..storage.errorlog import errors_since, log_path
from . import status
from .hook_setup import missing_events
from .installer import steps_for
from .settings_files import edited


class Diagnosis(Result):
    checks: list[Finding]
    problems: list[Finding]


def _hooks(host: Host, root: Path | None) -> Finding | None:
    """None if we are not installed there, which is when removing us from its settings would change nothing."""
    steps = steps_for(host, root)
    path, edits = next((step for step in steps if not isinstance(step[1], bytes)), steps[-1])
    command = f"`memory-skill install {host.name}{'' if root else ' --global'}`"
    data = path.read_bytes() if path.is_file() else b""
    missing: dict[str, str] = {}
    try:
        if b"memory" not in data or (not isinstance(edits, bytes) and edited(path, data, edits[1]) == data):
            return None
        if not host.uses_plugin and not isinstance(edits, bytes):
            edited(path, data, lambda settings: missing.update(missing_events(settings, host)))
    except MemorySkillError as error:
        return Finding(name="hooks", status="fail", detail=str(error), fix=f"Fix the file, then run {command}.")
    if {START, PROMPT, TURN_END, FLUSH} & {*missing.values()}:
        state, detail, fix = "fail", "incomplete, or for another Python", command
    elif missing:
        state, detail, fix = "note", f"`install` has more events to offer: {', '.join(missing)}", command
    elif any(file.suffix == ".js" and (not file.is_file() or file.read_bytes() != code) for file, code in steps):
        state, detail, fix = "note", "`install` has a newer plugin to offer", command
    elif (fired := status.fired_file(host.name)).exists():
        state, detail, fix = "ok", f"last fired {datetime.fromtimestamp(fired.stat().st_mtime):%Y-%m-%d %H:%M}", ""
    else:
        state, detail, fix = "note", "installed, but never fired", host.next_step
    return Finding(name="hooks", status=state, detail=f"{host.name}: {detail}", fix=fix)


def _errors() -> Finding:
    if recent := errors_since(datetime.now() - timedelta(1)):
        detail = f"{len(recent)} in the last day, lately: {shorten(recent[-1], 140)}"
        return Finding(name="errors", status="note", detail=detail, fix=f"Read {log_path()}.")
    return Finding(name="errors", status="ok", detail="none in the last day", fix="")


def examine(memory: Memory) -> Diagnosis:
    hosts = [found for host in HOSTS.values() if (found := _hooks(host, memory.root) or _hooks(host, None))]
    no_host = Finding(name="hooks", status="note", detail="no host is connected", fix="`memory-skill install HOST`")
    checks = [*memory.diagnose(), *(hosts or [no_host]), _errors()]
    return Diagnosis(checks=checks, problems=[check for check in checks if check.status == "fail"])
