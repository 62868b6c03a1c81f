"""Running one command: input from the terminal, the call, then its output."""

import sys
from pathlib import Path

from .. import toolset
from ..core import limits
from ..core.errors import InvalidInput
from ..memory import Memory
from ..messages import tr
from ..results import Artifact, Hit, Json
from . import terminal
from .commands import Command

_MOST_WARNINGS = 5
_PROPOSALS_ON_A_PAGE = 20
_ALL_INJECTIONS = 10_000


def open_memory(values: Json, unattended: bool = False) -> Memory:
    caller = {"audience": values.get("audience", "owner"), "agent": values.get("agent")}
    return Memory(values["root"], **caller, unattended=unattended, progress=terminal.progress_bar())


def _arguments(command: Command, values: Json) -> Json:
    arguments = {
        parameter.name: values[parameter.name]
        for parameter in toolset.parameters_of(command.method)
        if values.get(parameter.name) is not None
    }
    if command.name == "capture":
        messages = terminal.read_json("-", limits.CAPTURE_BYTES, '[{"role": "user", "content": "..."}]')
        arguments["messages"] = messages.get("messages", [messages]) if isinstance(messages, dict) else messages
    elif command.name == "judge":
        verdicts = terminal.read_json("-", limits.CAPTURE_BYTES, '[{"id": "k3x9q2ab", "keep": true}]')
        arguments["verdicts"] = verdicts.get("verdicts", [verdicts]) if isinstance(verdicts, dict) else verdicts
    elif command.name == "artifact save" and (values["file"] or values["content"] == "-"):
        arguments["content"] = terminal.read_input(values["file"] or "-", limits.ARTIFACT_BYTES)
    elif arguments.get("content") == "-":
        arguments["content"] = terminal.read_text("-", 8 * limits.ENTRY_CHARS).replace("\r\n", "\n")
    if "plan" in arguments:
        arguments["plan"] = terminal.read_json(arguments["plan"], limits.CAPTURE_BYTES, '{"operations": []}')
    return arguments


def _warn(memory: Memory, command: Command) -> None:
    problems = [] if command.name == "check" else memory.warnings()
    for problem in problems[:_MOST_WARNINGS]:
        terminal.warn(f"{memory.display(problem.path)}:{problem.line}: {problem.message}")
    if len(problems) > _MOST_WARNINGS:
        terminal.warn(tr("{} more; `memory-skill check` lists them.", len(problems) - _MOST_WARNINGS))
    for notice in memory.notices():
        terminal.warn(notice)


def _write_artifact(artifact: Artifact, file: str | None) -> None:
    from base64 import b64decode

    data = b64decode(artifact.content) if artifact.encoding == "base64" else artifact.content.encode()
    if file:
        Path(file).write_bytes(data)
    elif not sys.stdout.isatty():
        sys.stdout.buffer.write(data)
    else:
        binary = tr("This artifact is binary. Write it to a file with --file.")
        terminal.show(artifact.content if artifact.encoding == "text" else binary)


def _add_last_injection(memory: Memory, hits: list[Hit]) -> None:
    latest = {item.id: item for item in reversed(memory.injections(_ALL_INJECTIONS).injections)}
    for hit in hits:
        if not hit.project and (item := latest.get(hit.id)):
            hit.explain = (hit.explain or {}) | {"injected": {key: item[key] for key in ("time", "moment", "why")}}


def run_operation(command: Command, values: Json) -> int:
    arguments, memory = _arguments(command, values), open_memory(values)
    if command.name == "review" and not (arguments or values["json"]) and sys.stdin.isatty() and sys.stdout.isatty():
        from .review import review_interactively

        return review_interactively(memory)
    if command.name == "review" and not values["json"]:
        arguments.setdefault("limit", _PROPOSALS_ON_A_PAGE)
    method = command.method
    if command.name == "recall" and "query" not in arguments:
        if unused := sorted(arguments.keys() - {"explain", "limit"}):
            raise InvalidInput(
                tr("--{} needs a query. Without one, only --limit applies.", unused[0].replace("_", "-"))
            )
        method = "injections"
        del arguments["explain"]
    result = getattr(memory, method)(**arguments)
    if arguments.get("explain"):
        _add_last_injection(memory, result)
    _warn(memory, command)
    if command.name == "artifact retrieve" and (values["file"] or not values["json"]):
        _write_artifact(result, values["file"])
    if values["json"]:
        terminal.show_json(toolset.as_json(method, result))
    else:
        from .output import render

        terminal.show(render(command.name, result, values, memory))
    return int(command.name == "check" and bool(result.problems))
