"""What a host's event says of a tool call: the files that it edits or the command that it runs, and how it failed."""

import re

_EDITS = ("edit", "write", "replace", "patch")
_SHELLS = ("bash", "shell", "command", "exec")
_PATCHED = r"(?m)^\*\*\* (?:Add|Update|Delete) File: (.+)"
_EXIT_CODE = r"(?im)^(?:exit code:?|process exited with code|command exited with code) -?[1-9]"


def text_in(fields: object, *keys: str) -> str:
    values = map(fields.get, keys) if isinstance(fields, dict) else ()
    return next((value for value in values if isinstance(value, str) and value), "")


def call_in(event: dict[str, object]) -> tuple[list[str], str]:
    """Neither files nor a command for any other tool."""
    tool, given = text_in(event, "tool_name").lower(), event.get("tool_input")
    command = given.get("command") if isinstance(given, dict) else given
    if isinstance(command, list):  # a program and its arguments, or a shell and its script
        command = command[-1] if command[1:2] in (["-c"], ["-lc"]) else " ".join(map(str, command))
    command = command if isinstance(command, str) else text_in(given, "cmd", "input", "patch")
    if any(word in tool for word in _EDITS) or "*** Begin Patch" in command:
        path = text_in(given, "file_path", "filePath", "notebook_path", "path")
        return [path] if path else re.findall(_PATCHED, command), ""
    return [], command if any(word in tool for word in _SHELLS) else ""


def error_in(event: dict[str, object]) -> str:
    """Empty if the call went well, or the user stopped it."""
    response = event.get("tool_response")
    if event.get("is_interrupt") or text_in(event, "error"):
        return "" if event.get("is_interrupt") else text_in(event, "error")
    fields = response if isinstance(response, dict) else {"output": response}
    parts = [text_in(fields, "llmContent", "output", "content", "stdout"), text_in(fields, "stderr")]
    error = text_in(fields, "error") or text_in(fields.get("error"), "message")
    text = "\n".join(filter(None, [*parts, error]))
    has_failed = error or fields.get("is_error") or fields.get("exit_code") or fields.get("exitCode")
    return text if has_failed or (text and re.search(_EXIT_CODE, text)) else ""
