"""What a host's event says of a tool call: the files that it edits or the command that it runs, and how it failed."""

import re

from ..core.hosts import HOSTS

_PATCHED = r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): ([^\r\n]+)"
_GEMINI_FAILURE = r"Output: ((?s:.*))\nExit Code: -?[1-9]\d*(?:\n.*){0,4}\Z"
_TAIL_BYTES = 1 << 21


def text_in(fields: object, *keys: str) -> str:
    values = map(fields.get, keys) if isinstance(fields, dict) else ()
    return next((value for value in values if isinstance(value, str) and value), "")


def call_in(event: dict[str, object]) -> tuple[list[str], str]:
    """The files that a call edits and the command that it runs. Other tools have neither."""
    tool, given = text_in(event, "tool_name"), event.get("tool_input")
    if any(tool in host.editors for host in HOSTS.values()):
        path = text_in(given, "file_path", "notebook_path", "path")
        return [path] if path else re.findall(_PATCHED, text_in(given, "command", "input")), ""
    return [], text_in(given, "command") if any(tool in host.shells for host in HOSTS.values()) else ""


def _went_well(transcript: str, call: str) -> bool:
    """Whether a command of Codex exited with 0. Its hook gets only the output, so the transcript is read."""
    try:
        with open(transcript, "rb") as file:
            file.seek(max(0, file.seek(0, 2) - _TAIL_BYTES))
            _, found, rest = file.read().rpartition(f'"id":"{call}"'.encode())
    except (OSError, ValueError):
        return False
    return bool(found) and b'"exit_code":0' in rest.partition(b"\n")[0]


def error_in(event: dict[str, object]) -> str:
    """The text of a call's failure. Empty if it went well, or the user stopped it."""
    response = event.get("tool_response")
    if isinstance(response, str):  # Codex
        transcript, call = text_in(event, "transcript_path"), text_in(event, "tool_use_id")
        return "" if not call_in(event)[1] or _went_well(transcript, call) else response
    if not isinstance(response, dict):  # Claude Code, and our OpenClaw plugin
        return "" if event.get("is_interrupt") else text_in(event, "error")
    if output := text_in(response, "llmContent"):  # Gemini CLI
        failure = re.search(_GEMINI_FAILURE, output) if "\nExit Code: " in output and call_in(event)[1] else None
        return failure[1] if failure else text_in(response.get("error"), "message")
    error = "" if response.get("interrupted") else text_in(response, "error")  # CodeBuddy
    # It gives standard error, or if that is empty a report that starts with the command.
    return error.partition("\nStdout: ")[2].rpartition("\nStderr: ")[0] or error
