"""`hook HOST`. Whatever happens it prints one JSON object and exits 0, within its own deadline."""

import itertools
import json
import os
import sys
from _thread import allocate_lock, start_new_thread
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from ..core import limits
from ..core.calls import call_in, error_in, is_ours, text_in
from ..core.hosts import AT_A_CALL, BEFORE_CALL, HOSTS, MAY_HOLD, WITH_RESULT, WORKBUDDY, Host, moment_of
from .dialects import Dialect, dialect_of

if TYPE_CHECKING:
    from ..results import Json
    from .events import Server

DEADLINE_SECONDS = 4.0


def _read_event() -> object:
    try:
        return json.loads(sys.stdin.buffer.read(limits.CAPTURE_BYTES + 1).decode("utf-8-sig", "replace"))
    except (ValueError, RecursionError):
        return None


def _is_uneventful(host: Host | None, event: "Json", folder: str) -> bool:
    """Whether the event is a tool call that did not fail, and that no entry is about."""
    moment = moment_of(host, text_in(event, "hook_event_name"))
    if host and host.compaction_mark and moment == WITH_RESULT:
        from .status import owe_brief_if_compacted

        if owe_brief_if_compacted(host, text_in(event, "session_id"), text_in(event, "transcript_path")):
            return False
    if host and host.recalls_late and moment == WITH_RESULT:
        from .status import RECALL, is_owed

        if is_owed(RECALL, text_in(event, "session_id")):
            return False
    if moment not in AT_A_CALL or (moment not in MAY_HOLD and error_in(event)):
        return False
    if moment in MAY_HOLD and is_ours(text_in(event, "tool_name"), event.get("tool_input")):
        return False
    to_give = moment in (BEFORE_CALL, WITH_RESULT) and any(call_in(event))
    if not (to_give or moment in MAY_HOLD):
        return True
    from ..index.shortcut import has_nothing_for

    return has_nothing_for(folder, event, moment in MAY_HOLD, to_give)


def _options(argv: list[str]) -> dict[str, str]:
    return {flag: value for flag, value in itertools.pairwise(argv) if flag.startswith("--")}


def _respond(dialect: Dialect, argv: list[str], given: object, job: "Json", server: "Server | None") -> "Json":
    host, options = dialect.host, _options(argv)
    event = dialect.event() if isinstance(given, dict) else given
    if isinstance(given, dict) and event is None:
        return {}
    if "--home" in options:
        os.environ["MEMORY_SKILL_HOME"] = options["--home"]
    started_in = os.environ.get(host.project_variable) if host else None
    folder = options.get("--root") or started_in or text_in(event, "cwd") or os.getcwd()
    if isinstance(event, dict) and _is_uneventful(host, event, folder):
        return {}
    from ..files.pool import pooling
    from .events import respond

    words = [host.name, *argv] if host else argv  # the host that fired it, whichever's settings name the hook
    with pooling(server.pool if server else None):
        if not (dialect.marks and isinstance(event, dict)):
            return respond(words, event, folder, job, server)
        from .once import answer_once

        return answer_once(event, dialect.moment, dialect.marks, lambda: respond(words, event, folder, job))


def answer_in_time(
    host: Host | None, argv: list[str], read_event: Callable[[], object], server: "Server | None" = None
) -> "Json":
    """The answer to an event, or to a failure or a delay in working it out."""
    job: Json = {}
    outputs: list[Json] = []
    working = allocate_lock()
    working.acquire()
    event_name = _options(argv).get("--event", "")
    dialect = dialect_of(host, None, event_name)

    def work() -> None:
        nonlocal dialect
        try:
            event = read_event()
            dialect = dialect_of(host, event, event_name)
            outputs.append(_respond(dialect, argv, event, job, server))
        except Exception as error:
            from .events import failed

            outputs.append(failed(error, job))
        finally:
            working.release()

    if server:
        server.threads.submit(work)
    else:
        start_new_thread(work, ())
    working.acquire(timeout=DEADLINE_SECONDS)
    if not outputs:
        from .events import give_up

        outputs.insert(0, give_up(job))
    return dialect.answer(outputs[0])


def run_hook(argv: list[str]) -> int:
    host = next((HOSTS[word] for word in argv if word in HOSTS), None)
    answer = answer_in_time(host, argv, _read_event)
    # CodeBuddy also runs the hooks that were installed for WorkBuddy.
    echoes = host and (host.injects_output or (host is WORKBUDDY and host.project_variable in os.environ))
    output = answer | ({"suppressOutput": True} if echoes else {})
    with suppress(OSError):  # the host has stopped listening
        # PowerShell may read it in the console's code page, which leaves only ASCII whole.
        print(json.dumps(output, ensure_ascii=sys.platform == "win32"), flush=True)
    return 0
