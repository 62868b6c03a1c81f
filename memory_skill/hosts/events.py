"""`hook HOST`. Whatever happens it prints one JSON object and exits 0, within its own deadline."""

import itertools
import json
import os
import sys
import threading
from contextlib import suppress
from pathlib import Path

from ..core import limits, validation
from ..core.errors import Conflict, InvalidInput
from ..core.hosts import FLUSH, HOSTS, START, TURN_END
from ..core.injection import strip_injected
from ..core.results import Json
from ..memory import Memory
from ..storage import off_record
from . import status

DEADLINE_SECONDS = 4.0
_MOMENTS = dict(event for host in HOSTS.values() for event in host.events)


def _read_event() -> Json:
    data = sys.stdin.buffer.read(limits.CAPTURE_BYTES + 1)
    try:
        event = json.loads(data.decode("utf-8-sig", "replace"))
    except (ValueError, RecursionError):
        event = None
    if not isinstance(event, dict):
        raise InvalidInput("The hook's input is not a JSON object of at most 8 MB. Run `memory-skill doctor`.")
    return event


def _text(event: Json, *keys: str) -> str:
    return next((value for key in keys if isinstance(value := event.get(key), str) and value), "")


def _in_background(job: Json) -> None:
    from .worker import start_worker

    start_worker(job)


def _on_start(memory: Memory, host: str, job: Json) -> str:
    budget = min(memory.settings().budget, HOSTS[host].longest_context)
    brief = memory.load(budget, injected=memory.injected_by(host, Path(job["root"])), conversation=job["conversation"])
    if memory.upkeep_is_due(or_queued=True):
        _in_background(job)
    return brief.text


def _on_prompt(memory: Memory, event: Json, job: Json) -> str:
    prompt = strip_injected(_text(event, "prompt"))
    if not event.get("agent_id") and not off_record.is_marked(job["conversation"]):
        memory.hold_prompt(prompt, job["conversation"])
    if not memory.settings().auto_recall:
        return ""
    similarities: dict[str, float] = {}
    if memory.has_embedder():
        from .channel import ask_watcher

        similarities = ask_watcher(Path(memory.locations().state), prompt)
    return memory.recall_for_prompt(prompt, job["conversation"], similarities=similarities).text


def _respond(argv: list[str], job: Json) -> Json:
    options = {flag: value for flag, value in itertools.pairwise(argv) if flag.startswith("--")}
    if "--home" in options:
        os.environ["MEMORY_SKILL_HOME"] = options["--home"]
    host = validation.choice("host", next((word for word in argv if word in HOSTS), argv[0] if argv else ""), [*HOSTS])
    event = _read_event()
    name = _text(event, "hook_event_name")
    moment = _MOMENTS.get(name)
    if off_record.switched_off(_text(event, "session_id")):
        return {}
    status.note_fired(host)
    if moment is None or event.get("is_internal_continuation"):
        return {}
    job |= {
        "root": options.get("--root") or _text(event, "cwd") or os.getcwd(),
        "host": host,
        "conversation": _text(event, "session_id"),
    }
    if agent := _text(event, "agent_id"):
        if moment in (TURN_END, FLUSH):
            return {}
        # A sub-agent has its parent's session id, but a context of its own.
        job["conversation"] += f"/{agent}"
    memory = Memory(job["root"], host=host)
    if moment in (TURN_END, FLUSH):
        turn = {
            "transcript": _text(event, "transcript_path"),
            # Taken now, before the next prompt replaces it.
            "prompt": _text(event, "prompt") or memory.take_prompt(job["conversation"]),
            "closing": _text(event, "last_assistant_message", "prompt_response"),
        }
        _in_background({**job, **turn, "flush": moment == FLUSH})
        return {}
    context = _on_start(memory, host, job) if moment == START else _on_prompt(memory, event, job)
    for notice in (notices := memory.notices()):
        status.note_failure(notice, "hook")
    if not notices:
        status.note_success("hook")
    failure = status.take_failure(job["conversation"])
    output: Json = {"hookSpecificOutput": {"hookEventName": name, "additionalContext": context}} if context else {}
    return output | ({"systemMessage": f"memory-skill: {failure}"} if failure else {})


def _failed(error: Exception, job: Json) -> Json:
    from ..storage.errorlog import explain, log_error

    message = explain("hook", error)
    if isinstance(error, InvalidInput):
        log_error("hook", error)
    shown = status.take_failure(job.get("conversation", "")) if status.note_failure(message, "hook") else message
    return {"systemMessage": f"memory-skill: {shown}"} if shown else {}


def run_hook(argv: list[str]) -> int:
    job: Json = {}
    outputs: list[Json] = []

    def work() -> None:
        try:
            outputs.append(_respond(argv, job))
        except Exception as error:
            outputs.append(_failed(error, job))

    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    thread.join(DEADLINE_SECONDS)
    late = (
        None if outputs else Conflict("Memory was not ready in time for this turn. Indexing goes on in the background.")
    )
    with suppress(OSError):  # the host has stopped listening
        print(json.dumps(_failed(late, job) if late else outputs[0], ensure_ascii=False), flush=True)
    if late and job:
        with suppress(OSError):
            _in_background(job)
    return 0
