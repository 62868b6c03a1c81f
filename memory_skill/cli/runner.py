"""Running one command: input from the terminal, the call, then its output."""

from __future__ import annotations

import json
import sys

from .. import toolset
from ..core import limits
from ..core.results import Json
from ..memory import Memory
from . import terminal
from .commands import Command

_MOST_WARNINGS = 5


def open_memory(values: Json) -> Memory:
    memory = Memory(values["root"], audience=values.get("audience", "owner"), agent=values.get("agent"))
    memory.catalog.index.progress = terminal.progress_bar()
    return memory


def _arguments(command: Command, values: Json) -> Json:
    arguments = {
        parameter.name: values[parameter.name]
        for parameter in toolset.parameters_of(command.method)
        if values.get(parameter.name) is not None
    }
    if command.name == "capture":
        messages = terminal.read_json("-", limits.CAPTURE_BYTES, '[{"role": "user", "content": "..."}]')
        arguments["messages"] = messages.get("messages", [messages]) if isinstance(messages, dict) else messages
    elif command.name == "artifact save" and (values["file"] or values["content"] == "-"):
        arguments["content"] = terminal.read_input(values["file"] or "-", limits.ARTIFACT_BYTES)
    elif arguments.get("content") == "-":
        arguments["content"] = terminal.read_text("-", 8 * limits.ENTRY_CHARS).replace("\r\n", "\n")
    if "plan" in arguments:
        arguments["plan"] = terminal.read_json(arguments["plan"], limits.CAPTURE_BYTES, '{"operations": []}')
    return arguments


def _warn(memory: Memory, command: Command) -> None:
    problems = [] if command.name == "check" else memory.catalog.problems()
    for problem in problems[:_MOST_WARNINGS]:
        terminal.warn(f"{memory.catalog.workspace.display(problem.path)}:{problem.line}: {problem.message}")
    if len(problems) > _MOST_WARNINGS:
        terminal.warn(f"{len(problems) - _MOST_WARNINGS} more; `memory-skill check` lists them.")
    for notice in memory.notices():
        terminal.warn(notice)


def run_command(command: Command, values: Json) -> int:
    if command.method:
        arguments, memory = _arguments(command, values), open_memory(values)
        if (
            command.name == "review"
            and not arguments
            and not values["json"]
            and sys.stdin.isatty()
            and sys.stdout.isatty()
        ):
            from .review import review_interactively

            return review_interactively(memory)
        result = toolset.invoke(memory, command.method, arguments)
        _warn(memory, command)
        if command.name == "artifact retrieve" and (values["file"] or not values["json"]):
            from .standalone import write_artifact

            write_artifact(result, values["file"])
        values["display"] = memory.catalog.workspace.display
    else:
        from . import standalone

        result = getattr(standalone, command.name)(values)
    if values["json"]:
        print(json.dumps(result, ensure_ascii=False))
    else:
        from .output import render

        terminal.show(render(command.name, result, values))
    return int(command.name in ("check", "doctor") and bool(result["problems"]))
