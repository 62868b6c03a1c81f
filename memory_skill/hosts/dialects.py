"""The hosts whose hooks differ from Claude Code's: their events put into its shape, and our answers into theirs.

Every hook runs this, so it imports little.
"""

import json
import os
import re
from typing import TYPE_CHECKING

from ..core.calls import qwen_output, text_in
from ..core.guard_names import RECORDING_TOOLS
from ..core.hosts import (
    ANTIGRAVITY,
    CLAUDE_CODE,
    COPILOT,
    CURSOR,
    PROMPT,
    QWEN,
    SUB_AGENT,
    TO_HOLD,
    TURN_END,
    Host,
    host_home,
    moment_of,
)

if TYPE_CHECKING:
    from ..results import Json

_IN_COPILOT_CLI = "COPILOT_PROJECT_DIR"
"""Set for its hooks. It names the repository's top, which may be above the project."""
_COPILOT_FAILURE = r"(?s)(.*)\n<[^<>\n]*exit code -?[1-9]\d*>\s*"
_ANTIGRAVITY_ARGUMENTS = {
    "CommandLine": "command",
    "Cwd": "cwd",
    "TargetFile": "file_path",
    "CodeContent": "content",
    "TargetContent": "old_string",
}


def _inner(answer: "Json", key: str) -> str:
    return text_in(answer.get("hookSpecificOutput"), key)


def _for_the_agent(answer: "Json") -> str:
    """An answer's context, with its message to the user, for a host that shows none."""
    blocks = [_inner(answer, "additionalContext")]
    if message := text_in(answer, "systemMessage"):
        from ..core.wrappers import CLOSE, OPEN, quoted
        from ..messages import tr

        blocks.append(f"{OPEN}\n{tr('A notice for the user: {}', quoted(message))}\n{CLOSE}")
    return "\n".join(filter(None, blocks))


class Dialect:
    """Claude Code's shapes, which most hosts have."""

    marks: tuple[str, ...] = ()
    """The fields that tell one event from another, in a host that runs the hooks of several files for each."""

    def __init__(self, host: Host | None, event: object = None) -> None:
        self.host = host
        self.given: Json = event if isinstance(event, dict) else {}

    @property
    def moment(self) -> str | None:
        return moment_of(self.host, text_in(self.given, "hook_event_name"))

    def event(self) -> "Json | None":
        """The event in Claude Code's shape. None if there is nothing to do for it."""
        return self.given

    def answer(self, answer: "Json") -> "Json":
        return answer


class _Qwen(Dialect):
    def event(self) -> "Json | None":
        if self.moment == PROMPT:  # it also fires after each tool call, with no text
            prompt = text_in(self.given, "submitted_prompt", "prompt")
            return self.given | {"prompt": prompt} if prompt else None
        return self.given | {"error": qwen_output(text_in(self.given, "error"))}

    def answer(self, answer: "Json") -> "Json":
        """Its transcript keeps a typed command beside the text that it stands for only if a hook adds something."""
        typed = text_in(self.given, "submitted_prompt").strip() if self.moment == PROMPT else ""
        if not typed or typed == text_in(self.given, "prompt").strip() or "hookSpecificOutput" in answer:
            return answer
        from ..core.wrappers import CLOSE, OPEN

        added = {"hookEventName": self.given["hook_event_name"], "additionalContext": OPEN + CLOSE}
        return answer | {"hookSpecificOutput": added}


class _VsCode(Dialect):
    """Copilot in VS Code runs the hooks of Copilot CLI and of Claude Code."""

    marks = ("timestamp", "tool_input", "tool_use_id")


class _Copilot(_VsCode):
    def event(self) -> "Json | None":
        if self.moment == SUB_AGENT:  # it drops the answer, so the rules go with the sub-agent's prompt
            return None
        session = text_in(self.given, "parent_agent_id", "session_id")
        transcript = host_home(COPILOT) / "session-state" / session / "events.jsonl"
        event = {"transcript_path": str(transcript)} | self.given | {"session_id": session}
        if self.moment == PROMPT and event.get("agent_id"):
            event["hook_event_name"] = "SubagentStart"
        if isinstance(event.get("tool_input"), str):  # a patch
            event["tool_input"] = {"input": event["tool_input"]}
        output = text_in(event.get("tool_result"), "text_result_for_llm")
        failure = re.fullmatch(_COPILOT_FAILURE, output) if event.get("tool_name") in COPILOT.shells else None
        return event | {"error": failure[1]} if failure else event

    def answer(self, answer: "Json") -> "Json":
        if _inner(answer, "permissionDecision"):
            return {key: _inner(answer, key) for key in ("permissionDecision", "permissionDecisionReason")}
        context = _for_the_agent(answer)
        return {"additionalContext": context} if context else {}


class _Cursor(Dialect):
    marks = ("generation_id", "tool_use_id", "tool_input", "prompt", "loop_count", "message_count")

    def event(self) -> "Json":
        given, roots = self.given, self.given.get("workspace_roots")
        event = given | {
            "session_id": text_in(given, "conversation_id", "session_id"),
            "cwd": text_in(given, "cwd") or (roots[0] if isinstance(roots, list) and roots else ""),
            "stop_hook_active": bool(given.get("loop_count")) or given.get("status", "completed") != "completed",
        }
        if (tool := text_in(given, "tool_name")).startswith("MCP:"):  # it does not name the server
            tool = tool.removeprefix("MCP:")
            event["tool_name"] = f"mcp__{'memory-skill' if tool in RECORDING_TOOLS else 'server'}__{tool}"
        if folder := text_in(given.get("tool_input"), "working_directory"):
            event["cwd"] = os.path.join(text_in(event, "cwd"), folder)
        result = _object_in(text_in(given, "tool_output")) if given.get("tool_name") in CURSOR.shells else {}
        if result.get("exitCode"):
            event["error"] = "\n".join(filter(None, (text_in(result, key) for key in ("stdout", "stderr", "output"))))
        return event

    def answer(self, answer: "Json") -> "Json":
        if self.moment == TO_HOLD:  # it blocks a call whose hook names no permission
            reason = _inner(answer, "permissionDecisionReason")
            verdict = {"permission": _inner(answer, "permissionDecision") or "allow"}
            return verdict | {"agent_message": reason} if reason else verdict
        if self.moment == PROMPT:
            return {"continue": True}
        if self.moment == TURN_END:
            return {"followup_message": answer["reason"]} if "reason" in answer else {}
        context = _for_the_agent(answer)
        return {"additional_context": context} if context else {}


class _Antigravity(Dialect):
    def event(self) -> "Json":
        given, roots, call = self.given, self.given.get("workspacePaths"), self.given.get("toolCall")
        arguments = call.get("args") if isinstance(call, dict) else None
        return {
            "hook_event_name": given.get("hook_event_name"),
            "session_id": given.get("conversationId"),
            "cwd": roots[0] if isinstance(roots, list) and roots else "",
            "tool_name": text_in(call, "name"),
            "tool_input": _renamed(arguments),
        }

    def answer(self, answer: "Json") -> "Json":
        if self.moment == TO_HOLD:  # a decision is required, and "allow" would skip the user's approval
            reason = _inner(answer, "permissionDecisionReason")
            return {"decision": "deny", "reason": reason} if reason else {"decision": "ask"}
        context = _for_the_agent(answer)
        return {"injectSteps": [{"systemMessage": {"systemMessage": context}}]} if context else {}


def _object_in(text: str) -> "Json":
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def _renamed(value: object) -> object:
    """Antigravity's arguments under the names that the other hosts use."""
    if isinstance(value, list):
        return [_renamed(item) for item in value]
    if not isinstance(value, dict):
        return value
    return {_ANTIGRAVITY_ARGUMENTS.get(key, key): _renamed(item) for key, item in value.items()}


def dialect_of(host: Host | None, event: object, event_name: str = "") -> Dialect:
    """The dialect of the host that fired an event. Cursor and Copilot also run the hooks of Claude Code."""
    given = event if isinstance(event, dict) else {}
    if host is ANTIGRAVITY:
        return _Antigravity(host, given | {"hook_event_name": event_name})
    if host is QWEN:
        return _Qwen(host, given)
    if host is CURSOR or (host is CLAUDE_CODE and "cursor_version" in given):
        return _Cursor(CURSOR, given)
    if host is COPILOT or (host is CLAUDE_CODE and _is_copilots(given)):
        return (_Copilot if _IN_COPILOT_CLI in os.environ else _VsCode)(COPILOT, given)
    return Dialect(host, given)


def _is_copilots(event: "Json") -> bool:
    """Copilot dates its events, and Claude Code's name a transcript in its home."""
    return "timestamp" in event and not text_in(event, "transcript_path").startswith(str(host_home(CLAUDE_CODE)))
