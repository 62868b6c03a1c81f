"""`doctor`: each link of the chain, and the fix for those that are broken."""

from datetime import datetime, timedelta
from pathlib import Path

from ..core.errors import MemorySkillError
from ..core.hosts import HOSTS, Host
from ..core.results import Finding, Result
from ..language.prose import shorten
from ..memory import Memory
from ..storage.errorlog import errors_since, log_path
from . import status
from .installer import steps_for
from .settings_files import edited


class Diagnosis(Result):
    checks: list[Finding]
    problems: list[Finding]


def _hooks(host: Host, root: Path | None) -> Finding | None:
    """None if we are not installed there, which is when removing us from its settings would change nothing."""
    path, (add, remove) = next((path, edits) for path, edits in steps_for(host, root) if not isinstance(edits, bytes))
    command = f"`memory-skill install {host.name}{'' if root else ' --global'}`"
    data = path.read_bytes() if path.is_file() else b""
    try:
        if b"memory" not in data or edited(path, data, remove) == data:
            return None
        current = host.uses_plugin or edited(path, data, add) == data
    except MemorySkillError as error:
        return Finding(name="hooks", status="fail", detail=str(error), fix=f"Fix the file, then run {command}.")
    if not current:
        state, detail, fix = "fail", "incomplete, or for another Python", command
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
