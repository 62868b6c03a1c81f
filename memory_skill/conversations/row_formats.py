"""The rows of Qwen Code's, Copilot's and Cursor's transcripts, put into the shape of Claude Code's."""

import re
from collections.abc import Iterator

from ..core.calls import qwen_output, text_in
from ..core.wrappers import text_of
from ..results import Json
from .rows import part, parts
from .tool_calls import REFUSAL

_COPILOT_ANSWER = r"(?s)User (?:responded|selected): (.*)"
_DENIED_BY_USER = "denied-interactively-by-user"


def _row(role: str, content: object, **fields: object) -> Json:
    return {"type": role, "message": {"role": role, "content": content}, **fields}


def _call(call_id: object, tool: object, arguments: object) -> Json:
    given = {"input": arguments} if isinstance(arguments, str) else arguments  # a patch
    return {"type": "tool_use", "id": call_id, "name": tool, "input": given}


def _result(call_id: object, error: str | None) -> Json:
    return {"type": "tool_result", "tool_use_id": call_id, "is_error": error is not None, "content": error or ""}


def _qwen_prompt(row: Json, command: str) -> Json:
    """`command` is the slash command that was typed just before, of which the row has the expansion."""
    payload, subtype = part(row, "systemPayload"), row.get("subtype")
    text = text_of(part(row, "message").get("parts"))
    if subtype == "mid_turn_user_message":
        return {"attachment": {"commandMode": "prompt", "prompt": text_in(payload, "displayText") or text}}
    if subtype or row.get("provenance") != "real_user":
        return _row("user", text, isMeta=True)
    typed = text_in(payload, "displayText") if "hookContext" in payload else ""
    return _row("user", command or typed or text)


def _qwen_result(row: Json) -> Json:
    result = part(row, "toolCallResult")
    responses = (part(part(each, "functionResponse"), "response") for each in parts(part(row, "message"), "parts"))
    report = next((text_in(response, "error", "output") for response in responses), "")
    error = {"success": None, "cancelled": REFUSAL}.get(str(result.get("status")), qwen_output(report))
    display = part(result, "resultDisplay")
    asked = parts(display, "answers") if display.get("type") == "ask_user_question_answers" else []
    answers = {"answers": {text_in(each, "question"): each.get("answer") for each in asked}} if asked else {}
    return _row("user", [_result(result.get("callId"), error)], toolUseResult=answers)


def _qwen_rows(rows: list[Json]) -> Iterator[Json]:
    command = ""
    for row in rows:
        kind, shaped = row.get("type"), Json()
        if kind == "user":
            shaped, command = _qwen_prompt(row, command), ""
        elif kind == "tool_result":
            shaped = _qwen_result(row)
        elif kind == "assistant":
            blocks = parts(part(row, "message"), "parts")
            calls = filter(None, (part(block, "functionCall") for block in blocks))
            uses = [_call(call.get("id"), call.get("name"), call.get("args")) for call in calls]
            shaped = _row("assistant", [*(block for block in blocks if "text" in block), *uses])
        elif row.get("subtype") == "slash_command" and part(row, "systemPayload").get("sentToModel"):
            command = text_in(row["systemPayload"], "rawCommand")
        kept = ("uuid", "parentUuid", "sessionId", "timestamp", "isSidechain")
        yield {key: row[key] for key in kept if key in row} | shaped


def _copilot_result(data: Json, question: str, refusal: str | None) -> Json:
    """`question` is what the call asked the user, and `refusal` what they said if they refused it."""
    output = text_in(data.get("result"), "detailedContent", "content")
    error = None
    if refusal is not None:
        error = f"{REFUSAL}proceed, and the user said:\n{refusal}"
    elif not data.get("success"):
        error = text_in(data.get("error"), "message")
    elif part(data, "shellExecution").get("exitCode"):
        error = output.rpartition("\n<")[0] or output
    answer = re.fullmatch(_COPILOT_ANSWER, text_in(data.get("result"), "content")) if question else None
    answers = {"answers": {question: answer[1]}} if answer else {}
    return _row("user", [_result(data.get("toolCallId"), error)], toolUseResult=answers)


def _copilot_rows(rows: list[Json]) -> Iterator[Json]:
    """A rewind takes its rows out of the file, and a sub-agent's stand among the others."""
    questions: dict[str, str] = {}
    refusals: dict[str, str] = {}
    is_unattended = False  # it then answers its agent's questions itself
    for row in rows:
        kind, data, time = row.get("type"), part(row, "data"), row.get("timestamp")
        call = str(data.get("toolCallId"))
        if row.get("agentId") or data.get("parentToolCallId"):
            continue
        if kind == "session.start":
            yield {"sessionId": data.get("sessionId")}
        elif kind == "user.message":
            is_unattended = data.get("agentMode") == "autopilot"
            is_typed = data.get("source", "user") == "user" and not data.get("isAutopilotContinuation")
            yield _row("user", data.get("content"), timestamp=time, isMeta=not is_typed)
        elif kind == "assistant.message":
            yield _row("assistant", data.get("content"), timestamp=time)
        elif kind == "tool.execution_start":
            if data.get("toolName") == "ask_user" and not is_unattended:
                questions[call] = text_in(data.get("arguments"), "question", "message")
            yield _row("assistant", [_call(call, data.get("toolName"), data.get("arguments"))])
        elif kind == "permission.completed" and part(data, "result").get("kind") == _DENIED_BY_USER:
            refusals[call] = text_in(data["result"], "feedback")
        elif kind == "tool.execution_complete":
            yield _copilot_result(data, questions.get(call, ""), refusals.get(call)) | {"timestamp": time}


def _cursor_rows(rows: list[Json]) -> Iterator[Json]:
    """It puts what was typed into `<user_query>`, and keeps no results of calls."""
    for row in rows:
        text = text_of(part(row, "message").get("content"))
        if row.get("role") == "user":
            yield _row("user", text, isMeta="<user_query>" not in text)
        elif row.get("role") == "assistant":
            yield _row("assistant", text)


def in_claudes_shape(rows: list[Json]) -> list[Json]:
    """A transcript's rows, of which the first tells whose they are. Those of other hosts are left as they are."""
    first = rows[0] if rows else {}
    if first.get("type") == "session.start":
        return list(_copilot_rows(rows))
    if "provenance" in first and "uuid" in first:
        return list(_qwen_rows(rows))
    if "role" in first and "type" not in first and "role" not in part(first, "message") and part(first, "message"):
        return list(_cursor_rows(rows))
    return rows
