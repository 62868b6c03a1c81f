"""A host's own headless client as a chat model, so that the judge needs no second key.

Each call runs in an empty folder, cut off from the calling session, and within a time limit.
"""

import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from ..core.errors import ModelError
from ..core.hosts import HOSTS, Host, host_home
from ..files.config import Settings
from ..files.disk import write_private
from ..files.records import IN_CLIENT, OFF_VARIABLE
from ..git.work_tree import top_of
from ..messages import N_, cause, tr
from ..results import Json
from ..text import lexicon
from ..text.prose import shorten
from ..text.secrets import masked
from . import quota
from .client_logins import (
    chosen,
    codex_configs,
    login_of,
    may_be_called,
    read_records,
)
from .login import KEY_VARIABLES, Login, json_settings

OWN_MODEL = "own"
"""As a setting's value: the model and effort that the user has in the client."""
GOOGLE_LOGIN = N_(
    "Gemini CLI is signed in with a Google account, which Google's terms keep from other programs."
    " Give it an API key and run `memory-skill install gemini` again, or set llm_model."
)
SECONDS = 120
_BYTES_FOR_AS_LONG_AGAIN = 30_000
_LONGEST_OUTPUT = 20_000_000
_NOT_INHERITED = (
    *("OLDPWD", "INIT_CWD", "GIT_*", "MEMORY_SKILL_LLM_*", "MEMORY_SKILL_EMBEDDING_*"),
    *(pattern for host in HOSTS.values() if host.client for pattern in host.client.session_variables),
)
_REFUSED_MODEL = lexicon.pattern("REFUSED_MODEL", re.IGNORECASE)
_SUFFIXES = (".exe", ".cmd") if sys.platform == "win32" else ("",)
_SHIM_TARGET = r'"%~?dp0%?\\([^"%]+)"\s+%\*'
_ROLE = r"Do as the request says, and give only the answer. In it, \u0040 and \u0024 are JSON escapes."
_COPILOT_LOGIN = ("loggedInUsers", "lastLoggedInUser", "copilotTokens", "authTokens")
_NO_TOOLS: Json = {
    "tool_mode": None,
    "apply_patch_tool_type": None,
    "multi_agent_version": None,
    "experimental_supported_tools": [],
    "supports_search_tool": False,
}


class _ClientFailed(ModelError):
    """The client ended without an answer."""

    def __init__(self, message: str, said: str) -> None:
        super().__init__(message)
        self.said = said
        """The line of its output that gives the cause."""


class TierRefused(ModelError):
    """The client does not know the cheaper tier. The next call goes to the user's own model."""


def model_setting(host: str) -> str:
    """The name of the setting that chooses this client's model."""
    return f"{host.replace('-', '_')}_model"


def projects_around(root: Path) -> list[Path]:
    """The folders from which no program is taken. In a worktree, the project's root is the main checkout."""
    try:
        return [root, top_of(Path.cwd()) or root]
    except OSError:  # the worktree was removed when its conversation ended
        return [root]


def _is_inside(path: Path, project: Path) -> bool:
    """Whether a path, or a link on the way to it, is in the project. A folder that holds the home is no project."""
    if Path.home().resolve().is_relative_to(project):
        return False
    return any(Path(os.path.realpath(part)).is_relative_to(project) for part in (path, *path.parents))


def _target_of(shim: Path) -> Path | None:
    """The script or program that npm's or pnpm's `.cmd` file starts."""
    found = re.search(_SHIM_TARGET, shim.read_text("utf-8", "replace"))
    target = shim.parent.joinpath(*found[1].split("\\")) if found else None
    return target if target and target.is_file() and target.suffix.lower() not in (".cmd", ".bat") else None


def _can_run(path: Path) -> bool:
    if not (os.path.isfile(path) and os.access(path, os.X_OK)):
        return False
    return path.suffix != ".cmd" or _target_of(path) is not None


def _on_path(names: Sequence[str], projects: Sequence[Path]) -> Path | None:
    """The first of these programs on the PATH, outside the projects. A link is kept, since updates move its target."""
    folders = filter(os.path.isabs, os.get_exec_path())
    paths = (Path(folder, name) for folder in folders for name in names)
    return next((path for path in paths if _can_run(path) and not any(_is_inside(path, p) for p in projects)), None)


def find_program(host: Host, projects: Sequence[Path]) -> Path | None:
    """The host's client on the PATH, outside these projects."""
    names = host.client.programs if host.client else ()
    return _on_path([name + suffix for name in names for suffix in _SUFFIXES], projects)


def command_for(program: Path, projects: Sequence[Path]) -> list[str]:
    """The command that starts a client. For a `.cmd` file, which needs a shell, it starts the file's target."""
    target = _target_of(program) if program.suffix == ".cmd" else None
    if target is None or target.suffix.lower() == ".exe":
        return [str(target or program)]
    beside = program.with_name("node.exe")
    node = beside if beside.is_file() else _on_path(["node.exe"], projects)
    if not node:
        raise ModelError(tr("{} needs Node.js. Put `node` on the PATH", program))
    return [str(node), str(target)]


@dataclass(frozen=True)
class _Scratch:
    """One call's temporary folder and login, from which each `{name}` in a client's arguments is filled in."""

    host: Host
    login: Login
    folder: Path
    """Private, and removed after the call."""
    run: Callable[..., str]
    """The client's output for other arguments."""

    def write(self, name: str, text: str) -> Path:
        write_private(self.folder / name, text.encode(), sync=False)
        return self.folder / name


def _kept_settings(scratch: _Scratch, name: str = "settings.json") -> Path:
    """Write the user's model and endpoint to a file. Without them the request would go to the vendor's default."""
    assert scratch.host.client
    settings = json_settings(host_home(scratch.host) / "settings.json")
    return scratch.write(name, json.dumps({k: settings[k] for k in scratch.host.client.kept_settings if k in settings}))


def _servers_off(scratch: _Scratch) -> str:
    """The TOML table that switches off each of Codex's MCP servers, which it can only do by name."""
    names = {name for config in codex_configs() for name in config.get(scratch.host.mcp_key, ())}
    return "{" + ",".join(f"{json.dumps(name, ensure_ascii=False)}={{enabled=false}}" for name in sorted(names)) + "}"


def _catalog(scratch: _Scratch) -> Path:
    """Write Codex's list of models without their built-in tools, which no setting removes."""
    try:
        models = [model | _NO_TOOLS for model in json.loads(scratch.run("debug", "models"))["models"]]
    except (ValueError, KeyError, TypeError):
        raise ModelError(tr("Codex's list of models cannot be read. Update Codex and memory-skill")) from None
    return scratch.write("models.json", json.dumps({"models": models}))


def _bare_home(scratch: _Scratch) -> Path:
    """Make a home with only Gemini's saved key and model, since it has no flag against hooks or saved sessions."""
    folder = _kept_settings(scratch, "home/.gemini/settings.json").parent
    saved_key = host_home(scratch.host) / "gemini-credentials.json"
    if saved_key.is_file():
        with suppress(OSError):  # Windows may refuse links; a key in the environment still works
            (folder / saved_key.name).symlink_to(saved_key)
    return folder.parent


def _signed_in_home(scratch: _Scratch) -> Path:
    """Make a home with only Copilot's login and model, since it has no flag against hooks or saved sessions."""
    state = json_settings(host_home(scratch.host) / "config.json")
    scratch.write("home/config.json", json.dumps({key: state[key] for key in _COPILOT_LOGIN if key in state}))
    return _kept_settings(scratch, "home/settings.json").parent


def _bare_config(scratch: _Scratch) -> Path:
    """Make a config folder with only OpenCode's provider and an agent without tools."""
    agent = {"mode": "primary", "prompt": _ROLE, "permission": {"*": "deny"}}
    settings = {**scratch.login.settings, "agent": {"memory-skill": agent}, "share": "disabled", "snapshot": False}
    folder = scratch.write("config/opencode/opencode.json", json.dumps(settings)).parent
    # Without these two it would download its plugin library at every call.
    (folder / "node_modules").mkdir()
    locked = {"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}
    scratch.write("config/opencode/package-lock.json", json.dumps(locked))
    return folder.parent


_INPUTS: dict[str, Callable[[_Scratch], object]] = {
    "role": lambda _: _ROLE,
    "role_file": lambda scratch: scratch.write("role.md", _ROLE),
    "kept_settings": _kept_settings,
    "servers_off": _servers_off,
    "catalog": _catalog,
    "bare_home": _bare_home,
    "signed_in_home": _signed_in_home,
    "bare_config": _bare_config,
    "deny_tools": lambda scratch: scratch.write("deny.toml", '[[rule]]\ntoolName="*"\ndecision="deny"\npriority=999\n'),
}


def _environment(program: Path, root: Path, folder: Path, login: Login) -> dict[str, str]:
    withheld = [*_NOT_INHERITED, *(name for name in KEY_VARIABLES if name not in login.keys)]
    variables = {**login.variables, **os.environ}
    kept = {name: value for name, value in variables.items() if not any(fnmatchcase(name, p) for p in withheld)}
    # A client from npm finds `node` on the PATH. It often stands beside it, and must not come from the project.
    path = [entry for entry in os.get_exec_path() if os.path.isabs(entry) and not _is_inside(Path(entry), root)]
    return kept | {"PATH": os.pathsep.join([*path, str(program.parent)]), "PWD": str(folder), OFF_VARIABLE: IN_CLIENT}


def _kill_group(process: subprocess.Popen[bytes]) -> None:
    with suppress(OSError):
        if sys.platform != "win32":
            os.killpg(process.pid, signal.SIGKILL)
        elif process.poll() is None:
            taskkill = os.path.expandvars(r"%SystemRoot%\System32\taskkill.exe")
            subprocess.run([taskkill, "/F", "/T", "/PID", str(process.pid)], capture_output=True)
    process.kill()


def _seconds_for(request: str) -> int:
    """How long a client may take. A longer request gets a longer answer."""
    return SECONDS * (1 + len(request.encode(errors="replace")) // _BYTES_FOR_AS_LONG_AGAIN)


def _failure(host: Host, program: str, code: int | None, output: str, request: str) -> ModelError:
    """The error for a run that gave no answer. Without an exit code, it ran out of time."""
    advice = tr("Check that it works and is signed in, or run `memory-skill install {} --no-model`", host.name)
    if code is None:  # at a limit most clients wait and try again, some without a word
        return quota.TimedOut(tr("{} did not answer within {} s. {}", program, _seconds_for(request), advice))
    # Codex echoes the request, which must not reach the log.
    lines = [line for line in output.splitlines()[-40:] if line.strip() not in request]
    limits = [line for line in lines if quota.reports_a_limit(line)]
    errors = [line for line in lines if "error" in line.lower()]
    said = shorten(masked((limits or errors or lines or [tr("no answer")])[-1][:2000]), 200)
    if limits:
        return quota.Postponed(tr("{} is at a usage limit ({})", program, said))
    return _ClientFailed(tr("{} failed (exit {}: {}). {}", program, code, said, advice), said)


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


def _call(host: Host, command: list[str], root: Path, request: str, login: Login, tier: Sequence[str]) -> str:
    """The client's answer. `command` starts it, and `tier` has the arguments that choose its model and effort."""
    assert host.client
    end = time.monotonic() + _seconds_for(request)
    with tempfile.TemporaryDirectory(prefix="memory-skill-", ignore_cleanup_errors=True) as temporary:
        folder = Path(temporary, "empty")
        folder.mkdir()
        for name in host.client.empty_files:
            (folder / name).touch()
        variables = _environment(Path(command[0]), root, folder, login)
        scratch = _Scratch(
            host, login, folder.parent, lambda *words: _run(host, [*command, *words], "", folder, variables, end)
        )

        def filled(text: str) -> str:
            return re.sub(r"\{(\w+)\}", lambda match: str(_INPUTS[match[1]](scratch)), text)

        variables |= {name: filled(value) for name, value in host.client.variables.items()}
        # The first may be a subcommand, and the last takes all that follows it.
        first, *rest = map(filled, host.client.arguments)
        return _run(host, [*command, first, *tier, *login.arguments, *rest], request, folder, variables, end)


class HostClient:
    def __init__(self, host: str, program: Path, root: Path, settings: Settings) -> None:
        self.host, self.program, self._root = host, program, root
        self._setting = model_setting(host)
        self._wanted: str = getattr(settings, self._setting)
        self._tier_name = f"the cheaper tier of {host}"

    def _tier(self, login: Login) -> tuple[str, tuple[str, ...]]:
        """The model to name, if any, and the other arguments that make a call cheaper."""
        is_usable = self._wanted != OWN_MODEL and self._wanted.startswith(login.model_prefix)
        named = self._wanted if is_usable else ""
        if self._wanted == OWN_MODEL or quota.seconds_paused(self._tier_name):
            return named, ()
        return named or login.cheap_model, login.thrift

    def describe(self) -> tuple[str, str]:
        """Which model a call goes to, and with which login, in words."""
        login = login_of(HOSTS[self.host])
        model, _ = self._tier(login)
        return (
            model or (tr("{}, your own", login.own_model) if login.own_model else tr("the client's default model")),
            tr("{}, at {}", login.words, login.provider) if login.provider else login.words,
        )

    def __call__(self, messages: list[dict[str, str]]) -> str:
        # A client obeys a leading / or !, and fills in @file and $skill anywhere.
        text = "\n\n".join(["The request follows.", *(message["content"] for message in messages)])
        request = text.replace("@", r"\u0040").replace("$", r"\u0024")
        login = login_of(HOSTS[self.host])
        model, thrift = self._tier(login)
        tier = [*(["--model", model] if model else []), *thrift]
        try:
            command = command_for(self.program, projects_around(self._root))
            return _call(HOSTS[self.host], command, self._root, request, login, tier)
        except _ClientFailed as error:
            if quota.seconds_paused(self._tier_name):  # it fails without the tier too, so that was not the cause
                quota.pause(self._tier_name, 0)
                raise
            if tier and (_REFUSED_MODEL.search(error.said) or (model and model in error.said)):
                raise self._refusal(error.said, model, thrift) from None
            raise
        except OSError as error:
            message = N_("{} could not be run ({}). Run `memory-skill install {}` again")
            raise ModelError(tr(message, self.program, cause(error), self.host)) from None

    def _refusal(self, said: str, model: str, thrift: tuple[str, ...]) -> ModelError:
        """The error for a refused model. Our choice is given up for a day; for the user's, the turns wait."""
        if self._wanted and self._wanted == model and not any(word in said for word in thrift[:1]):
            message = tr("{} refused the model {} ({}). Check the setting {}", self.program, model, said, self._setting)
            return quota.Postponed(message)
        quota.pause(self._tier_name, quota.LONGEST_PAUSE)
        message = N_(
            "{} refused the cheaper tier ({}), so for a day calls go without it. The setting {} chooses a model"
        )
        return TierRefused(tr(message, self.program, said, self._setting))


def client_for(host: str, root: Path, settings: Settings) -> HostClient | None:
    """That host's client, if the user allows it. With no host named, the client that was installed last."""
    record = chosen(read_records(), host, root)
    if not record or os.environ.get(OFF_VARIABLE) == IN_CLIENT or not may_be_called(HOSTS[record["host"]]):
        return None
    # fnm gives each shell a linked folder of its own, and nvm each version of Node.js.
    known = [Path(path) for path in (record["program"], str(record.get("resolved"))) if os.path.isabs(path)]
    program = next(filter(os.path.isfile, known), None) or find_program(HOSTS[record["host"]], projects_around(root))
    return HostClient(record["host"], program or known[0], root, settings)
