"""The agent's tool calls, as each host records them, reduced to steps. The output of what succeeded is never read."""

from collections.abc import Iterator

from ..core.calls import call_in, error_in, text_in
from ..core.wrappers import OPEN, text_of
from ..results import Json
from .rows import object_in, part, parts

RAN, FAILED, REFUSED, EDITED = "ran", "failed", "refused", "edited"
ERROR = "error"
Step = dict[str, str]
"""One of the four kinds as the key, with the command or the path. A failure also has its output under `error`."""

REFUSAL = "The user doesn't want to "
"""Starts the result of a call that the user refused in Claude Code."""
_LEAD = 120
"""A guard's reason starts within this many characters of a held call's result."""
_NEVER_RAN, _INTERRUPTED = "<tool_use_error>", "[Request interrupted by user"


def given_steps(value: object) -> list[Step]:
    """The well-formed steps of a message's `work`."""
    found = (step for step in (value if isinstance(value, list) else ()) if isinstance(step, dict))
    usable = (step for step in found if len(step.keys() & {RAN, FAILED, REFUSED, EDITED}) == 1)
    return [dict(step) for step in usable if all(isinstance(text, str) for text in step.values())]


def _codex_calls(item: Json) -> Iterator[tuple[str, Json, str]]:
    """The tool, the arguments and the outcome of each call in an item."""
    status, words = item.get("status"), item.get("command")
    if item.get("type") == "FileChange" and status != "failed":
        yield from (
            ("Edit", {"file_path": path}, REFUSED if status == "declined" else RAN) for path in part(item, "changes")
        )
    elif item.get("type") == "CommandExecution" and isinstance(words, list) and words:
        command = {"command": words[-1] if len(words) == 3 and str(words[1])[:1] == "-" else " ".join(map(str, words))}
        if status == "declined" or isinstance(item.get("exit_code"), int):
            yield "Bash", command, REFUSED if status == "declined" else FAILED if item["exit_code"] else RAN


class Calls:
    """Pairs the calls in a conversation's rows with their results."""

    def __init__(self) -> None:
        self._open: dict[str, tuple[object, object]] = {}
        """Each call's tool and arguments, until its result comes."""
        self._finished: set[str] = set()
        self.made: list[tuple[str, Json]] = []
        """The tool and the arguments of each finished call."""

    def steps_in(self, row: Json) -> list[Step]:
        """The steps that a row, or a chat message, completes."""
        if row.get("isSidechain"):
            return []
        if row.get("type") == "event_msg":
            item = part(part(row, "payload"), "item")
            return [
                step for call in _codex_calls(item) for step in self._steps(*call, text_in(item, "aggregated_output"))
            ]
        if "toolCalls" in row:
            return [step for call in parts(row, "toolCalls") for step in self._gemini_steps(call)]
        if "callId" in row:
            return list(self._codebuddy_steps(row))
        message = part(row, "message") or row
        if message.get("role") == "toolResult":  # OpenClaw
            has_failed = message.get("isError") or part(message, "details").get("exitCode")
            return list(self._close(message.get("toolCallId"), FAILED if has_failed else RAN, message.get("content")))
        return [step for block in parts(message, "content") for step in self._block_steps(block)]

    def _steps(self, tool: object, arguments: object, outcome: str, error: str = "") -> Iterator[Step]:
        """The steps of one finished call. Only a shell's and an editor's have any."""
        given = object_in(arguments)
        self.made.append((str(tool), given))
        event = {"tool_name": tool, "tool_input": given}
        files, command = call_in(event)
        if outcome == REFUSED:
            yield from ({REFUSED: text} for text in [command, *files] if text)
        elif command:
            yield {FAILED: command, ERROR: error} if outcome == FAILED else {RAN: command}
        elif outcome == RAN:
            yield from ({EDITED: path} for path in files)

    def _close(self, call: object, outcome: str, output: object) -> Iterator[Step]:
        tool, arguments = self._open.pop(str(call), ("", {}))
        error = text_of(output) if outcome == FAILED else ""
        if not (error.startswith(_NEVER_RAN) or _INTERRUPTED in error):
            yield from self._steps(
                tool, arguments, REFUSED if error.startswith(REFUSAL) or OPEN in error[:_LEAD] else outcome, error
            )

    def _block_steps(self, block: Json) -> Iterator[Step]:
        if block.get("type") in ("tool_use", "toolCall"):
            self._open[str(block.get("id"))] = block.get("name"), block.get("input") or block.get("arguments")
        elif block.get("type") == "tool_result":
            yield from self._close(
                block.get("tool_use_id"), FAILED if block.get("is_error") else RAN, block.get("content")
            )

    def _codebuddy_steps(self, row: Json) -> Iterator[Step]:
        if row.get("type") == "function_call":
            self._open[str(row["callId"])] = row.get("name"), row.get("arguments")
            return
        result = part(part(row, "providerData"), "toolResult")
        response, report = part(result, "rawResponse"), text_of(row.get("output"))
        if response.get("exitCode"):
            output = report.partition("\nStdout: ")[2].rpartition("\nExit Code: ")[0].replace("\nStderr: ", "\n")
            yield from self._close(row["callId"], FAILED, output.replace("(empty)", ""))
        elif row.get("status") == "completed" and not (result.get("error") or response.get("interrupted")):
            yield from self._close(row["callId"], RAN, "")

    def _gemini_steps(self, call: Json) -> Iterator[Step]:
        """Gemini writes a row again whenever it changes."""
        name, status = str(call.get("id")), call.get("status")
        if name in self._finished or status not in ("success", "error", "cancelled"):
            return
        self._finished.add(name)
        responses = (part(part(each, "functionResponse"), "response") for each in parts(call, "result"))
        report = next((text_in(response, "output", "error") for response in responses), "")
        event = {"tool_name": call.get("name"), "tool_input": call.get("args")}
        error = error_in(
            event | {"tool_response": {"llmContent": report.partition("\n</untrusted_context>")[0] or " "}}
        )
        outcome = REFUSED if status == "cancelled" else FAILED if error or status == "error" else RAN
        yield from self._steps(
            call.get("name"), call.get("args"), outcome, error or report if outcome == FAILED else ""
        )
