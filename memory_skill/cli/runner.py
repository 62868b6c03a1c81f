"""Running a command that is one operation of Memory: input from the terminal, the call, then its output."""

import sys
from base64 import b64decode
from pathlib import Path

from .. import toolset
from ..core import limits
from ..core.errors import InvalidInput, MemorySkillError
from ..memory import Memory
from ..messages import N_, tr
from ..results import Artifact, Hit, Json
from . import terminal
from .commands import Command
from .output import overflow_notice, proposal_text, render

_MOST_WARNINGS = 5
_ALL_INJECTIONS = 10_000
_CHOICES = N_("[a]ccept, [r]eject, [s]kip or [q]uit? ")
_CHOICES_WITH_EDIT = N_("[a]ccept, [r]eject, [e]dit, [s]kip or [q]uit? ")
_ANSWERS = {
    "accept": N_("a/accept/y/yes"),
    "reject": N_("r/reject/n/no"),
    "edit": N_("e/edit"),
    "skip": N_("s/skip"),
    "quit": N_("q/quit"),
}


def open_memory(values: Json, unattended: bool = False) -> Memory:
    caller = {"audience": values.get("audience", "owner"), "agent": values.get("agent")}
    return Memory(values["root"], **caller, unattended=unattended, progress=terminal.progress_bar())


def _arguments(command: Command, values: Json) -> Json:
    arguments = {each.name: values[each.name] for each in command.parameters if values.get(each.name) is not None}
    if command.name == "capture":
        messages = terminal.read_json("-", limits.CAPTURE_BYTES, '[{"role": "user", "content": "..."}]')
        arguments["messages"] = messages.get("messages", [messages]) if isinstance(messages, dict) else messages
    elif command.name == "judge":
        answer = terminal.read_json("-", limits.CAPTURE_BYTES, '{"memories": []}')
        if isinstance(answer, dict) and answer.keys() & {"memories", "verdicts", "summary"}:
            arguments |= {key: answer[key] for key in ("memories", "verdicts", "summary", "request") if key in answer}
        else:
            arguments["verdicts"] = [answer] if isinstance(answer, dict) else answer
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


def _reworded(text: str) -> str:
    """Ask for a new wording, with the old one filled in where the terminal allows that."""
    try:
        import readline
    except ImportError:
        return input(tr("New wording: "))
    readline.set_startup_hook(lambda: readline.insert_text(text))
    try:
        return input(tr("New wording: "))
    finally:
        readline.set_startup_hook()


def review_interactively(memory: Memory) -> int:
    """Go through the proposals that matter most, one by one at a terminal."""
    review = memory.review()
    proposals = review.proposals
    for notice in overflow_notice(review):
        terminal.show(notice)
    for number, proposal in enumerate(proposals, 1):
        terminal.show(f"\n[{number}/{len(proposals)}] {proposal_text(proposal, True)}")
        editable = memory.can_reword(proposal)
        try:
            choices = {action: tr(words) for action, words in _ANSWERS.items() if editable or action != "edit"}
            action = terminal.choose(tr(_CHOICES_WITH_EDIT if editable else _CHOICES), choices, "skip")
            if action == "quit":
                break
            if action != "skip":
                wording = _reworded(proposal.content) if action == "edit" else None
                result = memory.review(action, [proposal.id], content=wording)
                done = tr("Accepted.") if result.action == "accept" else tr("Rejected.")
                terminal.show(result.skipped[0].reason if result.skipped else done)
        except EOFError:
            break
        except MemorySkillError as error:
            terminal.warn(str(error))
    terminal.show(tr("{} waiting.", memory.review().waiting) if proposals else tr("Nothing waits for review."))
    return 0


def run_operation(command: Command, values: Json) -> int:
    arguments, memory = _arguments(command, values), open_memory(values)
    if command.name == "review" and not (arguments or values["json"]) and sys.stdin.isatty() and sys.stdout.isatty():
        return review_interactively(memory)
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
        terminal.show(render(command.name, result, values, memory))
    return int(command.name == "check" and bool(result.problems))
