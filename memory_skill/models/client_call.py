"""One run of a host's client: in an empty folder, cut off from the calling session, and within a time limit."""

import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path

from ..core.errors import ModelError
from ..core.hosts import HOSTS, Host
from ..core.messages import tr
from ..core.secrets import masked
from ..language.prose import shorten
from ..storage.off_record import IN_CLIENT, VARIABLE
from .client_inputs import INPUTS, Scratch

SECONDS = 120
_LONGEST_OUTPUT = 20_000_000
_NOT_INHERITED = (
    *("OLDPWD", "INIT_CWD", "GIT_*", "MEMORY_SKILL_LLM_*"),
    *(pattern for host in HOSTS.values() if host.client for pattern in host.client.session_variables),
)


def _environment(program: Path, root: Path, folder: Path) -> dict[str, str]:
    kept = {name: value for name, value in os.environ.items() if not any(fnmatchcase(name, p) for p in _NOT_INHERITED)}
    # A client from npm finds `node` on the PATH. It often stands beside it, and must not come from the project.
    path = [entry for entry in os.get_exec_path() if os.path.isabs(entry) and not is_inside(Path(entry), root)]
    return kept | {"PATH": os.pathsep.join([*path, str(program.parent)]), "PWD": str(folder), VARIABLE: IN_CLIENT}


def is_inside(path: Path, project: Path) -> bool:
    """A folder that holds the user's home is no project, whatever else is in it."""
    if Path.home().resolve().is_relative_to(project):
        return False
    return any(Path(os.path.realpath(part)).is_relative_to(project) for part in (path, *path.parents))


def _kill_group(process: subprocess.Popen[bytes]) -> None:
    with suppress(OSError):
        if sys.platform != "win32":
            os.killpg(process.pid, signal.SIGKILL)
        elif process.poll() is None:
            taskkill = os.path.expandvars(r"%SystemRoot%\System32\taskkill.exe")
            subprocess.run([taskkill, "/F", "/T", "/PID", str(process.pid)], capture_output=True)
    process.kill()


def _run(host: Host, command: list[str], request: str, folder: Path, variables: dict[str, str], end: float) -> str:
    advice = tr("Check that it works and is signed in, or run `memory-skill install {} --no-model`", host.name)
    flags = 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW
    # Files, since a child that outlives the client would keep a pipe open.
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        with subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=output, stderr=errors,
            cwd=folder, env=variables, start_new_session=True, creationflags=flags,
        ) as process:  # fmt: skip
            try:
                process.communicate(request.encode(errors="replace"), end - time.monotonic())
            except subprocess.TimeoutExpired:
                raise ModelError(tr("{} did not answer within {} s. {}", command[0], SECONDS, advice)) from None
            finally:
                _kill_group(process)
        output.seek(0)
        errors.seek(0)
        reply, complaint = (file.read(_LONGEST_OUTPUT).decode(errors="replace").strip() for file in (output, errors))
    if process.returncode == 0 and reply:
        return reply
    # Codex echoes the request, which must not reach the log.
    lines = [line for line in f"{reply}\n{complaint}".splitlines()[-20:] if line.strip() not in request]
    cause = next((line for line in reversed(lines) if "error" in line.lower()), lines[-1] if lines else tr("no answer"))
    raise ModelError(
        tr("{} failed (exit {}: {}). {}", command[0], process.returncode, shorten(masked(cause[:2000]), 200), advice)
    )


def call(host: Host, program: Path, root: Path, request: str) -> str:
    assert host.client
    end = time.monotonic() + SECONDS
    with tempfile.TemporaryDirectory(prefix="memory-skill-", ignore_cleanup_errors=True) as temporary:
        (folder := Path(temporary, "empty")).mkdir()
        variables = _environment(program, root, folder)
        scratch = Scratch(
            host, folder.parent, lambda *words: _run(host, [str(program), *words], "", folder, variables, end)
        )

        def filled(text: str) -> str:
            return re.sub(r"\{(\w+)\}", lambda match: str(INPUTS[match[1]](scratch)), text)

        variables |= {name: filled(value) for name, value in host.client.variables.items()}
        return _run(host, [str(program), *map(filled, host.client.arguments)], request, folder, variables, end)
