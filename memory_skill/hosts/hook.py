"""`hook HOST`. Whatever happens it prints one JSON object and exits 0, within its own deadline."""

from __future__ import annotations

import itertools
import json
import os
import sys
import threading
from pathlib import Path

from ..core import limits, validation
from ..core.errors import Conflict, InvalidInput
from ..core.results import Json
from ..core.vocabulary import HOSTS
from ..memory import Memory
from . import profiles, status

DEADLINE_SECONDS = 4.0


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
    from .background import start_worker

    start_worker(job)


def _on_start(memory: Memory, host: str, job: Json) -> str:
    from ..capture.queue import Queue
    from ..upkeep.schedule import is_due

    workspace = memory.catalog.workspace
    budget = min(workspace.settings.budget, profiles.LONGEST_CONTEXT.get(host, workspace.settings.budget))
    injected = profiles.injected_by(host, workspace, Path(job["root"]).resolve())
    brief = memory.load(budget, injected=injected, conversation=job["conversation"])
    if is_due(memory.catalog) or Queue(workspace.state).files():
        _in_background(job)
    return brief.text


def _on_prompt(memory: Memory, event: Json, job: Json) -> str:
    from ..context.conversations import prompt_file
    from ..core.injection import strip_injected
    from ..core.secrets import masked
    from ..storage.disk import write_json

    settings, prompt = memory.catalog.workspace.settings, strip_injected(_text(event, "prompt"))
    if settings.auto_capture and 0 < len(prompt) <= limits.QUERY_CHARS:
        write_json(prompt_file(memory.catalog, job["conversation"]), {"prompt": masked(prompt)}, sync=False)
    if not settings.auto_recall:
        return ""
    similarities: dict[str, float] = {}
    if memory.catalog.has_embedder:
        from .channel import ask_watcher

        similarities = ask_watcher(memory.catalog.workspace.state, prompt)
    return str(memory.recall_for_prompt(prompt, job["conversation"], similarities=similarities).text)


def _respond(argv: list[str], job: Json) -> Json:
    options = {flag: value for flag, value in itertools.pairwise(argv) if flag.startswith("--")}
    if "--home" in options:
        os.environ["MEMORY_SKILL_HOME"] = options["--home"]
    host = validation.choice("host", next((word for word in argv if word in HOSTS), argv[0] if argv else ""), HOSTS)
    event = _read_event()
    name = _text(event, "hook_event_name")
    moment = profiles.MOMENTS.get(name)
    status.note_fired(host)
    if moment is None or event.get("is_internal_continuation"):
        return {}
    job |= {
        "root": options.get("--root") or _text(event, "cwd") or os.getcwd(),
        "host": host,
        "conversation": _text(event, "session_id"),
    }
    if moment in (profiles.TURN_END, profiles.FLUSH):
        from .transcripts import pending_prompt

        closing = _text(event, "last_assistant_message", "prompt_response")
        prompt = _text(event, "prompt") or pending_prompt(job["root"], job["conversation"])
        _in_background(
            job
            | {
                "transcript": _text(event, "transcript_path"),
                "prompt": prompt,
                "closing": closing,
                "flush": moment == profiles.FLUSH,
            }
        )
        return {}
    memory = Memory(job["root"], host=host)
    context = _on_start(memory, host, job) if moment == profiles.START else _on_prompt(memory, event, job)
    for notice in memory.notices():
        status.note_failure(notice)
    output: Json = {"hookSpecificOutput": {"hookEventName": name, "additionalContext": context}} if context else {}
    return output | ({"systemMessage": f"memory-skill: {failure}"} if (failure := status.take_failure()) else {})


def _failed(error: Exception) -> Json:
    from ..storage.errorlog import explain, log_error

    message = explain("hook", error)
    if isinstance(error, InvalidInput):
        log_error("hook", error)
    shown = status.take_failure() if status.note_failure(message) else message
    return {"systemMessage": f"memory-skill: {shown}"} if shown else {}


def run_hook(argv: list[str]) -> int:
    job: Json = {}
    outputs: list[Json] = []

    def work() -> None:
        try:
            outputs.append(_respond(argv, job))
        except Exception as error:
            outputs.append(_failed(error))

    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    thread.join(DEADLINE_SECONDS)
    if outputs:
        print(json.dumps(outputs[0], ensure_ascii=False))
        return 0
    try:
        print(
            json.dumps(
                _failed(Conflict("Memory was not ready in time for this turn. Indexing goes on in the background."))
            ),
            flush=True,
        )
        if job:
            _in_background(job)
    finally:
        os._exit(0)  # the thread may be blocked in SQLite or on a lock
