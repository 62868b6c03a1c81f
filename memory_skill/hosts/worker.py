"""The detached process that does a hook's slow work: capture, the first index, and upkeep."""

import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from ..conversations.transcripts import read_transcript
from ..core.hosts import HOSTS
from ..core.interpreter import module_command
from ..core.wrappers import strip_injected
from ..files.errorlog import explain
from ..files.locks import Busy, locked
from ..memory import Memory
from ..results import Json
from ..text.secrets import masked
from . import status

_POLL_SECONDS = 5
_MOST_FAILURES = 3


def _started(flags: int = 0, folder: str | None = None) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [*module_command(), "memory_skill.hosts.worker"],
        stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL,
        start_new_session=True, creationflags=flags, cwd=folder,
    )  # fmt: skip


def _detached() -> subprocess.Popen[bytes]:
    if sys.platform == "win32":
        # With no console at all, each git would open a window. A folder that it works in could not be renamed.
        flags, folder = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP, sys.prefix
        with suppress(PermissionError):  # the host's job object may end with the hook, and may forbid leaving it
            return _started(flags | subprocess.CREATE_BREAKAWAY_FROM_JOB, folder)
        return _started(flags, folder)
    return _started()


def start_worker(job: Json) -> None:
    """The job goes through a pipe, since it may hold text that is not yet redacted."""
    worker = _detached()
    assert worker.stdin is not None
    with worker.stdin as pipe:
        pipe.write(json.dumps(job | {"root": os.path.abspath(os.path.expanduser(job["root"]))}).encode())
    worker.returncode = 0  # nobody waits for it


def _words(text: str) -> str:
    """CodeBuddy gives hooks a prompt without its line breaks."""
    return "".join(masked(strip_injected(text)).split())


def messages_of(job: Json) -> list[Json]:
    """The transcript, and the last turn from the event itself where the transcript lags."""
    if given := job.get("messages"):  # by a plugin
        return list(given)
    messages = read_transcript(job.get("transcript", ""))
    prompt, closing = job.get("prompt", ""), job.get("closing", "")
    if messages and not prompt and messages[-1]["role"] != "user":
        closing = ""  # it answers nobody, like the summary that ends a compaction
    if messages and HOSTS[job["host"]].expands_prompt:
        prompt = ""
    written = {"", *(_words(message["content"]) for message in messages[-50:])}
    last = [("user", prompt), ("assistant", closing)]
    return messages + [{"role": role, "content": text} for role, text in last if _words(text) not in written]


def _report(memory: Memory) -> bool:
    """Keep what went wrong for the next hook to show. True if all went well."""
    for notice in (notices := memory.notices()):
        status.note_failure(notice, "worker")
    if not notices:
        status.note_success("worker")
    return not notices


def _wait_for_pause(memory: Memory) -> None:
    """Not every host says when a conversation ends, so one worker stays until the waiting turns are judged."""
    queue = Path(memory.locations().state, "queue")
    with suppress(Busy), locked(queue.with_name("idle.lock"), timeout=0):
        failures = 0
        while failures < _MOST_FAILURES and (seconds := memory.seconds_until_idle()):
            due = time.time() + seconds
            while time.time() < due and any(queue.glob("*.json")):
                time.sleep(min(_POLL_SECONDS, seconds))
            if not queue.is_dir():
                return
            memory.capture([])
            failures = 0 if _report(memory) else failures + 1


def work(job: Json) -> None:
    from .held_with import agent_of  # not above, since a hook imports this file to start a worker

    try:
        memory = Memory(job["root"], host=job["host"], agent=agent_of(job), unattended=True)
        if job.get("flush"):
            memory.hand_over(messages_of(job), job["conversation"])
        elif memory.settings().auto_capture and not job.get("upkeep_only"):
            memory.capture(messages_of(job), job["conversation"])
        memory.upkeep()
        memory.index()  # leaves the vectors fresh for the next prompt
        _report(memory)
        _wait_for_pause(memory)
    except Exception as error:
        status.note_failure(explain("background work", error), "worker")


if __name__ == "__main__":
    work(json.load(sys.stdin))
