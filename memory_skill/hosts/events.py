"""What memory does at each of a host's events."""

import json
import os
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from ..core import validation
from ..core.calls import call_in, error_in, text_in
from ..core.errors import Conflict, InvalidInput
from ..core.hosts import (
    AFTER_CALL,
    BEFORE_CALL,
    CODEBUDDY,
    FLUSH,
    HOSTS,
    MAY_HOLD,
    NO_LIMIT,
    PROMPT,
    START,
    SUB_AGENT,
    TO_HOLD,
    TURN_END,
    WITH_RESULT,
    WORKBUDDY,
    host_home,
    moment_of,
)
from ..core.wrappers import ASKS_FOR_A_VERDICT, CLOSE, OPEN, before_escaping, strip_injected
from ..files import records
from ..files.pool import Pool
from ..memory import Memory
from ..messages import N_, tr
from ..results import Json
from . import status

if TYPE_CHECKING:
    from concurrent.futures import Executor

_LEAST_ROOM = 200
_HOW_TO_JUDGE = N_(
    "Call the `drafts` tool of the memory-skill MCP server, or run `memory-skill drafts`, and do as it says. Then stop,"
    " with at most one short line to the user."
)


class Server(Protocol):
    """A running process that answers hooks, and keeps open what the command has to open each time."""

    pool: Pool
    threads: "Executor"

    def open(self, folder: str, host: str, /) -> Memory: ...

    def similarities(self, memory: Memory, prompt: str, /) -> dict[str, float]: ...


def start_worker(job: Json) -> None:
    """Start a detached worker. The job goes through a pipe, since it may hold text that is not yet redacted."""
    import subprocess  # most hooks start none

    from ..core.shells import module_command

    command = [*module_command(), "memory_skill.hosts.worker"]
    streams: Json = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    if sys.platform == "win32":
        # With no console at all, each git would open a window. A folder that it works in could not be renamed.
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
        try:
            leaving = flags | subprocess.CREATE_BREAKAWAY_FROM_JOB
            worker = subprocess.Popen(command, creationflags=leaving, cwd=sys.prefix, encoding="utf-8", **streams)
        except PermissionError:  # the host's job object may end with the hook, and may forbid leaving it
            worker = subprocess.Popen(command, creationflags=flags, cwd=sys.prefix, encoding="utf-8", **streams)
    else:
        worker = subprocess.Popen(command, start_new_session=True, encoding="utf-8", **streams)
    assert worker.stdin is not None
    with worker.stdin as pipe:
        pipe.write(json.dumps(job | {"root": os.path.abspath(os.path.expanduser(job["root"]))}))
    worker.returncode = 0  # nobody waits for it


def _room(job: Json) -> int:
    return NO_LIMIT if job.get("uncapped") else HOSTS[job["host"]].longest_context


def _running(host: str, transcript: str) -> str:
    """The host that fired the hook. WorkBuddy and CodeBuddy run each other's hooks, so the transcript tells."""
    twins = (WORKBUDDY, CODEBUDDY) if host in (WORKBUDDY.name, CODEBUDDY.name) else ()
    return next((twin.name for twin in twins if Path(transcript).is_relative_to(host_home(twin))), host)


def _on_prompt(memory: Memory, event: Json, job: Json, room: int, server: Server | None) -> str:
    prompt, conversation = strip_injected(text_in(event, "prompt")), job["conversation"]
    is_recorded = not event.get("agent_id") and not records.is_off_record(conversation)
    if PROMPT in HOSTS[job["host"]].served:
        status.note_prompted(job["host"], conversation)
    transcript = text_in(event, "transcript_path")
    recalls_late = HOSTS[job["host"]].recalls_late
    has_transcript = not recalls_late and os.path.isfile(transcript) and os.path.getsize(transcript) > 0
    if is_recorded and not memory.note_prompt(prompt, conversation, has_transcript):
        # An opt-out acts now, since the turn may never end.
        start_worker(job | {"transcript": transcript, "prompt": prompt, "is_typed": True})
    if recalls_late:
        status.owe(status.RECALL, conversation)
        return ""
    return _for_prompt(memory, prompt, job, room, server)


def _for_earlier_prompt(memory: Memory, job: Json, room: int) -> str:
    """Recall for the prompt of the turn under way, which stays noted for the turn's end."""
    prompt = memory.take_prompt(job["conversation"])
    if not prompt:
        return ""
    memory.note_prompt(prompt, job["conversation"])
    return _for_prompt(memory, prompt, job, room, None)


def _for_prompt(memory: Memory, prompt: str, job: Json, room: int, server: Server | None) -> str:
    if not memory.settings().auto_recall or room < _LEAST_ROOM:
        return ""
    similarities: dict[str, float] = {}
    if memory.has_embedder() and not memory.is_unrecorded(job["conversation"], prompt):  # it may be remote
        from .channel import ask_watcher

        state = Path(memory.locations().state)
        similarities = server.similarities(memory, prompt) if server else ask_watcher(state, prompt)
    budget = min(memory.settings().recall_budget, room)
    return memory.recall_for_prompt(prompt, job["conversation"], budget=budget, similarities=similarities).text


def on_tool(memory: Memory, moment: str, event: Json, job: Json, room: int = NO_LIMIT) -> str:
    settings, blocks = memory.settings(), []
    room = min(settings.recall_budget, _room(job), room)
    if not settings.auto_recall or room < _LEAST_ROOM:
        return ""
    if moment != BEFORE_CALL and (error := error_in(event)):
        blocks.append(memory.recall_for_error(error, job["conversation"], room).text)
    left = room - len("".join(blocks))
    if moment != AFTER_CALL and left >= _LEAST_ROOM:
        blocks.append(memory.recall_for_call(*call_in(event), job["conversation"], left).text)
    return "\n".join(filter(None, blocks))


def _denial(memory: Memory, event: Json, job: Json) -> Json:
    """The answer that holds a call, if a guard does."""
    tool, is_batched = text_in(event, "tool_name"), "tool_use_id" in event
    given = event.get("tool_input")
    reason = memory.hold(
        tool,
        given if isinstance(given, dict) else {"input": given},
        job["conversation"],
        text_in(event, "cwd"),
        is_batched,
    ).text
    if not reason or HOSTS[job["host"]].denies_by_decision:
        return {"decision": "deny", "reason": reason} if reason else {}
    answer = {
        "hookEventName": event["hook_event_name"],
        "permissionDecision": "deny",
        "permissionDecisionReason": reason,
    }
    return {"hookSpecificOutput": answer}


def _needs_brief(moment: str, event: Json, job: Json) -> bool:
    """Whether this hook brings the brief: at a conversation's start, or later if it is still owed."""
    host, conversation = HOSTS[job["host"]], job["conversation"]
    if host.compaction_mark and moment in (START, PROMPT):
        status.owe_brief_if_compacted(host, conversation, text_in(event, "transcript_path"))
    if moment != START:
        can_add = moment == WITH_RESULT or (moment == PROMPT and not host.recalls_late)
        return can_add and status.take_owed(status.BRIEF, conversation)
    if host.late_brief_variable in os.environ and status.owe(status.BRIEF, conversation):
        return False
    status.take_owed(status.BRIEF, conversation)
    return True


def _context(memory: Memory, moment: str, event: Json, job: Json, server: Server | None) -> str:
    """The text that this hook adds to the conversation."""
    conversation, room = job["conversation"], _room(job)
    if moment == SUB_AGENT:
        return memory.standing_rules(min(memory.settings().budget, room), conversation).text
    if moment == START and event.get("source") in ("resume", "compact", "fork"):
        memory.note_resumed(conversation)
    brief = None
    if _needs_brief(moment, event, job):
        job["is_start"] = True
        injected = memory.injected_by(job["host"], Path(job["root"]))
        brief = memory.load(min(memory.settings().budget, room), injected=injected, conversation=conversation).text
        if memory.upkeep_is_due(at_start=True):
            start_worker(job)
    if moment == START:
        return brief or ""
    room -= len(brief) + 1 if brief else 0
    if moment == PROMPT:
        recalled = _on_prompt(memory, event, job, room, server)
    else:
        recalled = on_tool(memory, moment, event, job, room)
    is_late = (
        moment == WITH_RESULT and HOSTS[job["host"]].recalls_late and status.take_owed(status.RECALL, conversation)
    )
    return "\n".join(filter(None, [brief, recalled, _for_earlier_prompt(memory, job, room) if is_late else ""]))


def _on_end(memory: Memory, moment: str, event: Json, job: Json) -> Json:
    """Start a worker on the turn that has ended. Where there is no client, now and then ask the agent to judge."""
    host, conversation = HOSTS[job["host"]], job["conversation"]
    is_continued = host.asks_agent and event.get("stop_hook_active")
    may_ask = host.asks_agent and moment == TURN_END and not is_continued and memory.settings().auto_capture
    asks = False
    with suppress(OSError):  # with no home to write to, no turn waits
        asks = may_ask and not records.is_off_record(conversation) and memory.is_time_to_ask_agent()
    turn = {
        "transcript": text_in(event, "transcript_path"),
        "messages": event.get("messages"),
        # Taken now, before the next prompt replaces it.
        "prompt": text_in(event, "prompt") or memory.take_prompt(conversation),
        "closing": "" if is_continued else text_in(event, "last_assistant_message", "prompt_response"),
    }
    start_worker({**job, **turn, "flush": moment == FLUSH, "has_ended": moment == TURN_END, "time": time.time()})
    if not asks:
        return {}
    # The engine's manual names `continue`, but only `decision` makes it go on.
    reason = f"{OPEN}\n{ASKS_FOR_A_VERDICT} {tr(_HOW_TO_JUDGE)}\n{CLOSE}"
    return {"decision": "block", "continue": False, "reason": reason}


def respond(argv: list[str], event: object, folder: str, job: Json, server: Server | None = None) -> Json:
    """The hook's answer to an event. It fills `job` with what a worker needs to go on, should time run out."""
    host = validation.choice("host", next((word for word in argv if word in HOSTS), argv[0] if argv else ""), [*HOSTS])
    if not isinstance(event, dict):
        raise InvalidInput(tr("The hook's input is not a JSON object of at most 8 MB. Run `memory-skill doctor`."))
    name, transcript = text_in(event, "hook_event_name"), text_in(event, "transcript_path")
    moment = moment_of(HOSTS[host], name)
    if records.switched_off(text_in(event, "session_id")):
        return {}
    status.note_fired(host)
    if moment is None or event.get("is_internal_continuation"):
        return {}
    if name == HOSTS[host].false_alarm and event.get("trigger") == "auto":
        return {}
    host = _running(host, transcript)
    job |= {
        "root": folder,
        "host": host,
        "conversation": text_in(event, "session_id"),
        "uncapped": "--uncapped" in argv,
        "lacks_environment": bool(server and HOSTS[host].hides_environment),
        # These tell a worker whom the conversation is held with.
        "signs": {"transcript": transcript, "model": text_in(event, "model"), "fields": [*event]},
    }
    if agent := text_in(event, "agent_id"):
        if moment in (TURN_END, FLUSH):
            return {}
        # A sub-agent has its parent's session id, but a context of its own.
        job["conversation"] += f"/{agent}"
    memory = server.open(folder, host) if server else Memory(folder, host=host)
    if moment in (TURN_END, FLUSH):
        return _on_end(memory, moment, event, job)
    if moment in MAY_HOLD and (denial := _denial(memory, event, job)):
        return denial
    context = "" if moment == TO_HOLD else _context(memory, moment, event, job, server)
    if moment in (*MAY_HOLD, WITH_RESULT):
        memory.expect_calls(folder)
    if moment == TO_HOLD or (moment == PROMPT and HOSTS[host].recalls_late):
        return {}
    context = before_escaping(context) if HOSTS[host].escapes_context else context
    notices = memory.notices()
    unkept = [notice for notice in notices if not status.note_failure(notice, "hook")]
    if not notices:
        status.note_success("hook")
    failure = unkept[-1] if unkept else status.take_failure(job["conversation"])
    output: Json = {"hookSpecificOutput": {"hookEventName": name, "additionalContext": context}} if context else {}
    return output | ({"systemMessage": f"memory-skill: {failure}"} if failure else {})


def failed(error: Exception, job: Json) -> Json:
    from ..files.errorlog import explain, log_error

    message = explain("hook", error)
    if isinstance(error, InvalidInput):
        log_error("hook", error)
    shown = status.take_failure(job.get("conversation", "")) if status.note_failure(message, "hook") else message
    return {"systemMessage": f"memory-skill: {shown}"} if shown else {}


def give_up(job: Json) -> Json:
    if job.get("is_start"):
        status.owe(status.BRIEF, job["conversation"])
    if job:
        with suppress(OSError):
            start_worker(job)
    return failed(Conflict(tr("Memory was not ready in time for this turn. Indexing goes on in the background.")), job)
