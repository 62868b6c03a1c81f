"""One run of a host's client: in an empty folder, cut off from the calling session, and within a time limit."""

import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path

from ..core.errors import ModelError
from ..core.hosts import HOSTS, Host
from ..files.off_record import IN_CLIENT, VARIABLE
from ..messages import tr
from ..text.prose import shorten
from ..text.secrets import masked
from .client_inputs import INPUTS, Scratch
from .client_logins import KEY_VARIABLES, Login
from .client_programs import is_inside
from .delays import Postponed, reports_a_limit

SECONDS = 120
_LONGEST_OUTPUT = 20_000_000
_NOT_INHERITED = (
    *("OLDPWD", "INIT_CWD", "GIT_*", "MEMORY_SKILL_LLM_*", "MEMORY_SKILL_EMBEDDING_*"),
    *(pattern for host in HOSTS.values() if host.client for pattern in host.client.session_variables),
)


class ClientFailed(ModelError):
    """The client ended without an answer."""

    def __init__(self, message: str, said: str) -> None:
        super().__init__(message)
        self.said = said
        """The line of its output that gives the cause."""


def _environment(program: Path, root: Path, folder: Path, login: Login) -> dict[str, str]:
    withheld = [*_NOT_INHERITED, *(name for name in KEY_VARIABLES if name not in login.keys)]
    variables = {**login.variables, **os.environ}
    kept = {name: value for name, value in variables.items() if not any(fnmatchcase(name, p) for p in withheld)}
    # A client from npm finds `node` on the PATH. It often stands beside it, and must not come from the project.
    path = [entry for entry in os.get_exec_path() if os.path.isabs(entry) and not is_inside(Path(entry), root)]
    return kept | {"PATH": os.pathsep.join([*path, str(program.parent)]), "PWD": str(folder), VARIABLE: IN_CLIENT}


def _kill_group(process: subprocess.Popen[bytes]) -> None:
    with suppress(OSError):
        if sys.platform != "win32":
            os.killpg(process.pid, signal.SIGKILL)
        elif process.poll() is None:
            taskkill = os.path.expandvars(r"%SystemRoot%\System32\taskkill.exe")
            subprocess.run([taskkill, "/F", "/T", "/PID", str(process.pid)], capture_output=True)
    process.kill()


def _failure(host: Host, program: str, code: int | None, output: str, request: str) -> ModelError:
    """What to raise for a run that gave no answer. Without an exit code, it ran out of time."""
    advice = tr("Check that it works and is signed in, or run `memory-skill install {} --no-model`", host.name)
    if code is None:  # at a limit most clients wait and try again, some without a word
        return Postponed(tr("{} did not answer within {} s. {}", program, SECONDS, advice))
    # Codex echoes the request, which must not reach the log.
    lines = [line for line in output.splitlines()[-40:] if line.strip() not in request]
    limits = [line for line in lines if reports_a_limit(line)]
    errors = [line for line in lines if "error" in line.lower()]
    said = shorten(masked((limits or errors or lines or [tr("no answer")])[-1][:2000]), 200)
    if limits:
        return Postponed(tr("{} is at a usage limit ({})", program, said))
    return ClientFailed(tr("{} failed (exit {}: {}). {}", program, code, said, advice), said)


def _run(host: Host, command: list[str], request: str, folder: Path, variables: dict[str, str], end: float) -> str:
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
                raise _failure(host, command[0], None, "", request) from None
            finally:
                _kill_group(process)
        output.seek(0)
        errors.seek(0)
        reply, complaint = (file.read(_LONGEST_OUTPUT).decode(errors="replace").strip() for file in (output, errors))
    if process.returncode == 0 and reply:
        return reply
    raise _failure(host, command[0], process.returncode, f"{reply}\n{complaint}", request)


def call(host: Host, command: list[str], root: Path, request: str, login: Login, tier: Sequence[str]) -> str:
    """The client's answer. `command` starts it, and `tier` has the arguments that choose its model and effort."""
    assert host.client
    end = time.monotonic() + SECONDS
    with tempfile.TemporaryDirectory(prefix="memory-skill-", ignore_cleanup_errors=True) as temporary:
        (folder := Path(temporary, "empty")).mkdir()
        for name in host.client.empty_files:
            (folder / name).touch()
        variables = _environment(Path(command[0]), root, folder, login)
        scratch = Scratch(
            host, folder.parent, lambda *words: _run(host, [*command, *words], "", folder, variables, end)
        )

        def filled(text: str) -> str:
            return re.sub(r"\{(\w+)\}", lambda match: str(INPUTS[match[1]](scratch)), text)

        variables |= {name: filled(value) for name, value in host.client.variables.items()}
        # The first may be a subcommand, and the last takes all that follows it.
        first, *rest = map(filled, host.client.arguments)
        return _run(host, [*command, first, *tier, *login.arguments, *rest], request, folder, variables, end)
